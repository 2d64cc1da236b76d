// Finalizers, weak references and handles. Garbage is made in methods of its own, so that no stack slot keeps it.
// Runs as trusted, as it uses GCHandle and SafeHandle.
using System.Runtime.InteropServices;
using System.Threading.Tasks;

class Mortal(string name, Action<Mortal> lastWords = null)
{
    public static readonly List<string> Finalized = [];
    public object Payload;
    public string Name => name;

    ~Mortal()
    {
        lock (Finalized)
            Finalized.Add(name);
        lastWords?.Invoke(this);
    }
}

class Stillborn : Mortal
{
    public Stillborn() : base("stillborn") => throw new FormatException();
}

class Handle() : SafeHandle(0, ownsHandle: true)
{
    public static int Released;
    public override bool IsInvalid => false;
    protected override bool ReleaseHandle() => ++Released > 0;
}

static class Program
{
    static Mortal survivor;

    static void Main(string[] args) => RunSections(args, Finalizers, Resurrection, WeakReferences, WeakTables, Handles,
        InteriorReferences, OldToYoung, UnobservedTasks);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Apart(Action action) => action();

    static string Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
        string names = Describe(Mortal.Finalized.Order());
        Mortal.Finalized.Clear();
        return names;
    }

    static void Finalizers()
    {
        var kept = new Mortal("kept");
        Apart(() =>
        {
            var cycle = new Mortal("cycle a");
            cycle.Payload = new Mortal("cycle b") { Payload = cycle };
            GC.SuppressFinalize(new Mortal("suppressed"));
            var restored = new Mortal("restored");
            GC.SuppressFinalize(restored);
            GC.ReRegisterForFinalize(restored);
            Try(() => new Stillborn());
            new Handle().Dispose();
            _ = new Handle();
        });
        Show((Collect(), Collect(), Handle.Released));
        GC.SuppressFinalize(kept);
    }

    static void Resurrection()
    {
        WeakReference brief = null, tracking = null;
        Apart(() =>
        {
            var phoenix = new Mortal("phoenix", self => survivor = self) { Payload = new[] { 1, 2 } };
            (brief, tracking) = (new(phoenix), new(phoenix, trackResurrection: true));
        });
        Show((Collect(), brief.IsAlive, tracking.IsAlive));
        Apart(() =>
        {
            Show(survivor.Payload);
            GC.ReRegisterForFinalize(survivor);
            survivor = null;
        });
        Show(Collect());
        survivor = null;
        Show((Collect(), tracking.IsAlive));
    }

    static void WeakReferences()
    {
        var kept = new object[10];
        var weak = new WeakReference<object>[10];
        Apart(() =>
        {
            for (int i = 0; i < 10; i++)
            {
                object target = new byte[i * i * 2000];
                weak[i] = new(target);
                kept[i] = i % 3 == 0 ? target : null;
            }
        });
        Collect();
        Show(weak.Select(w => w.TryGetTarget(out object target) ? ((byte[])target).Length : -1));
        GC.KeepAlive(kept);
    }

    static void WeakTables()
    {
        var table = new ConditionalWeakTable<object, Mortal>();
        object[] root = new object[1];
        Apart(() =>
        {
            // Each value is the next key, and they are added backwards.
            Mortal first = new("first"), second = new("second"), third = new("third");
            table.Add(second, third);
            table.Add(first, second);
            table.Add(root[0] = new object(), first);
            object orphan = new();
            table.Add(orphan, new Mortal("holds its key") { Payload = orphan });
            Try(() => table.Add(first, third));
            // A pointer to the next object in the heap would keep that delegate, and so these, alive.
            first = third = null;
        });
        Show(Collect());
        root[0] = null;
        Show((Collect(), Collect(), table.Count()));
    }

    static void Handles()
    {
        GCHandle strong = default, weak = default;
        Apart(() => weak = GCHandle.Alloc(new Mortal("weak"), GCHandleType.Weak));
        Apart(() => strong = GCHandle.Alloc(new Mortal("strong"))); // Last, as a register may still point at it.
        Show((Collect(), weak.Target));
        Apart(() => Show(((Mortal)GCHandle.FromIntPtr(GCHandle.ToIntPtr(strong)).Target).Name));
        strong.Free();
        Show((Collect(), strong.IsAllocated, Outcome(() => strong.Target)));
        int[] numbers = [5, 6];
        GCHandle pin = GCHandle.Alloc(numbers, GCHandleType.Pinned);
        nint address = pin.AddrOfPinnedObject();
        Collect();
        Marshal.WriteInt32(address, 4, 60);
        pin.Free();
        Show(numbers);
        Try(() => GCHandle.Alloc(new string[1], GCHandleType.Pinned));
    }

    static void InteriorReferences()
    {
        ref object inside = ref new Mortal("held by a ref") { Payload = "payload" }.Payload;
        Span<int> tail = Enumerable.Range(0, 50000).ToArray().AsSpan(49998);
        Show((Collect(), inside, tail.ToArray()));
    }

    static void OldToYoung()
    {
        var old = new (int Number, string Text)[300];
        int hash = RuntimeHelpers.GetHashCode(old);
        Collect();
        long before = GC.GetAllocatedBytesForCurrentThread();
        for (int i = 0; i < 5000; i++)
        {
            old[i * 7 % 300] = (i, $"text {i}");
            if (i % 500 == 0)
            {
                Array.Copy(old, 0, old, 100, 150);
                GC.Collect(0);
            }
        }
        Show((old.Count(e => e.Text == $"text {e.Number}"), hash == RuntimeHelpers.GetHashCode(old)));
        Show((GC.GetAllocatedBytesForCurrentThread() - before > 100000, GC.CollectionCount(0) >= 10));
    }

    static void UnobservedTasks()
    {
        Exception seen = null;
        TaskScheduler.UnobservedTaskException += (_, e) => seen = e.Exception.InnerException;
        Apart(() => Task.FromException(new FormatException("unobserved")));
        Collect();
        Show(seen);
    }
}
