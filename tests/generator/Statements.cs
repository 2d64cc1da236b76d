// Statements and control flow.
using System;
using System.Collections.Generic;
using System.Linq;

sealed partial class ProgramWriter
{
    /// <summary>What surrounds the statement being written, and so where it may jump to.</summary>
    readonly record struct Context(
        Shape Result = null, int Loops = 0, int Depth = 0, bool Guarded = false, bool CanContinue = false,
        string Label = null);

    Context context;
    int statementsLeft;

    void Statement()
    {
        statementsLeft--;
        if (context.Depth >= 4 || statementsLeft <= 0 || Chance(55))
        {
            SimpleStatement();
            return;
        }

        switch (random.Next(10))
        {
            case < 4 when context.Loops < 2:
                Loop();
                break;
            case 4 or 5 or 6:
                Try();
                break;
            case 7:
                Switch();
                break;
            case 8:
                string label = NewName("after");
                Block($"if ({Condition(0)})", context with { Label = label });
                Line($"{label}: ;");
                break;
            default:
                Block($"if ({Condition(1)})", context);
                if (Chance(50))
                    Block("else", context);
                break;
        }
    }

    void Block(string head, Context inner, Action first = null, string last = null) => Braces(head, () =>
    {
        Context outer = context;
        context = inner with { Depth = outer.Depth + 1 };
        first?.Invoke();
        int declared = scope.Count;
        for (int i = statementsLeft > 0 ? random.Next(1, 4) : 1; i > 0; i--)
            Statement();
        if (Chance(45))
            Jump();
        Observe(scope.Skip(declared));
        if (last != null)
            Line(last);
        context = outer;
    });

    void SimpleStatement()
    {
        Shape shape = AnyShape();
        switch (random.Next(14))
        {
            case 0 or 1:
                Declare();
                break;
            case 2 or 3 or 4:
                Number number = Pick(numbers);
                string sign = number.Floating ? OneOf("+", "-", "*") : OneOf("+", "-", "*", "^", "|");
                Line($"{Place(number, 1)} {sign}= {Value(number, 2)};");
                break;
            case 5:
                Line(Chance(50)
                    ? $"Swap(ref {Place(shape, 1)}, ref {Place(shape, 1)});"
                    : $"Store(ref {Place(shape, 1)}, {Value(shape, 1)});");
                break;
            case 6 when methods.Count > 0:
                Line($"{Call(Pick(methods), 1)};");
                break;
            case 7 or 8:
                Number observed = Pick(numbers);
                Line(Mix(Computed(observed, 2), observed));
                break;
            case 9:
                // A load, a store that may alias it, and the load again.
                Number aliased = Pick(numbers);
                string place = Place(aliased, 0);
                Line($"{Mix(place, aliased)} {Place(aliased, 1)} = {Value(aliased, 1)}; {Mix(place, aliased)}");
                break;
            case 10 when context.Guarded && scope.Find(IsNullable) is { } victim:
                string saved = NewName("saved");
                Line($"var {saved} = {victim.Name}; if ({Condition(0)}) {victim.Name} = null;");
                Block("try", context);
                Line($"finally {{ {victim.Name} = {saved}; }}");
                break;
            default:
                Line($"{Place(shape, 1)} = {Value(shape, 2)};");
                break;
        }
    }

    static bool IsNullable(Variable v) =>
        !v.IsRef && v.Shape is Composite { IsClass: true } or Sequence { IsSpan: false };

    void Declare()
    {
        string name = NewName("v");
        Shape shape = AnyShape();
        switch (random.Next(10))
        {
            case 0 or 1:
                string target = Chance(60)
                    ? Place(shape, 1)
                    : $"Either({Condition(0)}, ref {Place(shape, 0)}, ref {Place(shape, 0)})";
                Line($"ref {shape} {name} = ref {target};");
                scope.Add(new Variable(name, shape, IsRef: true));
                return;
            case 2:
                Sequence array = Pick(arrays);
                shape = new Sequence(array.Element, isSpan: true);
                Line(array.Element is Number && context.Depth == 0 && Chance(40)
                    ? $"{shape} {name} = stackalloc {array.Element}[4];"
                    : $"{shape} {name} = {Place(array, 0)}.AsSpan({(Risk() ? "1" : "")});");
                break;
            case 3 when context.Depth < 2:
                List<Variable> outer = scope;
                scope = [.. outer.Where(v => v.CanBeCaptured), new Variable(name + "x", Number.Int)];
                string body = Computed(Number.Int, 2);
                scope = outer;
                Line(Chance(50) ? $"Func<int, int> {name} = {name}x => {body};"
                    : $"int {name}(int {name}x) => {body};");
                Line($"{Place(Number.Int, 0)} += {name}({Value(Number.Int, 0)});");
                return;
            default:
                Line($"{shape} {name} = {(shape is Number ? Value(shape, 2) : Construct(shape, p => Value(p, 0)))};");
                break;
        }
        scope.Add(new Variable(name, shape));
    }

