// Safe C# that compiles to pointers, localloc and Unsafe. The verifier must accept all of it.
using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Numerics;
using System.Runtime.InteropServices;

RunSections(args, Sections.StackAllocation, Sections.Collections, Sections.InlineArrays, Sections.ConstantData,
    Sections.Refs, Sections.RefStructs, Sections.Handlers, Sections.Types);

enum Suit : byte { Clubs, Hearts }

record struct Point(int X, short Y);

record Named(string Name, Point Where)
{
    public required int Rank { get; init; }
}

sealed class Counter(int step)
{
    public int Next() => field += step;
    int field;
}

readonly struct Scaled(double factor)
{
    public double Offset { get; init; }
    public double Of(double value) => value * factor + Offset;
}

[InlineArray(4)]
struct Four<T>
{
    T first;
}

struct Inventory
{
    public Four<string> Names;
    public Four<Four<int>> Grid;
    int gold;

    [UnscopedRef] public ref int Gold => ref gold;
    [UnscopedRef] public Span<string> AllNames() => Names;
    [UnscopedRef] public readonly ref readonly int Peek() => ref gold;
}

interface ICursor
{
    bool Advance();
    int Current { get; }
}

ref struct Cursor(ReadOnlySpan<int> items) : ICursor, IDisposable
{
    ReadOnlySpan<int> rest = items;

    public int Current { get; private set; }
    public void Dispose() => Show("disposed");

    public bool Advance()
    {
        if (rest is not [var head, .. var tail])
            return false;
        Current = head;
        rest = tail;
        return true;
    }
}

ref struct Pair<T>(ref T first, ref readonly T second)
{
    public ref T First = ref first;
    public readonly ref readonly T Second = ref second;

    public void Retarget([UnscopedRef] ref T other) => First = ref other;
}

ref struct Writer(Span<char> buffer)
{
    readonly Span<char> buffer = buffer;
    int length;

    public readonly ReadOnlySpan<char> Written => buffer[..length];

    public void Add(scoped ReadOnlySpan<char> text)
    {
        text.CopyTo(buffer[length..]);
        length += text.Length;
    }
}

[InterpolatedStringHandler]
ref struct Upper
{
    Writer writer;

    public Upper(int literalLength, int formattedCount, Span<char> buffer, out bool isWanted)
    {
        writer = new(buffer);
        isWanted = buffer.Length > literalLength;
    }

    public void AppendLiteral(string text) => writer.Add(text.ToUpperInvariant());
    public readonly override string ToString() => writer.Written.ToString();

    public void AppendFormatted<T>(T value) where T : ISpanFormattable
    {
        Span<char> digits = stackalloc char[16];
        value.TryFormat(digits, out int count, default, null);
        writer.Add(digits[..count]);
    }
}

[CollectionBuilder(typeof(Bag), nameof(Bag.Create))]
sealed class Bag<T>(T[] items) : IEnumerable<T>
{
    public IEnumerator<T> GetEnumerator() => ((IEnumerable<T>)items).GetEnumerator();
    IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
}

static class Bag
{
    public static Bag<T> Create<T>(ReadOnlySpan<T> items) => new([.. items]);
}

interface IUnit<T> where T : IUnit<T>
{
    static abstract T One { get; }
    static virtual string Name => typeof(T).Name;
    static abstract T operator +(T a, T b);
}

record struct Metres(int Value) : IUnit<Metres>
{
    public static Metres One => new(1);
    public static Metres operator +(Metres a, Metres b) => new(a.Value + b.Value);
}

[StructLayout(LayoutKind.Explicit)]
struct Bits
{
    [FieldOffset(0)] public float Real;
    [FieldOffset(0)] public uint Whole;
    [FieldOffset(0)] public Vector2 Both;
    [FieldOffset(0)] public System.Runtime.Intrinsics.Vector128<float> Lanes;
}

static class Sections
{
    static int size = 3;

    static string Text<T>(scoped ReadOnlySpan<T> items) => Describe(items.ToArray());
    static string Text<T>(scoped Span<T> items) => Describe(items.ToArray());
    static int Size() => size;

    static string Filled<T>(int count, T value) where T : unmanaged
    {
        Span<T> some = stackalloc T[count], two = stackalloc T[2], listed = stackalloc T[] { value, default, value };
        Span<T> counted = stackalloc T[count + 1];
        some.Fill(value);
        return Text(some) + Text(two) + Text(listed) + counted.Length;
    }

    static int Lengths(byte tiny, short small, uint unsigned, char letter, in int byRef, int[] array)
    {
        Span<int> a = stackalloc int[tiny], b = stackalloc int[small], c = stackalloc int[(int)unsigned];
        Span<long> d = stackalloc long[letter], e = stackalloc long[byRef], f = stackalloc long[array[0]];
        Span<byte> g = stackalloc byte[array.Length], h = stackalloc byte[tiny], i = stackalloc byte[checked(small * 2)];
        return a.Length + b.Length + c.Length + d.Length + e.Length + f.Length + g.Length + h.Length + i.Length;
    }

