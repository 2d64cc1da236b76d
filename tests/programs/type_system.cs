// Dispatch, layout, initialisation, delegates, pointers and exception handling.
// Runs as trusted, as it uses pointers and [UnsafeAccessor].
using System.Runtime.InteropServices;

class Animal
{
    int secret = 7;
    static string motto = "grr";

    public Animal() { }
    Animal(int secret) => this.secret = secret;

    public virtual Animal Clone() => new();
    public virtual string Pair<T>(T value) => $"Animal<{typeof(T)}> {value}";
    string Whisper(int times) => motto + secret * times;
}

class Cat : Animal
{
    public override Cat Clone() => new();
    public override string Pair<T>(T value) => "Cat " + base.Pair(new[] { value });
}

class Kitten : Cat { public override Kitten Clone() => new(); }
class Hider : Cat { public new virtual string Pair<T>(T value) => "hidden"; }

interface ISource<out T> { T Get(); string Tag<U>() => $"{typeof(T)}/{typeof(U)}"; }
class TwoSources : ISource<Cat>, ISource<string>
{
    Cat ISource<Cat>.Get() => new();
    string ISource<string>.Get() => "text";
}

interface INamed { string Name => "default"; static virtual int Rank => 1; static abstract string Kind<T>(); }
interface IRenamed : INamed { string INamed.Name => "renamed"; static int INamed.Rank => 2; }
struct Plain : INamed { public static string Kind<T>() => "plain " + typeof(T).Name; }
class Fancy<U> : IRenamed { static string INamed.Kind<T>() => $"fancy {typeof(U).Name} {typeof(T).Name}"; }

struct Counter : IDisposable
{
    public int Count;
    public int Next() => ++Count;
    public void Dispose() => Count = -1;
}

ref struct Cursor(ref int target) : IDisposable
{
    public ref int Target = ref target;
    public void Dispose() => Target *= 2;
}

[InlineArray(3)] struct Three<T> { T first; }
[StructLayout(LayoutKind.Sequential, Pack = 1)] struct Packed { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Size = 21)] struct Padded { public int A; }
unsafe struct Buffered { public fixed short Items[5]; public byte Last; }

[StructLayout(LayoutKind.Explicit)]
struct Overlay
{
    [FieldOffset(0)] public float Real;
    [FieldOffset(0)] public uint Bits;
    [FieldOffset(3)] public byte Top;
    [FieldOffset(8)] public string Text;
    [FieldOffset(8)] public object Thing;
}

class Broken { public static int Value = int.Parse("x"); static Broken() { } }
class Egg { public static int Value = Hen.Value + 1; static Egg() => Show("egg"); }
class Hen { public static int Value = Egg.Value + 10; static Hen() => Show("hen"); }
class PerType<T> { public static int Count; static PerType() => Show(typeof(T)); }
class Parent { static Parent() => Show("parent"); }
class Child : Parent { static Child() => Show("child"); }
enum Tiny : byte { One = 1 }
delegate int OnCounter(ref Counter counter);

static unsafe class Program
{
    static string started = "no";

    [ModuleInitializer]
    internal static void Start() => started = "before Main";

    static int Main(string[] args)
    {
        RunSections(args, Dispatch, Casts, Nullables, RefStructs, Layout, Arrays, Initialisation, Delegates, Pointers,
            Accessors, TypedReferences, Handlers);
        return 42;
    }

    static string Statics<T>() where T : INamed => $"{T.Rank} {T.Kind<T>()}";
    static string Nest<T>(int depth) => depth == 0 ? typeof(T).ToString() : Nest<KeyValuePair<T, int>>(depth - 1);

    static void Dispatch()
    {
        foreach (Animal animal in new[] { new Animal(), new Cat(), new Kitten(), new Hider() })
            Show((animal.Clone(), animal.Pair(1), animal.Pair("s"), animal.Pair<long?>(null)));
        var two = new TwoSources();
        Show((((ISource<Animal>)two).Get(), ((ISource<object>)(object)two).Get(), ((ISource<Animal>)two).Tag<int>()));
        Show((Statics<Plain>(), Statics<Fancy<int>>(), ((INamed)new Plain()).Name, ((INamed)new Fancy<Cat>()).Name));
        Show(Nest<byte>(3));
    }

