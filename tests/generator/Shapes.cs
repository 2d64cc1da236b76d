// The types that generated programs use.
using System.Collections.Generic;
using System.Linq;

abstract class Shape(string name)
{
    public string Name => name;

    /// <summary>The types of the fields or elements.</summary>
    public virtual IEnumerable<Shape> Parts => [];

    public bool Holds(Shape wanted) => this == wanted || Parts.Any(part => part.Holds(wanted));

    public override string ToString() => name;
}

sealed class Number(string name, int bits, bool signed, bool floating = false) : Shape(name)
{
    public static readonly Number Int = new("int", 32, true);
    public static readonly Number Long = new("long", 64, true);
    public static readonly Number Double = new("double", 64, true, true);

    public static readonly Number[] Integers =
    [
        Int, Long, new("uint", 32, false), new("ulong", 64, false), new("sbyte", 8, true), new("byte", 8, false),
        new("short", 16, true), new("ushort", 16, false), new("char", 16, false),
    ];

    public static readonly Number[] All = [.. Integers, Double, new("float", 32, true, true)];

    public int Bits => bits;
    public bool Signed => signed;
    public bool Floating => floating;
}

/// <summary>A struct or a class, with fields F0, F1 and so on. A class has a subclass, named with a D.</summary>
sealed class Composite(string name, bool isClass, Shape[] fields) : Shape(name)
{
    public bool IsClass => isClass;
    public Shape[] Fields => fields;
    public override IEnumerable<Shape> Parts => fields;
}

/// <summary>An array or a span, of at least four elements.</summary>
sealed class Sequence(Shape element, bool isSpan) : Shape(isSpan ? $"Span<{element}>" : $"{element}[]")
{
    public Shape Element => element;
    public bool IsSpan => isSpan;
    public override IEnumerable<Shape> Parts => [element];
}

sealed record Variable(string Name, Shape Shape, bool IsRef = false, bool IsCounter = false)
{
    public bool CanBeCaptured => !IsRef && Shape is not Sequence { IsSpan: true };
}

sealed record Method(string Name, Shape Result, Variable[] Parameters);
