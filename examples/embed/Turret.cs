#nullable enable
using System.Numerics;
using Game;

public sealed class Turret : Behaviour
{
    public float Speed = 1;
    Entity? target;

    public Turret()
    {
        Owner!.Hit += (by, damage) =>
        {
            Host.Log($"hit for {damage} by the {by!.Name}");
            target = by;
        };
    }

    public override void Update(float dt)
    {
        if (target == null) return;
        if (target.IsAlive) Owner!.Position += Vector3.Normalize(target.Position - Owner.Position) * Speed * dt;
        else Host.Log("the target has gone");
    }
}

public static class Rules
{
    public static void Think()
    {
        while (true) { }
    }
}