    public static void StackAllocation()
    {
        int count = Size();
        Show(Text(stackalloc int[4]) + Text(stackalloc byte[count]) + Text(stackalloc char[Size() * 2]).Length);
        Show(Text(stackalloc int[0]) + Text(stackalloc long[size]) + Text(stackalloc nint[count > 2 ? count : 1]));
        Show(Text(stackalloc[] { 1, 2, 3, 4 }) + Text(stackalloc byte[] { 1, 2, 3 }) + Text(stackalloc byte[] { 7, 7, 7 }));
        Show(Text(stackalloc[] { 1, count, 3, 4, 5 }) + Text(stackalloc[] { 1.5, count }) + Text(stackalloc[] { 'a', 'b', 'c' }));
        Show(Text(stackalloc byte[] { 1, 2, 3, (byte)count, 5 }) + Text(stackalloc long[] { 0, 0, 0 }) + Text(stackalloc[] { true, false }));
        Show(Text(stackalloc[] { Suit.Hearts, Suit.Clubs, Suit.Hearts }) + Text(stackalloc[] { DayOfWeek.Monday, DayOfWeek.Friday, DayOfWeek.Sunday }));
        Show(Text(stackalloc[] { 1.5m, count, 0m, decimal.MaxValue }) + Text(stackalloc decimal[count]));
        Show(Text(stackalloc Point[] { new(1, 2), default, new() { X = count } }) + Text(stackalloc Point[count]));
        Show(Text(stackalloc[] { new DateTime(2000, 1, 2), default }) + Text(stackalloc[] { Vector3.One, new Vector3(count) }));
        Show(Text(stackalloc[] { (1, 2.5), (count, 0) }) + Text(stackalloc int?[] { 1, null, count }) + Text(stackalloc Guid[1]));
        Show(Text(stackalloc[] { count > 1 ? 1 : 2, count switch { 3 => 30, _ => 0 }, Size() }));
        Show(Filled(2, 7) + Filled(1, 2.5m) + Filled(0, new Point(1, 1)));
        Show(Lengths(1, 2, 3, '\x4', 5, [6]));

        Span<char> either = count <= 128 ? stackalloc char[128] : new char[count];
        char[] rented = null;
        Span<char> other = count > 128 ? (rented = ArrayPool<char>.Shared.Rent(count)) : stackalloc char[count];
        Show((either.Length, other.Length, rented));
        foreach (int value in (ReadOnlySpan<int>)stackalloc[] { count, 2 })
            Show(value);
        Func<int> captured = () => count;
        Show(Text(stackalloc short[count]) + captured());
        Try(() => (stackalloc int[2])[size]);
    }

    static int Sum(params ReadOnlySpan<int> values) => values.IsEmpty ? 0 : values[0] + Sum(values[1..]);
    static string Joined<T>(params Span<T> values) => Text(values);
    static int Count(params IEnumerable<string> values) => values.Count();

    public static void Collections()
    {
        int[] array = [1, size, 3];
        Span<int> span = [size, 2, .. array];
        ReadOnlySpan<string> names = ["a", size.ToString()];
        ReadOnlySpan<long> constants = [1, 2, 3];
        List<int> list = [0, .. span, .. array, 9];
        IReadOnlyList<object> objects = [1, "b", .. list];
        HashSet<int> set = [.. list];
        System.Collections.Immutable.ImmutableArray<int> fixedList = [size, .. array];
        Bag<string> bag = ["x", .. names];
        Span<Point> one = [new(size, 1)];
        Show((Text(span), Text(names), Text(constants), list, objects, set, fixedList, bag, Text(one)));
        Show((Sum(), Sum(size), Sum(1, 2, 3), Sum(size, size, 1), Joined("a", "b"), Joined(1.5, size), Count("a", "b")));
        Show(string.Join(" ", size, "b", 2.5, 'c') + string.Concat("a", "b", "c", "d", names[1]) + string.Format("{0}{1}{2}{3}", 1, 2, 3, 4));
        for (int i = 0; i < 2; i++)
            Show(Sum(i, i + 1));
    }

    static int Total(in Four<int> four)
    {
        int total = four[0] + four[^1];
        foreach (ref readonly int value in four)
            total += value;
        return total;
    }

    public static void InlineArrays()
    {
        var holder = new Inventory[1];
        ref Inventory inventory = ref holder[0];
        inventory.Names[0] = "first";
        inventory.Names[size] = "last";
        inventory.Grid[1][2] = 5;
        foreach (ref int value in inventory.Grid[size])
            value = 2;
        Show((Text(inventory.AllNames()), Text(inventory.Grid[1][1..]), Total(inventory.Grid[3]), Total(default)));
        var library = new InlineArray3<string>();
        library[2] = "c";
        Show(Text<string>(library));
        Try(() => holder[0].Names[size + 1]);
    }

    static ReadOnlySpan<byte> Greeting => "héllo"u8;
    static ReadOnlySpan<double> Weights => [0.5, 1.5];
    static ReadOnlySpan<sbyte> Signs => new sbyte[] { -1, 1 };
    static ReadOnlySpan<bool> Switches => [true, false, true];

