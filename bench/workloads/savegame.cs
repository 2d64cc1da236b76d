// Writing a save file as text, and reading it back. n is the number of saves.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Text;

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

sealed class Unit
{
    public string Kind;
    public int X, Y, Health;
}

public static class Bench
{
    static string Save(List<Unit> units)
    {
        var text = new StringBuilder();
        foreach (Unit unit in units) text.Append($"kind={unit.Kind};x={unit.X};y={unit.Y};health={unit.Health}\n");
        return text.ToString();
    }

    static List<Unit> Load(string text)
    {
        var units = new List<Unit>();
        foreach (string line in text.Split('\n'))
        {
            if (line.Length == 0) continue;
            var unit = new Unit();
            foreach (string field in line.Split(';'))
            {
                int equals = field.IndexOf('=');
                string value = field.Substring(equals + 1);
                switch (field.Substring(0, equals))
                {
                    case "kind": unit.Kind = value; break;
                    case "x": unit.X = int.Parse(value); break;
                    case "y": unit.Y = int.Parse(value); break;
                    case "health": unit.Health = int.Parse(value); break;
                }
            }
            units.Add(unit);
        }
        return units;
    }

    public static long Run(int n)
    {
        Rng.Seed(1201);
        string[] kinds = { "peasant", "knight", "catapult", "scout" };
        var units = new List<Unit>();
        for (int i = 0; i < 50; i++) units.Add(new Unit { Kind = kinds[Rng.Next(4)], Health = 100 });
        long hash = 0;
        for (int save = 0; save < n; save++)
        {
            foreach (Unit unit in units)
            {
                unit.X += Rng.Next(21) - 10;
                unit.Y += Rng.Next(21) - 10;
                unit.Health = (unit.Health + Rng.Next(50)) % 500;
            }
            string text = Save(units);
            units = Load(text);
            hash = (hash * 31 + text.Length + units[save % units.Count].Health) % 1000000007;
        }
        return hash;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 3000;
        Run(Math.Min(n, 150));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("savegame checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
