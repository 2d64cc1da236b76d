// An event bus: closures, queued messages and timed effects. n is the number of frames.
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

enum Topic { Damage, Heal, Loot, Level }

sealed class Message
{
    public Topic Topic;
    public int Target, Amount;
}

sealed class Bus
{
    readonly Dictionary<Topic, List<Action<Message>>> handlers = new Dictionary<Topic, List<Action<Message>>>();
    readonly Queue<Message> pending = new Queue<Message>();

    public void On(Topic topic, Action<Message> handler)
    {
        if (!handlers.TryGetValue(topic, out var list)) handlers[topic] = list = new List<Action<Message>>();
        list.Add(handler);
    }

    public void Post(Topic topic, int target, int amount) =>
        pending.Enqueue(new Message { Topic = topic, Target = target, Amount = amount });

    public void Drain()
    {
        while (pending.Count > 0)
        {
            Message message = pending.Dequeue();
            foreach (var handler in handlers[message.Topic]) handler(message);
        }
    }
}

public static class Bench
{
    const int Heroes = 32;

    public static long Run(int n)
    {
        Rng.Seed(811);
        int[] health = new int[Heroes], gold = new int[Heroes];
        long dealt = 0, levels = 0;
        var bus = new Bus();
        var effects = new List<Func<bool>>();

        bus.On(Topic.Damage, m => health[m.Target] -= m.Amount);
        bus.On(Topic.Damage, m => dealt += m.Amount);
        bus.On(Topic.Damage, m =>
        {
            if (health[m.Target] >= 0) return;
            health[m.Target] = 100;
            bus.Post(Topic.Loot, (m.Target + 1) % Heroes, m.Amount);
        });
        bus.On(Topic.Heal, m => health[m.Target] = Math.Min(100, health[m.Target] + m.Amount));
        bus.On(Topic.Loot, m =>
        {
            gold[m.Target] += m.Amount;
            if (gold[m.Target] > 200) bus.Post(Topic.Level, m.Target, 1);
        });
        bus.On(Topic.Level, m => { gold[m.Target] -= 200; levels += m.Amount; });

        for (int frame = 0; frame < n; frame++)
        {
            for (int i = 0; i < 60; i++) bus.Post(i % 4 == 0 ? Topic.Heal : Topic.Damage, Rng.Next(Heroes), Rng.Next(30));
            for (int i = 0; i < 6; i++)
            {
                int target = Rng.Next(Heroes), left = 1 + Rng.Next(12);
                effects.Add(() => { bus.Post(Topic.Damage, target, left); return --left == 0; });
            }
            effects.RemoveAll(effect => effect());
            bus.Drain();
        }
        return dealt + levels * 1000;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 6000;
        Run(Math.Min(n, 300));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("events checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
