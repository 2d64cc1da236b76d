// The player, the waves and the score.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Threading.Tasks;
using Game;

public static class Mod
{
    static readonly Dictionary<string, int> Bounties = new() { ["Chaser"] = 10, ["Swarmer"] = 5, ["Sniper"] = 25 };
    static int wave;

    public static void Start(Arena arena)
    {
        arena.Died += actor =>
        {
            arena.Score += Bounties.GetValueOrDefault(actor.Kind);
            if (actor.Kind == "Player") _ = Restart(arena);
        };
        arena.Spawn("Player", arena.Size / 2, Vector2.Zero);
        _ = SendWaves(arena);
    }

    // A coroutine: Task.Delay follows the game's clock. A reload ends one that is waiting in code that has changed, so
    // this one, which must never end, leaves all that is worth editing to others.
    static async Task SendWaves(Arena arena)
    {
        while (true)
        {
            _ = SendWave(arena, ++wave);
            await Task.Delay(WaveLength());
        }
    }

    static TimeSpan WaveLength() => TimeSpan.FromSeconds(5.4 + 0.4 * wave);

    static async Task SendWave(Arena arena, int number)
    {
        arena.Announce($"Wave {number}");
        for (int i = 0; i < number; i++) arena.Spawn("Sniper", OnTheEdge(arena), Vector2.Zero);
        var hive = OnTheEdge(arena);
        for (int i = 0; i < 6 + 4 * number; i++) arena.Spawn("Swarmer", hive + new Vector2(i % 5, i / 5) * 9, Vector2.Zero);
        for (int i = 0; i < 2 + 2 * number; i++)
        {
            arena.Spawn("Chaser", OnTheEdge(arena), Vector2.Zero);
            await Task.Delay(200);
        }
    }

    static async Task Restart(Arena arena)
    {
        arena.Announce($"Game over, with {arena.Score} points");
        await Task.Delay(2000);
        foreach (var actor in arena.Roster().Values.SelectMany(actors => actors))
            if (actor.Team == Team.Enemies) actor.Health = 0;
        await Task.Delay(100); // Their bounties are paid in between.
        arena.Score = wave = 0;
        arena.Spawn("Player", arena.Size / 2, Vector2.Zero);
    }

    static Vector2 OnTheEdge(Arena arena)
    {
        var (sin, cos) = MathF.SinCos(Random.Shared.NextSingle() * MathF.Tau);
        return arena.Size / 2 * (Vector2.One + new Vector2(cos, sin) / MathF.Max(MathF.Abs(sin), MathF.Abs(cos)));
    }
}

public sealed class Player : Behaviour
{
    const int FullHealth = 20;
    static bool isSteered; // Until a key is pressed, it plays by itself.
    float reloading;

    public Player() => (Self.Team, Self.Radius, Self.Health) = (Team.Players, 11, FullHealth);

    public override void Update(float seconds)
    {
        var position = Self.Position = Vector2.Clamp(Self.Position, Vector2.Zero, Arena.Size);
        var threat = Arena.Roster().Values.SelectMany(actors => actors)
            .Where(actor => actor.Team == Team.Enemies)
            .MinBy(actor => Vector2.DistanceSquared(actor.Position, position));
        var aim = threat == null ? Vector2.Zero : Direction(threat.Position - position);

        isSteered |= Arena.Input != Vector2.Zero;
        var heading = isSteered ? Direction(Arena.Input) : (Arena.Size / 2 - position) / 260 - aim * 0.6f;
        Self.Velocity = Vector2.Lerp(Self.Velocity, heading * 220, 8 * seconds);
        Self.Colour = Self.Health > FullHealth / 3 ? 0x5FD68Au : 0xFFFFFFu;

        if ((reloading -= seconds) > 0 || threat == null) return;
        reloading = 0.14f;
        Arena.Spawn("Bullet", position, aim * 520);
    }

    static Vector2 Direction(Vector2 offset) => offset == Vector2.Zero ? offset : Vector2.Normalize(offset);
}

public sealed class Bullet : Behaviour
{
    float age;

    public Bullet() => (Self.Team, Self.Radius, Self.Colour) = (Team.Players, 3, 0xC8FFD9);

    public override void Update(float seconds)
    {
        if ((age += seconds) > 1.2f) Self.Health = 0;
    }

    public override void Touch(Actor other)
    {
        if (Self.Health-- > 0) other.Health--;
    }
}
