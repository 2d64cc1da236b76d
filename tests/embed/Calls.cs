using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using Game;
using static Check;

static class Calls
{
    static void Scalars()
    {
        Equal(Host.Add(a: 40, b: 2), 42);
        Equal(Host.Add(@class: 0.5, @event: 0.25), 0.75);
        Equal(@params.Outer.@static.@int(1, 2), 3);
        Equal(Host.Negate(100) + 1, -99);
        Equal(Host.Flip(Layers.Ground, (short)-1) & (Layers.Air | Layers.Ground), Layers.Air);
        Equal((Layers.Air | Layers.Ground).ToString(), "Ground, Air");
        Equal(Host.Advance(4095), (nint)4096);
        Equal(Host.Next() + 1, Host.Next());
        Func<int, int, int> add = Host.Add;
        Equal(add(3, 4), 7);

        double expected = 0;
        foreach (double term in new double[] { -1, 255, -3, 65535, -5, 4e9, -7, 8, 1, 'x', 1.5, 2.5, 200, 3, 6, 4, 5, 6, 7, 9 })
            expected = 2 * expected + term;
        Equal(Host.Mixture(-1, 255, -3, 65535, -5, 4_000_000_000, -7, 8, true, 'x', 1.5f, 2.5, Team.Blue, new(1, 2, 3),
                           new Stats(3, Team.Red, 2), 4, 5, 6, 7, new Bytes { C = 9 }), expected);
    }

    static void Constants()
    {
        Equal((Host.Gravity, Host.Lowest, Host.Home, Host.Motto), (-9.5f, long.MinValue, Team.Blue, "say \"hé\"\\\n"));
        Equal(double.IsNaN(Host.Unknown), true);
        Host.Volume = 11;
        Equal(Host.Volume, 11);
    }

    static void Structs()
    {
        var box = new Box { Low = new(1, 2, 3), High = new(4, 5, 6) };
        box = Host.Grow(box, 1);
        Equal((box.Low, box.High, box.IsSolid), (new Vector3(1, 2, 3), new Vector3(5, 6, 7), true));
        Equal(Host.Halve(new Wrapped { Value = 5 }).Value, 2.5f);
        Bytes bytes = Host.Rotate(new Bytes { A = 1, B = 2, C = 3 });
        Equal((bytes.A, bytes.B, bytes.C), ((byte)2, (byte)3, (byte)1));

        Stats[] units = [new Stats(hp: 4, Team.Blue, 1.5)];
        units[0].Heal(2);
        Equal((units[0].Score, units[0].Team), (9.0, Team.Blue));
    }

    static void References()
    {
        int[] values = [47];
        Equal(Host.Divide(ref values[0], 10, out int remainder), false);
        Equal((values[0], remainder), (4, 7));
        string[] texts = ["go"];
        Host.Exclaim(ref texts[0]);
        Equal(texts[0], "go!");
        Equal((Host.Scale(new(1, 2, 3), 4, "héllo", out int length), length), (8f, 6));
    }

    static void Strings()
    {
        // The lengths fall on both sides of each buffer.
        foreach (int length in new[] { 0, 1, 40, 127, 128, 500 })
        {
            string text = new('€', length);
            Equal(Host.Join(text + "\uD800", text, "😀", text), $"{text}\uFFFD|{text}|😀|{text}");
        }
        Equal(Host.Greet("you"), "hello, you");
        Equal(Throws<ArgumentNullException>(() => Host.Join("", null, "", "")), "reference: expected a string, got null");
        Equal(Throws<ArgumentNullException>(() => Host.Length(null)), "arg0: expected a string, got null");
    }

    static void SpansAndOptionals()
    {
        Equal(Host.Sum(stackalloc int[] { 1, 2, 3 }) + Host.Sum(default), 6);
        var points = new Vector3[3];
        Host.Lift(points.AsSpan(1));
        Equal((points[0].Y, points[1].Y, points[2].Y), (0f, 1f, 1f));
        Equal((Host.Root(9), Host.Root(-1), Host.Root(null)), (3, null, null));
        Equal((Host.Twice("ab"), Host.Twice(null)), ("abab", null));
    }

    static void DirectCalls()
    {
        Equal(Host.Shrink(0x12345678) + 0, -3);
        Equal(Throws<InvalidOperationException>(Host.Refuse), "refused");
        Equal(Host.FindObjectOfType("Player", true), World.Player());
        Equal(Host.FindObjectOfType("Player", false), null);
        Equal(World.Crate().GetComponentInChildren("Light", true), "nameless/Light/all");
    }

    static void Exceptions()
    {
        int result = 5;
        try { result = Host.Throw(0); }
        catch (InvalidOperationException thrown) { Equal((thrown.Message, result), ("it broke", 5)); }
        Equal(Throws<ArgumentException>(() => Host.Throw(1)), "bad kind");
        Equal(Throws<FormatException>(() => Host.Throw(2)), "no digits");
        Throws<InvalidOperationException>(() => Host.Throw(3));
        Equal(World.Alive(), 0);

        var own = new TimeoutException();
        Exception caught = null;
        try { Host.Apply((_, _) => throw own); }
        catch (Exception thrown) { caught = thrown; }
        Equal(caught, own);
    }

    static int saves;
    static void CountSave() => saves++;

    static void Delegates()
    {
        Equal(Host.Apply((stats, name) => $"{name} {stats.Team} {stats.Score}"), "unit Blue 8");
        Func<int, int> addTen = Host.Adder(10);
        Equal(addTen(1) + ((Func<int, int>)Delegate.Combine(addTen, Host.Adder(5)))(1), 17);

        saves = 0;
        Host.Saving += CountSave;
        Host.Saving += CountSave;
        Host.Save();
        Host.Saving -= CountSave;
        Host.Save();
        Host.Saving -= CountSave;
        Host.Save();
        Equal(saves, 3);
    }

    /// Nothing but the call refers to the array while the host collects and allocates.
    static void SurvivesCollection() => Equal(((long[])Host.Keep(Fresh(), 0))[3], 77);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long[] Fresh() => [0, 0, 0, 77];

    static int Churn()
    {
        var arrays = new long[2000][];
        for (int i = 0; i < arrays.Length; i++) arrays[i] = new long[4];
        return arrays.Length;
    }

    static int Descend(int depth) => depth == 0 ? 0 : Host.Hook(depth - 1) + 1;
    static void Spin() { while (true) { } }

    static int SwallowsErrors()
    {
        try { return Host.Hook(0); }
        catch { return -1; }
    }

    static int scheduledRuns;
    static int ScheduledRuns() => scheduledRuns;
    static void Schedule() => Host.After(() => scheduledRuns++);
    static void ScheduleForever() { for (Action action = Schedule; ;) Host.After(action); }

    static float CallMany(int count)
    {
        Entity crate = World.Crate(), player = World.Player();
        float sum = 0;
        for (int i = 0; i < count; i++)
        {
            crate.Position += Vector3.UnitX;
            sum += Host.Add(i, 1) + Host.Length("a short string, but too long for std::string") + player.Distance(crate);
            sum += Host.Grow(default, 1).High.X + World.Crate().Health;
        }
        return sum;
    }
}
