// Expressions. No operator has only constant operands, since Roslyn would fold it, or reject it if it overflowed.
using System;
using System.Collections.Generic;
using System.Linq;

sealed partial class ProgramWriter
{
    static readonly long[] EdgeIntegers =
    [
        0, 1, -1, 2, 8, 31, 32, 63, 64, 127, 128, -128, 255, 256, 32767, -32768, 65535, 65536, int.MaxValue,
        int.MinValue, uint.MaxValue, 1L << 32, (1L << 53) + 1, long.MaxValue, long.MinValue,
    ];

    /// <summary>Whether to write something that may throw. Outside a try block, that ends the round.</summary>
    bool Risk() => Chance(context.Guarded ? 25 : 1);

    string Literal(Number type, bool nonZero = false)
    {
        if (type.Floating)
        {
            if (Chance(12))
                return $"{type}.{OneOf("NaN", "PositiveInfinity", "NegativeInfinity", "Epsilon", "MaxValue")}";
            string digits = OneOf("0", "-0.0", "1", "-1", "2", "0.5", "0.1", "-2.75", "3", "1e10", "16777217", "3e9");
            return $"({digits}{type.Name[0]})";
        }

        long value = Chance(50) ? random.Next(-3, 12) : Chance(70) ? Pick(EdgeIntegers) : random.NextInt64();
        int unused = 64 - type.Bits;
        value = type.Signed ? value << unused >> unused : value << unused >>> unused;
        if (nonZero && value == 0)
            value = 4;
        if (type == Number.Int)
            return value < 0 ? $"({value})" : $"{value}";
        return type.Signed ? $"({type})({value})" : $"({type}){(ulong)value}";
    }

    string Constant(Shape shape) => shape is Number number ? Literal(number) : Construct(shape, Constant);

    string Construct(Shape shape, Func<Shape, string> part) => shape switch
    {
        Composite c => $"new {c}{(c.IsClass && Chance(50) ? "D" : "")} {{ " +
            string.Join(", ", c.Fields.Select((field, i) => $"F{i} = {part(field)}")) + " }",
        Sequence { Element: Composite { IsClass: false } } s =>
            $"new {s.Element}[] {{ {part(s.Element)}, default, default, default }}",
        Sequence s => $"new {s.Element}[] {{ " +
            string.Join(", ", Enumerable.Range(0, random.Next(4, 6)).Select(_ => part(s.Element))) + " }",
        _ => part(shape),
    };

    /// <summary>Somewhere to store a value: a variable, or a field or element within one.</summary>
    string Place(Shape wanted, int depth)
    {
        List<Variable> roots = scope.FindAll(v => !v.IsCounter && v.Shape.Holds(wanted));
        if (roots.Count == 0 || Chance(12))
            roots = statics.FindAll(v => v.Shape.Holds(wanted));
        if (roots.Count == 0)
        {
            roots.Add(new Variable(NewName("g"), wanted));
            statics.Add(roots[0]);
        }

        Variable root = Pick(roots);
        string path = root.Name;
        for (Shape shape = root.Shape; shape != wanted;)
        {
            Shape[] parts = [.. shape.Parts];
            int part = Pick(Enumerable.Range(0, parts.Length).Where(i => parts[i].Holds(wanted)).ToList());
            path += shape is Sequence ? $"[{Index(depth)}]" : $".F{part}";
            shape = parts[part];
        }
        return path;
    }

    string Index(int depth)
    {
        List<Variable> counters = scope.FindAll(v => v.IsCounter);
        if (counters.Count > 0 && Chance(60))
            return Pick(counters).Name + (Risk() ? OneOf("", " + 1", " - 1") : " & 3");
        if (depth > 0 && Chance(50))
            return Computed(Number.Int, depth - 1) + (Risk() ? OneOf(" & 7", " % 5") : " & 3");
        return Chance(15) ? "^1" : $"{random.Next(Risk() ? 6 : 4)}";
    }

    string Value(Shape shape, int depth) =>
        shape is Number number && Chance(20) ? Literal(number) : Computed(shape, depth);

