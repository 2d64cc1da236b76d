using System;
using System.Numerics;
using Game;

class RangeAttribute(float low, float high) : Attribute
{
    public float Low = low;
    public float High { get; } = high;
}

abstract class Mover : Behaviour
{
    protected int steps;
}

[Range(1, 2)]
class Turret : Mover
{
    public static string Faction = "none";
    [Range(0, 50)] public float Range = 12;
    public Team Team;
    public Vector3 Aim;
    public int? Ammo;
    public Note Note;

    public Turret() => OwnerName = Owner?.Name;
    public string OwnerName { get; set; }
    public event Action<string> Fired;

    public override void Update(float dt)
    {
        if (Range < 0) throw new ArithmeticException("no range");
        while (Range > 1000) { }
        Range += dt;
        steps++;
    }

    public override int Priority(int bonus) => base.Priority(bonus) * 2;
    public void Fire() => Fired?.Invoke("bang");
    public string Describe(byte value) => "byte";
    public string Describe(double value) => "double";
    public string Describe(long value) => "long";
    public static Turret Make() => new();
}

class Idle : Behaviour { }

record Note(string Text, int Size);

static class Signatures
{
    static Stats Boost(Stats stats, Vector3 by, Team team) => new((short)(stats.Hp + by.Y), team, stats.Speed);
    static Entity TargetOf(Entity entity) => entity.Target;
    static int? Parse(string text) => int.TryParse(text, out int value) ? value : null;
    static void Swap(ref int number, ref string text) => (number, text) = (text.Length, number.ToString());
    static void Fill(Span<int> numbers) => numbers.Fill(7);
    static string Read(Note note) => note.Text;
    static string Nothing() => null;
}
