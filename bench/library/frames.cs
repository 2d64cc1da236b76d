// Times 2,060 frames, each of which allocates 1 MB of small objects. A tenth of them replace old ones at random.
// Prints the heap's peak in megabytes, and then each frame's milliseconds, for frames.awk.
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
        var times = new double[2060];
        for (int frame = 0; frame < times.Length; frame++)
        {
            long start = Stopwatch.GetTimestamp();
            for (int i = 0; i < PerFrame / 2; i++)
            {
                var node = new Node { Next = new Node { Id = i }, X = frame };
                if (i % 10 == 0) live[(seed = seed * 16807 % 2147483647) % live.Length] = node;
                else recent[i & 63] = node;
            }
            times[frame] = Stopwatch.GetElapsedTime(start).TotalMilliseconds;
            peak = Math.Max(peak, GC.GetGCMemoryInfo().TotalCommittedBytes);
        }
        Console.WriteLine($"{peak >> 20} {string.Join(' ', times)}");
    }
}
