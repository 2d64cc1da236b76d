// Sorting players, querying them and printing the best. n is the number of matches.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;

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

sealed class Player
{
    public int Id, Team, Score, Deaths;
    public string Name;
}

public static class Bench
{
    public static long Run(int n)
    {
        Rng.Seed(313);
        var players = new List<Player>();
        for (int i = 0; i < 200; i++) players.Add(new Player { Id = i, Team = i % 4, Name = "player" + i });
        long hash = 0;
        for (int match = 0; match < n; match++)
        {
            foreach (Player player in players)
            {
                player.Score = player.Score / 2 + Rng.Next(1000);
                player.Deaths = Rng.Next(10);
            }
            players.Sort((a, b) => a.Score != b.Score ? b.Score - a.Score : a.Id - b.Id);
            for (int team = 0; team < 4; team++)
                hash = (hash * 31 + players.Where(p => p.Team == team).Sum(p => p.Score)) % 1000000007;
            hash += players.Count(p => p.Deaths == 0);
            foreach (string line in players.Where(p => p.Deaths < 5).Take(10).Select(p => $"{p.Name}: {p.Score}/{p.Deaths}"))
                hash = (hash * 31 + line.Length + line[line.Length - 3]) % 1000000007;
        }
        return hash;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 1500;
        Run(Math.Min(n, 75));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("leaderboard checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