    static void Casts()
    {
        object[] values =
        [
            new int[1], new uint[1], new Tiny[1], new Cat[1], new int[1][], new int[1, 1], new List<Cat>(),
            (Action<Animal>)(_ => { }), Tiny.One, 1, "s",
        ];
        foreach (object v in values)
        {
            Show((v.GetType(), v is int[], v is sbyte[], v is IList<uint>, v is Animal[], v is IReadOnlyList<object>,
                v is Array[], v is uint[][], v is Action<Cat>, v is Enum, v is int?, v is IComparable<int>));
            Show((Outcome(() => (byte)v), Outcome(() => (Tiny?)v), Outcome(() => ((IEnumerable<Animal>)v).Count())));
        }
        Animal[] cats = new Cat[1];
        Try(() => cats[0] = new Animal());
        Try(() => { ref Animal first = ref cats[0]; });
        Try(() => ((IList<Animal>)cats).Add(null));
        Try(() => new Span<Animal>(cats).Length);
    }

    static void Nullables()
    {
        int? none = null, five = 5;
        Show((none + five, none < five, none == null, five.GetType(), none.ToString(), none.GetHashCode(),
            five.Equals(5)));
        Try(() => none.Value);
        Try(() => none.GetType());
        Try(() => (long?)(object)five);
        Show((((Packed?)(object)new Packed { B = 9 })?.B, Nullable.Compare(none, five), (bool?)null & false));
    }

    static void Finish<T>(T value) where T : IDisposable, allows ref struct => value.Dispose();

    static void RefStructs()
    {
        int[] numbers = [1, 2];
        using (var cursor = new Cursor(ref numbers[0]))
        {
            GC.Collect();
            cursor.Target += 10;
        }
        Finish(new Cursor(ref numbers[1]));
        Show(numbers);
        Try(() => default(Cursor).Target);
        var names = new Three<string>[2];
        for (int i = 0; i < 3; i++)
            names[1][i] = new string('x', i + 1);
        GC.Collect();
        Show(((ReadOnlySpan<string>)names[1])[1..].ToArray());
        Try(() => names[1][numbers[1]]);
        Try(() => names[0].Equals(names[1]));
    }

    static void Layout()
    {
        Show((sizeof(Packed), sizeof(Padded), sizeof(Buffered), sizeof(Plain), Unsafe.SizeOf<Overlay>()));
        Show((sizeof(Three<Packed>), Unsafe.SizeOf<(byte, long, byte)>(), Unsafe.SizeOf<Int128?>(), sizeof(decimal?)));
        var overlay = new Overlay { Real = -1.5f, Text = "shared" };
        Show((overlay.Bits, overlay.Top, overlay.Thing, overlay.Equals(overlay with { Top = 0 })));
        Show(MemoryMarshal.AsBytes([new Packed { A = 1, B = -2, C = 3 }]).ToArray());
    }

    static void Arrays()
    {
        var grid = (string[,])Array.CreateInstance(typeof(string), [2, 3], [-1, 10]);
        grid[-1, 12] = "corner";
        Show((grid, grid.GetLowerBound(0), grid.GetUpperBound(1), ((string[,])grid.Clone())[-1, 12]));
        Try(() => grid[0, 0]);
        Try(() => ((object[,])grid)[0, 10] = 5);
        Array line = Array.CreateInstance(typeof(long), [2], [5]);
        line.SetValue((byte)3, 6);
        Show((line.GetType(), line, line is long[], Array.IndexOf(line, 3L)));
        Try(() => line.SetValue(1.5, 5));
        var cube = new Counter[2, 2, 2];
        cube[1, 0, 1].Next();
        Show(cube.Cast<Counter>().Select(c => c.Count));
        int negative = -1;
        Try(() => new int[negative]);
        Try(() => new int[2, negative]);
        var wide = new double[2];
        Array.Copy(new[] { 1, 2 }, wide, 2);
        Show(wide);
        Try(() => Array.Copy(wide, new int[2], 2));
        Try(() => Array.Copy(new object[] { 1, "s" }, new int[2], 2));
    }

    static void Initialisation()
    {
        Show((started, Egg.Value, Hen.Value, new Child()));
        Show((++PerType<int>.Count, ++PerType<string>.Count, ++PerType<object>.Count, ++PerType<int>.Count));
        Try(() => Broken.Value);
        Try(() => new Broken());
        Try(() => RuntimeHelpers.RunClassConstructor(typeof(Broken).TypeHandle));
    }

