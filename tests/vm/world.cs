using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading.Tasks;

public static class World
{
    struct Named { public string Name; }
    sealed class Mortal { ~Mortal() => finalized++; }
    sealed class Node { public Node Next; public int Value; }

    static int steps, finalized;
    static readonly List<Node> kept = new();

    public static int AskLibrary() => Library.Answer();

    public static int Steps() => steps;
    public static async void StepEverySecond() { for (;; steps++) await Task.Delay(1000); }
    public static async void StepEveryTick() { for (;; steps++) await Task.Yield(); }
    public static long WaitAnHour() { Task.Delay(TimeSpan.FromHours(1)).Wait(); return Environment.TickCount64; }
    public static void WaitForever() => new TaskCompletionSource().Task.Wait();

    public static string Observe() =>
        $"{DateTime.UtcNow:O} {Stopwatch.GetTimestamp()} {new Random().Next()} {Guid.NewGuid()} {"text".GetHashCode()} " +
        $"{HashCode.Combine(1)} {new object().GetHashCode()} {new Named { Name = "a" }.GetHashCode()}";

    public static int Finalized() => finalized;
    public static void Abandon() { new Mortal(); }

    // Moves nodes between old lists, so that a collection that is under way must notice.
    public static long Churn(int rounds)
    {
        var random = new Random(rounds);
        while (kept.Count < 2000) kept.Add(new Node());
        for (int i = 0; i < rounds; i++)
        {
            Node from = kept[random.Next(kept.Count)], to = kept[random.Next(kept.Count)];
            if (from.Next is { } moved) (from.Next, moved.Next, to.Next) = (moved.Next, from == to ? moved.Next : to.Next, moved);
            else from.Next = new Node { Value = 1 };
            if (i % 3 == 0 && to.Next != null) to.Next = new Node { Value = to.Next.Value + 1, Next = to.Next.Next };
        }
        long sum = 0;
        foreach (Node head in kept)
            for (Node node = head; node != null; node = node.Next) sum = sum * 31 + node.Value;
        return sum;
    }
}
