using System;
using System.Numerics;
using Game;
using static Check;

static class Objects
{
    static void Members()
    {
        Entity crate = World.Crate();
        crate.Position = new(1, 2, 3);
        crate.Health = 60;
        crate.Name = "crâte";
        crate.Target = World.Player();
        Equal((crate.Position, crate.Health, crate.Name), (new Vector3(1, 2, 3), 60, "crâte"));
        Equal((crate.Distance(crate.Target), crate.Distance(null)), (-1f, -1f));
        Equal(Throws<ArgumentNullException>(() => crate.Damage(null, 1)), "by: expected Game.Entity, got null");
        Throws<NullReferenceException>(() => ((Entity)null).Kind());
        Equal((World.Reveal(World.Hide()), World.Reveal(null)), (true, false));
    }

    static void Hierarchies()
    {
        var player = (Player)World.Player();
        player.Health = 42;
        Equal((player.Kind(), World.Crate().Kind(), player.Level, player.Tag), ("player", "entity", 3, 7L));
        Shape shape = World.Shape();
        Equal(ReferenceEquals(shape, World.Square()) && shape is Square && ReferenceEquals(player, World.Player()), true);
    }

    static Entity held;
    static void Hold() => held = World.Crate();
    static bool HeldIsAlive() => held.IsAlive;
    static int HeldHealth() => held.Health;

    static void Invalidation()
    {
        Entity crate = World.Crate();
        crate.Destroy();
        Equal(crate.IsAlive, false);
        Equal(Throws<ObjectDisposedException>(() => crate.Health = 1), "this: the Game.Entity no longer exists");
        Throws<ObjectDisposedException>(() => World.Player().Distance(crate));
        // Another object at the same address, in the same record, does not revive it.
        Equal((World.Crate().IsAlive, crate.IsAlive), (true, false));
    }

    static void Ownership()
    {
        using (var texture = new Texture(64))
        using (Path path = new() { Length = 2 }, planned = World.Plan())
        {
            Equal((texture.Size, path.Length, planned.Length, World.Alive()), (64, 2, 0, 3));
            World.Load(texture);
            Equal(World.Loaded(), texture);
        }
        Equal(World.Alive(), 1);
        Texture loaded = World.Loaded();
        World.Load(null);
        Equal((loaded.Size, World.Loaded()), (64, null));
        loaded.Dispose();
        loaded.Dispose();
        Throws<ObjectDisposedException>(() => _ = loaded.Size);
        Equal(World.Alive(), 0);
    }

    static int MostAlive(int count)
    {
        int most = 0;
        for (int i = 0; i < count; i++)
        {
            _ = new Path();
            most = Math.Max(most, World.Alive());
        }
        return most;
    }

    static Path walked;
    static int Walk() => (walked = new Path()).Walk();
    static void DisposeWalked() => walked.Dispose();
    static void TakeThree() => _ = (World.Crate(), World.Player(), World.Shape());

    static string hits = "";
    static string Hits() => hits;

    static void Subscribe()
    {
        World.Crate().Hit += (_, _) => throw new ArithmeticException("first");
        World.Crate().Hit += (by, damage) => hits += $"{by.Kind()}:{damage} ";
    }
}
