// Fractal value noise for chunks of terrain, sorted into biomes. n is the number of chunks.
using System;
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

sealed class Noise
{
    readonly int[] order = new int[512];

    public Noise()
    {
        for (int i = 0; i < 256; i++) order[i] = order[i + 256] = Rng.Next(256);
    }

    static double Lerp(double a, double b, double t) => a + (b - a) * t;
    static double Fade(double t) => t * t * (3 - 2 * t);
    double At(int x, int y) => order[order[x % 256] + y % 256] / 255.0;

    double Sample(double x, double y)
    {
        int left = (int)Math.Floor(x), top = (int)Math.Floor(y);
        double u = Fade(x - left), v = Fade(y - top);
        return Lerp(Lerp(At(left, top), At(left + 1, top), u), Lerp(At(left, top + 1), At(left + 1, top + 1), u), v);
    }

    public double Fractal(double x, double y)
    {
        double total = 0, weight = 0.5;
        for (int octave = 0; octave < 4; octave++, x *= 2, y *= 2, weight *= 0.5) total += Sample(x, y) * weight;
        return total;
    }
}

public static class Bench
{
    public static long Run(int n)
    {
        Rng.Seed(27);
        var noise = new Noise();
        var biomes = new long[4];
        for (int chunk = 0; chunk < n; chunk++)
            for (int y = 0; y < 24; y++)
                for (int x = 0; x < 24; x++)
                {
                    double height = noise.Fractal((chunk * 24 + x) / 32.0, y / 32.0);
                    biomes[height < 0.35 ? 0 : height < 0.5 ? 1 : height < 0.65 ? 2 : 3] += (long)(Math.Abs(height - 0.5) * 1000);
                }
        return biomes[0] + 3 * biomes[1] + 5 * biomes[2] + 7 * biomes[3];
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 400;
        Run(Math.Min(n, 20));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("terrain checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