    public static void ConstantData()
    {
        Show((Text(Greeting), Text(""u8), Text("a"u8 + "b"u8), Text(Weights), Text(Signs), Text(Switches)));
        Show((new[,] { { 1, 2 }, { 3, 4 } }, new[] { Suit.Hearts, Suit.Clubs, Suit.Hearts }));
        Show("two".AsSpan() switch { "one" => 1, "two" => 2, _ => 0 });
    }

    static ref int Larger(ref int a, ref int b) => ref a > b ? ref a : ref b;
    static ref readonly T Same<T>(ref readonly T value) => ref value;
    static ref int Second(scoped ref int ignored, ref int kept) => ref kept;

    static ref int Assigned([UnscopedRef] out int value)
    {
        value = 4;
        return ref value;
    }

    static ref int PassedOn(ref int outer)
    {
        int local = 0;
        return ref Second(ref local, ref outer);
    }

    delegate ref readonly int Chooser(in int a, scoped in int b);

    public static void Refs()
    {
        int a = 1, b = 2;
        Larger(ref a, ref b) += 10;
        Assigned(out int c)++;
        PassedOn(ref a)--;
        scoped ref int moving = ref a;
        for (int i = 0; i < 2; i++, moving = ref b)
            moving++;
        var inventory = new Inventory { Gold = 3 };
        inventory.Gold *= 2;
        Chooser choose = (in int first, scoped in int _) => ref first;
        var counts = new Dictionary<string, int>();
        CollectionsMarshal.GetValueRefOrAddDefault(counts, "a", out _)++;
        Show((a, b, c, inventory.Peek(), Same(in a), Same(in string.Empty), choose(5, b), counts["a"]));
        Show(Unsafe.IsNullRef(ref CollectionsMarshal.GetValueRefOrNullRef(counts, "b")));
    }

    static int Drain<T>(T cursor) where T : ICursor, IDisposable, allows ref struct
    {
        using (cursor)
        {
            int total = 0;
            while (cursor.Advance())
                total += cursor.Current;
            return total;
        }
    }

    static TResult Apply<T, TResult>(scoped T value, Func<T, TResult> function) where T : allows ref struct => function(value);

    static void Split(ReadOnlySpan<char> text, out ReadOnlySpan<char> head, ref ReadOnlySpan<char> tail)
    {
        head = text[..1];
        tail = text[1..];
    }

    static ReadOnlySpan<char> Trimmed(ReadOnlySpan<char> text)
    {
        Span<char> scratch = stackalloc char[text.Length];
        text.ToUpperInvariant(scratch);
        return text[..scratch.IndexOf('B')];
    }

    static IEnumerable<int> Iterate()
    {
        for (int i = 0; i < 2; i++)
        {
            Span<int> pair = [i, i];
            yield return pair[0] + pair[1];
        }
    }

    public static void RefStructs()
    {
        int a = 1, b = 2, c = 3;
        var pair = new Pair<int>(ref a, in b);
        pair.First += pair.Second;
        pair.Retarget(ref c);
        pair.First = 9;
        Show((a, c, Drain(new Cursor(stackalloc[] { a, b })), Apply<Span<int>, int>([1, 2], span => span.Length)));

        scoped ReadOnlySpan<char> tail = default;
        Split(stackalloc[] { 'x', 'y' }, out var head, ref tail);
        var writer = new Writer(stackalloc char[8]);
        writer.Add(tail);
        writer.Add(head);
        Show((writer.Written.ToString(), Trimmed("abc").ToString(), Iterate()));
        foreach (Range part in "a,b".AsSpan().Split(','))
            Show(part);
        Show(new Dictionary<string, int> { ["yx"] = 1 }.GetAlternateLookup<ReadOnlySpan<char>>()[writer.Written]);
    }

    static string Shout(Span<char> buffer, [InterpolatedStringHandlerArgument(nameof(buffer))] ref Upper text) => text.ToString();

    public static void Handlers()
    {
        Show(Shout(stackalloc char[32], $"size {size} and {1.5}") + Shout([], $"never {Size()}"));
        Span<char> buffer = stackalloc char[16];
        Show((buffer.TryWrite($"{size,3}|{buffer.Length:X}", out int length), $"{buffer[..length]}!"));
        Show(string.Create(null, stackalloc char[8], $"{size:D4}{"ab".AsSpan()}"));
        Show(new StringBuilder().Append($"{size}{Suit.Hearts}"));
    }

    static string Twice<T>() where T : IUnit<T> => $"{T.One + T.One} {T.Name} {((Func<string>)(() => T.Name))()}";
    static T Mean<T>(params T[] values) where T : INumber<T> => values.Aggregate(T.Zero, T.MaxNumber) / T.CreateChecked(2);

    public static void Types()
    {
        var named = new Named("a", new(1, 2)) { Rank = 1 };
        var (name, (x, _)) = named with { Where = named.Where with { X = 5 } };
        var counter = new Counter(2);
        Show((named, name, x, named == named with { }, counter.Next() + counter.Next(), new Scaled(2) { Offset = 1 }.Of(3)));
        Show((Twice<Metres>(), Mean(1, 8), Mean(1.5m), new Bits { Real = 1 }.Whole));
    }
}