    static string Shout(this string text) => text?.ToUpperInvariant() ?? "nothing";

    static void Delegates()
    {
        Func<string> extension = "abc".Shout, overNull = ((string)null).Shout, viaInterface =
            ((ISource<Cat>)new TwoSources()).Tag<byte>;
        Func<int> boxed = new Counter().Next;
        Func<int, string> generic = ((Animal)new Kitten()).Pair;
        Show((extension(), overNull(), viaInterface(), boxed(), boxed(), generic(4), generic.Method, extension.Target));
        var counter = new Counter();
        Show((typeof(Counter).GetMethod("Next").CreateDelegate<OnCounter>()(ref counter), counter.Count));
        Show(typeof(Animal).GetMethod("Clone").CreateDelegate<Func<Animal, Animal>>()(new Kitten()));
        Func<string> all = extension + overNull + extension;
        Show((all(), (all - extension)(), all.GetInvocationList().Length, all == extension + overNull + extension));
        Show((new Func<object>(all)(), generic.DynamicInvoke(8)));
        Try(() => (Func<object>)extension + (() => 1));
        Try(() => new Func<Animal>(((Animal)null).Clone));
        Try(() => generic.BeginInvoke(1, null, null));
    }

    static T Identity<T>(T value) => value;

    static void Pointers()
    {
        delegate*<Packed, Packed> copy = &Identity<Packed>;
        delegate*<double, double> root = &Math.Sqrt;
        Show((copy(new Packed { C = 6 }).C, root(2), typeof(delegate*<ref int, void>)));
        var buffered = new Buffered[2];
        fixed (Buffered* first = buffered)
        fixed (char* text = "pinned")
        {
            GC.Collect();
            first[1].Items[4] = (short)text[2];
            Show((buffered[1].Items[4], &first[1].Last - (byte*)first, (int)text[6], new string(text, 1, 3)));
        }
        int* block = (int*)NativeMemory.AllocZeroed(4, sizeof(int));
        block[3] = 5;
        Show(new Span<int>(block, 4).ToArray());
        NativeMemory.Free(block);
    }

    [UnsafeAccessor(UnsafeAccessorKind.Constructor)] static extern Animal Make(int secret);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "secret")] static extern ref int Secret(Animal animal);
    [UnsafeAccessor(UnsafeAccessorKind.StaticField, Name = "motto")] static extern ref string Motto(Animal animal);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern string Whisper(Animal animal, int times);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern void NoMethod(Animal animal);
    [UnsafeAccessor(UnsafeAccessorKind.Field)] static extern ref int NoField(Animal animal);

    static void Accessors()
    {
        Animal animal = Make(20);
        Secret(animal)++;
        Motto(null) = "purr";
        Show(Whisper(animal, 2));
        Try(() => NoMethod(animal));
        Try(() => NoField(animal));
    }

    static void TypedReferences()
    {
        int number = 1;
        TypedReference reference = __makeref(number);
        __refvalue(reference, int) += 4;
        Show((number, __reftype(reference), TypedReference.ToObject(reference)));
        Try(() => __refvalue(__makeref(number), long));
    }

    static void Catching<T>() where T : Exception
    {
        var log = new List<string>();
        bool Filter(string name, bool result)
        {
            log.Add(name);
            return name == "throwing" ? throw new FormatException() : result;
        }

        try
        {
            try
            {
                try
                {
                    throw new ArgumentException("first");
                }
                catch when (Filter("throwing", true))
                {
                    log.Add("wrong");
                }
                finally
                {
                    log.Add(Outcome(() => throw new TimeoutException("within finally")));
                }
            }
            catch (T e) when (Filter("typed", true))
            {
                throw new InvalidOperationException("second", e);
            }
            finally
            {
                log.Add("outer finally");
            }
        }
        catch (Exception e) when (Filter("last", true))
        {
            Show((log, e));
        }
    }

    static void Handlers()
    {
        Catching<ArgumentException>();
        Catching<FormatException>();
        long smallest = long.MinValue, minusOne = -1;
        Try(() => smallest / minusOne);
        Try(() => smallest % minusOne);
        Try(() => checked(-smallest));
        Try(() => throw null);
    }
}
