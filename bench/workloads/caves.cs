// Cave generation: a cellular automaton on a grid, then a flood fill. n is the number of maps.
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

public static class Bench
{
    const int Size = 48;

    static int WallsAround(bool[,] map, int x, int y)
    {
        int walls = 0;
        for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++)
            {
                int nx = x + dx, ny = y + dy;
                if (nx < 0 || ny < 0 || nx >= Size || ny >= Size || map[ny, nx]) walls++;
            }
        return walls;
    }

    static int Flood(bool[,] map, HashSet<int> seen, Stack<int> open, int start)
    {
        int area = 0;
        open.Push(start);
        while (open.Count > 0)
        {
            int cell = open.Pop(), x = cell % Size, y = cell / Size;
            if (map[y, x] || !seen.Add(cell)) continue;
            area++;
            if (x > 0) open.Push(cell - 1);
            if (x < Size - 1) open.Push(cell + 1);
            if (y > 0) open.Push(cell - Size);
            if (y < Size - 1) open.Push(cell + Size);
        }
        return area;
    }

    public static long Run(int n)
    {
        Rng.Seed(977);
        long hash = 0;
        for (int round = 0; round < n; round++)
        {
            bool[,] map = new bool[Size, Size], next = new bool[Size, Size];
            for (int y = 0; y < Size; y++)
                for (int x = 0; x < Size; x++) map[y, x] = Rng.Next(100) < 45;
            for (int step = 0; step < 4; step++)
            {
                for (int y = 0; y < Size; y++)
                    for (int x = 0; x < Size; x++) next[y, x] = WallsAround(map, x, y) >= 5;
                bool[,] swap = map;
                map = next;
                next = swap;
            }
            var seen = new HashSet<int>();
            var open = new Stack<int>();
            for (int cell = 0; cell < Size * Size; cell++)
            {
                int area = Flood(map, seen, open, cell);
                if (area > 0) hash = (hash * 31 + area) % 1000000007;
            }
        }
        return hash;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 100;
        Run(Math.Min(n, 5));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("caves checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
