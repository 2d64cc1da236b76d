// What recent versions of C# lower to. Ends with an unhandled exception.
#pragma warning disable CS8509 // A switch with no matching arm is under test.
abstract record Shape(string Name);
record Circle(double Radius) : Shape("circle");
sealed record Box(int Width, int Height) : Shape("box") { public List<int> Marks { get; init; } }

readonly record struct Money(long Cents)
{
    public static Money operator +(Money a, Money b) => new(a.Cents + b.Cents);
    public static Money operator checked +(Money a, Money b) => new(checked(a.Cents + b.Cents));
    public static implicit operator Money(int whole) => new(whole * 100L);
}

class Gauge(int limit)
{
    public int Level { get; set => field = Math.Min(value, limit); } = 1;
    public void operator +=(int amount) => Level += amount;
}

[CollectionBuilder(typeof(Trail), nameof(Create))]
class Trail(string text) : IEnumerable<char>
{
    public static Trail Create(ReadOnlySpan<char> steps) => new(new string(steps));
    public IEnumerator<char> GetEnumerator() => text.GetEnumerator();
    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

[InterpolatedStringHandler]
ref struct Quoting
{
    public readonly StringBuilder Text = new();

    public Quoting(int literalLength, int holes, bool enabled, out bool proceed) => proceed = enabled;
    public void AppendLiteral(string text) => Text.Append(text);
    public void AppendFormatted<T>(T value, string format = "") => Text.Append($"<{value}{format}>");
}

static class Extensions
{
    extension<T>(IReadOnlyList<T> list)
    {
        public T Middle => list[list.Count / 2];
    }

    public static IEnumerator<int> GetEnumerator(this Range range) =>
        Enumerable.Range(range.Start.Value, range.End.Value).GetEnumerator();
}

static class Program
{
    static void Main(string[] args)
    {
        RunSections(args, Records, Patterns, Collections, Interpolation, Members, Closures, Iterators);
        throw new InvalidOperationException("nothing catches this");
    }

    static void Records()
    {
        Box box = new(2, 3), wider = box with { Width = 5 };
        var (width, height) = wider;
        Show((wider, width * height, box == wider with { Width = 2 }, box.Equals((Shape)new Circle(1)),
            box with { Marks = [] }));
        Show((box.GetHashCode() == new Box(2, 3).GetHashCode(), (Money)3 + 4, new Money(long.MaxValue) + 1,
            (1, "a") == (1L, "a")));
        Try(() => checked(new Money(long.MaxValue) + 1));
    }

    static void Patterns()
    {
        static string Classify(object value) => value switch
        {
            null => "null",
            int and (< 0 or > 99) => "far",
            Box(var w, var h) when w == h => "square",
            Shape { Name.Length: > 3 } shape => shape.Name,
            int[] and [1, .. var middle, _] => Describe(middle),
            "north" or "south" or "east" or "west" or "up" or "down" or "in" or "out" => "direction",
            (string s, > 1.0) => s,
            double.NaN or 1.5m or 'c' or DayOfWeek.Monday => "constant",
        };

        object[] values = [null, -1, 5, new Box(1, 1), new Circle(2), new[] { 1, 2, 3, 4 }, "down", "dawn",
            ("pair", 2.0), double.NaN, 1.50m];
        Show(values.Select(value => Outcome(() => Classify(value))));
    }

    static string Join<T>(params ReadOnlySpan<T> items) => Describe(items.ToArray());

    static void Collections()
    {
        ReadOnlySpan<long> constants = [1, -2, 3];
        IReadOnlyList<long> spread = [0, .. constants, .. new List<long> { 9 }];
        Trail trail = ['n', .. "ew"];
        Show((spread, spread.Middle, trail, Join<int>(), Join("a", "b"), Join(new Money(1), 2),
            constants[^2..].ToArray(), "é\n"u8.ToArray()));
        Try(() => ((IList<long>)spread)[0] = 1);
        Try(() => "abc"[^1..1]);
    }

    static string Quote(bool enabled, [InterpolatedStringHandlerArgument("enabled")] Quoting text) =>
        text.Text.ToString();

    static void Interpolation()
    {
        int calls = 0;
        FormattableString deferred = $"{1.5,6:F2} and {null}";
        Show((Quote(true, $"a {++calls:x} b"), Quote(false, $"{++calls}"), calls, deferred.Format, deferred, $$"""{"n": {{calls}}}"""));
    }

    static void Members()
    {
        Gauge gauge = new(10), none = null;
        gauge += 50;
        none?.Level = 1 / gauge.Level;
        none ??= new(3) { Level = 2 };
        Show((gauge.Level, none.Level));
    }

    static void Closures()
    {
        var actions = new List<Func<int>>();
        for (int shared = 0; shared < 2; shared++)
        {
            foreach (int own in 1..2)
                actions.Add(() => shared++ * 10 + own);
        }
        var scale = (ref int value, int by = 3) => value *= by;
        int number = 2;
        Show((actions.Select(action => action()), scale(ref number), number));
    }

    static void Iterators()
    {
        static IEnumerable<int> Walk(int depth)
        {
            try
            {
                yield return depth;
                foreach (int inner in depth < 2 ? Walk(depth + 1) : throw new FormatException("too deep"))
                    yield return inner;
            }
            finally
            {
                Show($"leaving {depth}");
            }
        }

        Show(Walk(0).Take(2));
        Try(() => Walk(0).ToList());
    }
}
