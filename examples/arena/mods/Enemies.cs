// What the waves are made of. The rules ask for these by name, from another domain.
using System.Collections.Generic;
using System.Numerics;
using Game;

public static class Mod
{
    public static Actor Player;
    public static List<Actor> Swarm = [];

    public static void Start(Arena arena) => Watch(arena);

    // The roster is a copy, so it is fetched once for all of them, and not in each Update.
    static async void Watch(Arena arena)
    {
        while (true)
        {
            Dictionary<string, List<Actor>> roster = arena.Roster();
            Player = roster.GetValueOrDefault("Player")?[0];
            Swarm = roster.GetValueOrDefault("Swarmer") ?? [];
            await System.Threading.Tasks.Task.Delay(100);
        }
    }
}

public abstract class Enemy : Behaviour
{
    protected Enemy(float radius, int health, uint colour) =>
        (Self.Radius, Self.Health, Self.Colour) = (radius, health, colour);

    protected Vector2 ToPlayer => (Mod.Player is { IsAlive: true } player ? player.Position : Arena.Size / 2) - Self.Position;

    protected static Vector2 Scaled(Vector2 direction, float length) => direction * length / (direction.Length() + 0.01f);

    public override void Touch(Actor other)
    {
        if (other.Kind != "Player") return;
        other.Health--;
        Self.Health = 0;
    }
}

public sealed class Chaser() : Enemy(radius: 10, health: 2, colour: 0xFF6B6B)
{
    public override void Update(float seconds) => Self.Velocity = Vector2.Lerp(Self.Velocity, Scaled(ToPlayer, 85), 2 * seconds);
}

public sealed class Swarmer() : Enemy(radius: 5, health: 1, colour: 0xFFC857)
{
    public override void Update(float seconds)
    {
        Vector2 position = Self.Position, push = Scaled(ToPlayer, 110);
        foreach (var other in Mod.Swarm)
        {
            if (other == Self || !other.IsAlive) continue;
            var offset = other.Position - position;
            push += offset.Length() < 24 ? Scaled(offset, -260) : (other.Velocity - Self.Velocity) * 0.05f;
        }
        Self.Velocity = Scaled(Self.Velocity + push * seconds, 70);
    }
}

public sealed class Sniper() : Enemy(radius: 13, health: 4, colour: 0xB48CFF)
{
    IEnumerator<float> plan;
    float waiting;

    // A coroutine of the other kind: it yields the seconds to wait.
    IEnumerator<float> Plan()
    {
        while (true)
        {
            Self.Velocity = Scaled(ToPlayer, ToPlayer.Length() > 220 ? 60 : -40);
            yield return 1.2f;
            Self.Velocity = Vector2.Zero;
            for (int shot = 0; shot < 3; shot++)
            {
                Arena.Spawn("Dart", Self.Position, Scaled(ToPlayer, 190));
                yield return 0.2f;
            }
        }
    }

    public override void Update(float seconds)
    {
        plan ??= Plan();
        if ((waiting -= seconds) <= 0 && plan.MoveNext()) waiting = plan.Current;
    }
}

public sealed class Dart() : Enemy(radius: 3, health: 1, colour: 0xE2D2FF)
{
    float age;

    public override void Update(float seconds)
    {
        if ((age += seconds) > 3) Self.Health = 0;
    }
}
