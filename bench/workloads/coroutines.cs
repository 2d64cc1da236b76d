// Patrolling guards written as coroutines that wait and call one another. n is the number of frames.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;

// Park-Miller generator; every intermediate value is exact in a double.
static class Rng
{
    static long state;

    public static void Seed(int seed) { state = seed; }

    public static int Next(int bound)
    {
        state = state * 16807 % 2147483647;
        return (int)(state % bound);
    }
}

sealed class Guard
{
    public int X, Y, Shots, Sleep;
    public IEnumerator<int> Script;

    IEnumerable<int> WalkTo(int x, int y)
    {
        while (X != x || Y != y)
        {
            if (X != x) X += X < x ? 1 : -1;
            else Y += Y < y ? 1 : -1;
            yield return 0;
        }
    }

    IEnumerable<int> Fire(int rounds)
    {
        for (int i = 0; i < rounds; i++)
        {
            Shots++;
            yield return 1;
        }
    }

    public IEnumerable<int> Patrol()
    {
        while (true)
        {
            foreach (int wait in WalkTo(Rng.Next(16), Rng.Next(16))) yield return wait;
            if (Rng.Next(3) == 0)
                foreach (int wait in Fire(1 + Rng.Next(4))) yield return wait;
            yield return Rng.Next(3);
        }
    }
}

public static class Bench
{
    public static long Run(int n)
    {
        Rng.Seed(4421);
        var guards = new List<Guard>();
        for (int i = 0; i < 200; i++)
        {
            var guard = new Guard();
            guard.Script = guard.Patrol().GetEnumerator();
            guards.Add(guard);
        }
        for (int frame = 0; frame < n; frame++)
        {
            foreach (Guard guard in guards)
            {
                if (guard.Sleep > 0) guard.Sleep--;
                else if (guard.Script.MoveNext()) guard.Sleep = guard.Script.Current;
            }
        }
        long sum = 0;
        foreach (Guard guard in guards) sum += guard.X + guard.Y * 16 + guard.Shots * 256;
        return sum;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 12000;
        Run(Math.Min(n, 600));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("coroutines checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
