// The worst of 2,000 frames, each of which allocates 1 MB of small objects. A tenth of them replace old ones at random.
// Sixty frames of warm-up, in which the code is translated, are reported apart.
// Usage: frames [LIVE_MEGABYTES]
using System;
using System.Diagnostics;

sealed class Node
{
    public Node Next;
    public double X, Y;
    public long Id;
}

static class Frames
{
    const int NodeBytes = 40, PerFrame = (1 << 20) / NodeBytes;

    static void Main(string[] args)
    {
        int megabytes = args.Length > 0 ? int.Parse(args[0]) : 50;
        // Each entry holds two nodes.
        var live = new Node[megabytes * (1 << 20) / (2 * NodeBytes + 8)];
        for (int i = 0; i < live.Length; i++) live[i] = new Node { Next = new Node() };
        var recent = new Node[64];
        long seed = 1, peak = 0;
        double worst = 0, total = 0, worstWarming = 0;
        for (int frame = -60; frame < 2000; frame++)
        {
            long start = Stopwatch.GetTimestamp();
            for (int i = 0; i < PerFrame / 2; i++)
            {
                var node = new Node { Next = new Node { Id = i }, X = frame };
                if (i % 10 == 0) live[(seed = seed * 16807 % 2147483647) % live.Length] = node;
                else recent[i & 63] = node;
            }
            double elapsed = Stopwatch.GetElapsedTime(start).TotalMilliseconds;
            peak = Math.Max(peak, GC.GetGCMemoryInfo().TotalCommittedBytes);
            if (frame < 0) worstWarming = Math.Max(worstWarming, elapsed);
            else (worst, total) = (Math.Max(worst, elapsed), total + elapsed);
        }
        Console.WriteLine($"worst frame {worst:F2} ms, mean {total / 2000:F2} ms, worst in warm-up {worstWarming:F2} ms, " +
                          $"peak heap {peak >> 20} MB for {megabytes} MB live");
    }
}
