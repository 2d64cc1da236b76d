// A program is a static class. Its methods call only earlier ones and its loops are counted, so it always ends.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

sealed partial class ProgramWriter(int seed)
{
    // A seeded Random gives the same numbers in every version of .NET.
    readonly Random random = new(unchecked(seed * -1640531535) & int.MaxValue);
    readonly StringBuilder text = new();
    readonly List<Number> numbers = [Number.Int];
    readonly List<Composite> composites = [];
    readonly List<Sequence> arrays = [];
    readonly List<Variable> statics = [];
    readonly List<Method> methods = [];
    List<Variable> scope = [];
    int indent, names;

    public string Write()
    {
        // With few types, variables often meet and alias.
        for (int i = random.Next(2, 5); i > 0; i--)
            numbers.Add(Pick(Number.All));

        Braces($"static class P{seed}", () =>
        {
            for (int i = random.Next(1, 3); i > 0; i--)
                WriteStruct();
            if (Chance(70))
                WriteClass();
            arrays.Add(new Sequence(Chance(65) ? Pick(numbers) : Pick(composites), isSpan: false));
            for (int i = random.Next(1, 4); i > 0; i--)
                WriteMethod();
            WriteEntryPoint();
            WriteStatics();
        });
        return text.ToString();
    }

    bool Chance(int percent) => random.Next(100) < percent;
    T Pick<T>(IReadOnlyList<T> choices) => choices[random.Next(choices.Count)];
    string OneOf(params string[] choices) => Pick(choices);
    string NewName(string prefix) => prefix + names++;
    Shape AnyShape() =>
        Chance(60) || arrays.Count == 0 ? Pick(numbers) : Chance(70) ? Pick(composites) : Pick(arrays);
    void Line(string line) => text.Append(' ', indent * 4).Append(line).Append('\n');

    void Braces(string head, Action body)
    {
        int outer = scope.Count;
        Line(head + " {");
        indent++;
        body();
        indent--;
        Line("}");
        scope.RemoveRange(outer, scope.Count - outer);
    }

    Shape[] FieldShapes() =>
    [
        .. Enumerable.Range(0, Chance(10) ? 7 : random.Next(1, 5))
            .Select(_ => composites.Count > 0 && Chance(25) ? Pick(composites) : (Shape)Pick(numbers)),
    ];

    void WriteStruct()
    {
        Shape[] fields = FieldShapes();
        // Floats do not overlap, as that would show the bits of a NaN.
        bool overlapping = fields.All(field => field is Number { Floating: false }) && Chance(30);
        var shape = new Composite(NewName("S"), isClass: false, fields);
        if (overlapping)
            Line("[StructLayout(LayoutKind.Explicit)]");
        else if (Chance(20))
            Line($"[StructLayout(LayoutKind.{OneOf("Auto", "Sequential, Pack = 1", "Sequential, Pack = 2")})]");

        Braces($"struct {shape} : IStep", () =>
        {
            for (int i = 0; i < fields.Length; i++)
            {
                int size = overlapping ? ((Number)fields[i]).Bits / 8 : 0;
                string offset = overlapping ? $"[FieldOffset({random.Next(8 / size) * size})] " : "";
                Line($"{offset}public {fields[i]} F{i};");
            }
            if (!overlapping && Chance(20))
                Line("public string Tag;");
            WriteStep("public", shape);
        });
        composites.Add(shape);
    }

    void WriteClass()
    {
        var shape = new Composite(NewName("C"), isClass: true, FieldShapes());
        Braces($"class {shape} : IStep", () =>
        {
            for (int i = 0; i < shape.Fields.Length; i++)
                Line($"public {shape.Fields[i]} F{i};");
            WriteStep("public virtual", shape);
        });
        Braces($"sealed class {shape}D : {shape}", () => WriteStep("public override", shape));
        composites.Add(shape);
    }

    void WriteStep(string modifiers, Composite owner)
    {
        scope = [new("x", Number.Int), .. owner.Fields.Select((field, i) => new Variable($"F{i}", field))];
        string change = $"{Place(owner.Fields[0], 0)} = {Value(owner.Fields[0], 1)};";
        Line($"{modifiers} int Step(int x) {{ {change} return {Value(Number.Int, 1)}; }}");
    }

    void WriteMethod()
    {
        Variable[] parameters =
            [.. Enumerable.Range(0, random.Next(1, 5)).Select(_ => new Variable(NewName("p"), AnyShape(), Chance(35)))];
        var method = new Method(NewName("M"), AnyShape(), parameters);
        if (Chance(35))
            Line($"[MethodImpl(MethodImplOptions.{OneOf("NoInlining", "AggressiveInlining")})]");

        scope = [.. parameters];
        string list = string.Join(", ", parameters.Select(p => $"{(p.IsRef ? "ref " : "")}{p.Shape} {p.Name}"));
        Braces($"static {method.Result} {method.Name}({list})", () =>
        {
            context = new Context(Result: method.Result, Loops: 1, Depth: 1);
            statementsLeft = Chance(50) ? 1 : 5;
            while (statementsLeft > 0)
                Statement();
            Line($"return {Value(method.Result, 2)};");
        });
        methods.Add(method);
    }

    void WriteEntryPoint()
    {
        scope = [new("a", Number.Int), new("b", Number.Long)];
        Braces("public static void Run(int a, long b)", () =>
        {
            context = new Context();
            for (int i = 0; i < 4; i++)
                Declare();
            statementsLeft = 18;
            while (statementsLeft > 0)
                Statement();
            Line($"{Call(methods[^1], 1)};");
            Observe(scope);
        });
    }

    void WriteStatics()
    {
        foreach (Variable field in statics)
            Line($"static {field.Shape} {field.Name};");
        Braces("public static void Reset()", () =>
        {
            foreach (Variable field in statics)
                Line($"{field.Name} = {Construct(field.Shape, Constant)};");
        });
        Braces("public static void Observe()", () => Observe(statics));
    }
}
