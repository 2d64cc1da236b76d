// The tests find a line by the word in angle brackets at its end.
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

public enum Mood { Calm, Angry }
[Flags] public enum Gear { Sword = 1, Shield = 2 }
public struct Spot { public int X; public float Y; }

public class Unit(string name)
{
    public string Name { get; } = name;
    public Spot Home = new() { X = 3, Y = 0.5f };
    public Unit Friend;
    public int Computed => 1;

    public int Capture(int bonus)
    {
        int total = 1;
        Func<int, int> add = amount =>
        {
            return total += amount + bonus + Home.X; // <lambda>
        };
        return add(10);
    }
}

public static class Debuggee
{
    static int turns;
    static bool isDone;

    public static int Main(string[] arguments)
    {
        Console.WriteLine($"sum {Sum(arguments.Length)}"); // <main>
        return 3;
    }

    static int Square(int x)
    { // <square>
        return x * x; // <multiply>
    }

    public static int Sum(int count)
    {
        int sum = 0;
        // <comment>
        for (int i = 0; i < count; ++i) // <for>
        {
            sum += Square(i); // <add>
            ++turns; // <turn>
        }
        return sum;
    }

    public static int Show()
    {
        var unit = new Unit("ann") { Friend = new("b\"ob") };
        List<int> list = [5, 6, 7];
        var map = new Dictionary<string, Unit> { ["gone"] = null, ["a"] = unit };
        map.Remove("gone");
        var queue = new Queue<char>("xyz");
        queue.Dequeue();
        queue.Enqueue('w');
        var grid = new long[2, 2] { { 1, 2 }, { 3, -4 } };
        Span<int> span = new[] { 8, 9 };
        ref int second = ref span[1];
        Mood mood = Mood.Angry;
        Gear gear = Gear.Sword | Gear.Shield;
        int? some = 4, none = null;
        object boxed = 2.5;
        decimal price = -0.05m;
        { int hidden = 1; turns += hidden; }
        return unit.Capture(100); // <show>
    }

    public static void Spin()
    {
        while (!isDone) ++turns; // <spin>
    }

    static int Divide(int by) => 100 / by; // <divide>

    public static int Fail(int by)
    {
        try { Divide(by); } catch (DivideByZeroException) { ++turns; }
        return Divide(by) + 1; // <fail>
    }

    static async Task<int> Later(int by)
    {
        string before = "kept";
        await Task.Delay(10); // <await>
        return Divide(by) + before.Length; // <resumed>
    }

    public static int Wait(int by) => Later(by).GetAwaiter().GetResult();
}