    void Loop()
    {
        string i = NewName("i");
        // Some outer loops are long enough to be replaced while they run. Some loops never turn.
        string turns = context.Loops == 0 && Chance(35) ? "24"
            : Chance(50) ? $"{random.Next(1, 6)}" : $"({Computed(Number.Int, 0)} & 3)";
        Context inner = context with { Loops = context.Loops + 1, CanContinue = true };
        void AddCounter() => scope.Add(new Variable(i, Number.Int, IsCounter: true));

        switch (random.Next(8))
        {
            case 0 or 1 when scope.FindLast(v => v.Shape is Sequence { Element: Number }) is { } sequence:
                Block($"for (int {i} = 0; {i} < {sequence.Name}.Length; {i}++)", inner, () =>
                {
                    AddCounter();
                    if (Chance(40))
                        SimpleStatement();
                    Line($"{sequence.Name}[{i}] += {Value(((Sequence)sequence.Shape).Element, 1)};");
                });
                break;
            case 2:
                Block($"for (int {i} = {turns}; {i} >= 0; {i} -= {random.Next(1, 3)})", inner, AddCounter);
                break;
            case 3:
                Line($"int {i} = 0;");
                Block("do", inner, AddCounter);
                Line($"while (++{i} < {turns});");
                break;
            case 4:
                // A loop with two entries.
                Line($"int {i} = 0; if ({Condition(0)}) goto {i}middle;");
                Block($"{i}top:", context with { Loops = inner.Loops }, AddCounter);
                Block($"{i}middle:", context with { Loops = inner.Loops }, AddCounter);
                Line($"if (++{i} < {turns}) goto {i}top;");
                break;
            default:
                Block($"for (int {i} = 0; {i} < {turns}; {i}++)", inner, AddCounter);
                break;
        }
    }

    void Switch() => Braces($"switch ({Computed(Number.Int, 1)} {OneOf("& 3", "% 5")})", () =>
    {
        int first = random.Next(-1, 2);
        Block($"case {first}: case {first + 3}:", context, last: OneOf("break;", "goto default;"));
        Block($"case {first + 1}:", context, last: OneOf("break;", $"goto case {first};"));
        Line($"case {first + 2}: break;");
        Block("default:", context, last: "break;");
    });

    void Try()
    {
        bool catches = Chance(85);
        Block("try", context with { Guarded = context.Guarded || catches });
        if (catches && Chance(45))
        {
            string type = OneOf("Fault", "ArithmeticException", "IndexOutOfRangeException", "SystemException");
            Context outer = context;
            context = context with { Guarded = true };
            string filter = Chance(60) ? $" when (Note({Condition(1)}))" : "";
            context = outer;
            Block($"catch ({type}){filter}", context, last: context.Guarded && Chance(30) ? "throw;" : null);
        }
        if (catches)
        {
            string e = NewName("e");
            Line($"catch (Exception {e}) {{ Mix({e}); }}");
        }
        if (!catches || Chance(30))
            Block("finally", context with { Result = null, CanContinue = false, Label = null });
    }

    void Jump()
    {
        var jumps = new List<string>();
        if (context.CanContinue)
            jumps.AddRange(["break", "continue"]);
        if (context.Label != null)
            jumps.AddRange([$"goto {context.Label}", $"goto {context.Label}"]);
        if (context.Result != null)
            jumps.Add($"return {Value(context.Result, 1)}");
        if (context.Guarded)
            jumps.Add($"throw new Fault({Value(Number.Int, 0)})");
        if (jumps.Count > 0)
            Line($"if ({Condition(0)}) {Pick(jumps)};");
    }

    static string Mix(string value, Number type) => type.Floating ? $"Mix(Bits({value}));" : $"Mix((long){value});";

    void Observe(IEnumerable<Variable> variables)
    {
        foreach (Variable variable in variables)
            Line(string.Join(" ", Leaves(variable.Name, variable.Shape).Take(5)));
    }

    IEnumerable<string> Leaves(string path, Shape shape) => shape switch
    {
        Composite c => c.Fields.SelectMany((field, i) => Leaves($"{path}.F{i}", field)),
        Sequence s => Leaves($"{path}[0]", s.Element).Take(3).Concat(Leaves($"{path}[{random.Next(1, 3)}]", s.Element)),
        _ => [Mix(path, (Number)shape)],
    };
}
