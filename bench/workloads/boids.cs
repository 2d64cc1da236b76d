// Flocking over a spatial hash, with a two-dimensional vector. n is the number of frames.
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

struct Vec
{
    public double X, Y;

    public Vec(double x, double y) { X = x; Y = y; }
    public double LengthSquared => X * X + Y * Y;
    public static Vec operator +(Vec a, Vec b) => new Vec(a.X + b.X, a.Y + b.Y);
    public static Vec operator -(Vec a, Vec b) => new Vec(a.X - b.X, a.Y - b.Y);
    public static Vec operator *(Vec a, double k) => new Vec(a.X * k, a.Y * k);
}

sealed class Boid
{
    public Vec Position, Velocity;
}

public static class Bench
{
    const double World = 400, Sight = 20;

    static int KeyOf(Vec at) => (int)(at.X / Sight) + 64 * (int)(at.Y / Sight);
    static double Wrap(double value) => value < 0 ? value + World : value >= World ? value - World : value;

    static void Steer(Boid boid, Dictionary<int, List<Boid>> cells)
    {
        Vec centre = default, heading = default, away = default;
        int count = 0, key = KeyOf(boid.Position);
        for (int row = -64; row <= 64; row += 64)
            for (int column = -1; column <= 1; column++)
            {
                if (!cells.TryGetValue(key + row + column, out List<Boid> cell)) continue;
                foreach (Boid other in cell)
                {
                    Vec offset = other.Position - boid.Position;
                    if (other == boid || offset.LengthSquared > Sight * Sight) continue;
                    count++;
                    centre += offset;
                    heading += other.Velocity;
                    if (offset.LengthSquared < 64) away -= offset;
                }
            }
        if (count > 0) boid.Velocity += (centre * 0.01 + heading * 0.05) * (1.0 / count) + away * 0.05;
        double speed = Math.Sqrt(boid.Velocity.LengthSquared);
        if (speed > 3) boid.Velocity *= 3 / speed;
    }

    public static long Run(int n)
    {
        Rng.Seed(59);
        var boids = new Boid[600];
        for (int i = 0; i < boids.Length; i++)
            boids[i] = new Boid { Position = new Vec(Rng.Next(400), Rng.Next(400)), Velocity = new Vec(Rng.Next(5) - 2, Rng.Next(5) - 2) };
        for (int frame = 0; frame < n; frame++)
        {
            var cells = new Dictionary<int, List<Boid>>();
            foreach (Boid boid in boids)
            {
                int key = KeyOf(boid.Position);
                if (!cells.TryGetValue(key, out List<Boid> cell)) cells[key] = cell = new List<Boid>();
                cell.Add(boid);
            }
            foreach (Boid boid in boids) Steer(boid, cells);
            foreach (Boid boid in boids)
            {
                Vec moved = boid.Position + boid.Velocity;
                boid.Position = new Vec(Wrap(moved.X), Wrap(moved.Y));
            }
        }
        long sum = 0;
        foreach (Boid boid in boids) sum += (long)(boid.Position.X * 100) + (long)(boid.Position.Y * 100);
        return sum;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 300;
        Run(Math.Min(n, 15));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("boids checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