    /// <summary>An expression that is not a constant.</summary>
    string Computed(Shape shape, int depth)
    {
        if (depth <= 0 || Chance(15))
        {
            List<Variable> counters = scope.FindAll(v => v.IsCounter && v.Shape == shape);
            return counters.Count > 0 && Chance(30) ? Pick(counters).Name : Place(shape, depth);
        }

        depth--;
        List<Method> callees = methods.FindAll(method => method.Result == shape);
        if (callees.Count > 0 && Chance(20))
            return Call(Pick(callees), depth);
        if (Chance(72))
            return shape is Number number ? Arithmetic(number, depth) : Construct(shape, part => Value(part, 0));

        return random.Next(9) switch
        {
            0 or 1 => $"({Condition(depth)} ? {Value(shape, depth)} : {Value(shape, depth)})",
            2 => $"{OneOf("Same", "Opaque", "Reboxed")}({Value(shape, depth)})",
            3 => $"({Place(shape, 0)} = {Value(shape, depth)})",
            4 => $"Exchange(ref {Place(shape, 0)}, {Value(shape, depth)})",
            5 => $"new Cell<{shape}>({Value(shape, depth)}).Value",
            6 => $"Same(({Value(shape, depth)}, {Value(Pick(numbers), 0)})).Item1",
            7 when shape is Number or Composite { IsClass: false } =>
                $"Maybe({Condition(0)}, {Value(shape, depth)}).{(Risk() ? "Value" : "GetValueOrDefault()")}",
            _ => $"({shape})(object){Computed(Risk() ? AnyShape() : shape, depth)}",
        };
    }

    string Call(Method method, int depth) => $"{method.Name}(" +
        string.Join(", ", method.Parameters.Select(p => p.IsRef ? $"ref {Place(p.Shape, 0)}" : Value(p.Shape, depth))) +
        ")";

    string Arithmetic(Number type, int depth)
    {
        string Left() => Computed(type, depth);
        string Right() => Value(type, depth);
        string Narrow(string expression) => type.Bits < 32 ? $"({type})({expression})" : $"({expression})";

        switch (random.Next(14))
        {
            case 0 or 1 or 2:
                return Conversion(type, depth);
            case 3 when type.Floating:
                return $"{type}.{OneOf("Abs", "Sqrt", "Floor", "Ceiling", "Round", "Truncate")}({Left()})";
            case 3 or 4 when !type.Floating:
                string count = Chance(60) ? $"{random.Next(67)}" : Computed(Number.Int, 0);
                return Narrow($"{Left()} {OneOf("<<", ">>", ">>>")} {count}");
            case 5 when !type.Floating:
                string divisor = Risk() ? Left() : Chance(60) ? Literal(type, true) : Narrow($"{Left()} | 1");
                return Narrow($"{Left()} {OneOf("/", "%")} {divisor}");
            case 6 when type.Signed:
                return Narrow($"{(type.Floating || Chance(50) ? "-" : "~")}({Left()})");
            case 7:
                return $"({Place(type, 0)}{OneOf("++", "--")})";
            case 8 when type.Name != "char":
                return Chance(30)
                    ? $"MultiplyAdd({Left()}, {Right()}, {Value(type, 0)})"
                    : $"Math.{OneOf("Min", "Max")}({Left()}, {Right()})";
            case 9 when composites.Count > 0:
                return $"({type}){StepCall()}";
            default:
                string sign = type.Floating ? OneOf("+", "-", "*", "/", "+", "*", "%")
                    : OneOf("+", "-", "*", "&", "|", "^");
                string result = Narrow(Chance(75) ? $"{Left()} {sign} {Right()}" : $"{Right()} {sign} {Left()}");
                return Risk() ? $"checked({result})" : result;
        }
    }

    string Conversion(Number type, int depth)
    {
        Number source = Pick(numbers);
        string operand = Computed(source, depth);
        if (Chance(30))
        {
            Number middle = Pick(Number.All);
            (operand, source) = (Cast(middle, source, operand), middle);
        }
        return Risk() ? $"checked(({type})({operand}))" : Cast(type, source, operand);
    }

    // A float that does not fit saturates at 32 and 64 bits, and is unspecified for smaller integers.
    static string Cast(Number target, Number source, string operand) =>
        source.Floating && target.Bits < 32 ? $"({target})(int)({operand})" : $"({target})({operand})";

    string StepCall()
    {
        string target = Place(Pick(composites), 0), argument = Value(Number.Int, 0);
        return random.Next(6) switch
        {
            0 => $"((IStep){target}).Step({argument})",
            1 => $"StepCopy({target}, {argument})",
            2 => $"StepInPlace(ref {target}, {argument})",
            3 => $"new Func<int, int>({target}.Step)({argument})",
            _ => $"{target}.Step({argument})",
        };
    }

    string Condition(int depth)
    {
        if (depth > 0 && Chance(30))
            return $"({Condition(depth - 1)} {OneOf("&&", "||", "&", "|", "^", "==")} {Condition(depth - 1)})";
        if (Chance(10))
            return $"!{Condition(depth)}";
        if (composites.Find(c => c.IsClass) is { } type && Chance(10))
            return $"({Place(type, 0)} {OneOf($"is {type}D", "!= null", $"== {Place(type, 0)}")})";
        Number number = Pick(numbers);
        return $"({Computed(number, depth)} {OneOf("<", "<=", ">", ">=", "==", "!=")} {Value(number, 0)})";
    }
}
