// A mod with a bug. It circles the field for five seconds, and then starts a loop that never ends.
using System;
using System.Numerics;
using Game;

public static class Mod
{
    public static void Start(Arena arena) => arena.Spawn("Oracle", arena.Size / 2, Vector2.Zero);
}

public sealed class Oracle : Behaviour
{
    float age;

    public Oracle() => (Self.Team, Self.Radius, Self.Colour) = (Team.Players, 7, 0x62C8FF);

    public override void Update(float seconds)
    {
        var (sin, cos) = MathF.SinCos(2 * (age += seconds));
        Self.Position = Arena.Size / 2 + new Vector2(cos, sin) * 120;
        if (age > 5) Foresee();
    }

    public override void Touch(Actor other) => other.Health--;

    void Foresee()
    {
        // No byte is over 255.
        for (byte future = 0; future <= 255; future++) age += 0.001f;
    }
}
