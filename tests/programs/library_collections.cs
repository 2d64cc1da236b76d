// Collections, sorting, LINQ and spans.
using System.Buffers;
using System.Buffers.Binary;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Runtime.InteropServices;

struct Loose { public double Real; public string Text; }

record struct Card(int Rank, int Id) : IComparable<Card>
{
    public int CompareTo(Card other) => Rank - other.Rank;
    public override string ToString() => $"{Rank}.{Id}";
}

static class Program
{
    static void Main(string[] args) =>
        RunSections(args, Lists, Maps, Sets, Queues, Immutable, Comparers, Sorting, Queries, Spans);

    static int[] Numbers(int count, int limit)
    {
        var random = new Random(count);
        return [.. Enumerable.Range(0, count).Select(_ => random.Next(limit))];
    }

    static void Lists()
    {
        var list = new List<int>(Numbers(9, 20));
        list.InsertRange(2, list);
        list.Reverse(1, 5);
        Show((list.RemoveAll(n => n % 3 == 0), list, list.Capacity, list.FindLastIndex(n => n > 9), list[1..3]));
        Try(() => list[list.Count]);
        Try(() => list.ForEach(list.Add));
        Try(() => ((IList)list).Add("text"));
        var linked = new LinkedList<string>(["a", "c"]);
        linked.AddBefore(linked.Last, "b");
        Try(() => linked.AddFirst(linked.Last));
        var watched = new ObservableCollection<string>(linked);
        watched.CollectionChanged += (_, e) => Show((e.Action, e.OldItems, e.NewStartingIndex));
        watched.Move(0, 2);
        Show((watched, new ArrayList { 1, "two", null },
            new BitArray(Numbers(2, 999)).LeftShift(3).Not().Cast<bool>().Count(b => b)));
    }

    static void Maps()
    {
        IDictionary<int, string>[] maps =
        [
            new Dictionary<int, string>(), new SortedDictionary<int, string>(), new SortedList<int, string>(),
            new OrderedDictionary<int, string>(), new ConcurrentDictionary<int, string>(1, 31),
        ];
        foreach (IDictionary<int, string> map in maps)
        {
            foreach (int n in Numbers(300, 40))
            {
                if (!map.Remove(n - 9))
                    map[n - 9] = $"v{n}";
            }
            Show((map, Outcome(() => map[99]), Outcome(() => map.ToDictionary(_ => 1))));
        }
        var words = new Dictionary<string, int>(StringComparer.OrdinalIgnoreCase) { ["One"] = 1 };
        CollectionsMarshal.GetValueRefOrAddDefault(words, "ONE", out _) += 5;
        Show((words.GetAlternateLookup<ReadOnlySpan<char>>()["one"], words.ToFrozenDictionary()["One"],
            new Hashtable { [1.5] = 2 }[1.5]));
        Try(() => words[null]);
    }

    static void Sets()
    {
        foreach (ISet<int> set in new ISet<int>[] { new HashSet<int>(Numbers(20, 30)),
            new SortedSet<int>(Numbers(20, 30)) })
        {
            set.SymmetricExceptWith(Numbers(15, 30));
            set.IntersectWith(Numbers(40, 30));
            Show((set, set.IsSubsetOf(Enumerable.Range(0, 30)), set.Overlaps([3, 4])));
        }
        Show(new HashSet<double> { 0.0, -0.0, double.NaN, -double.NaN });
    }

    static void Queues()
    {
        var queue = new Queue<int>(Numbers(4, 9));
        queue.Enqueue(queue.Dequeue());
        var heap = new PriorityQueue<int, int>(Numbers(30, 4).Select((priority, i) => (i, priority)));
        Show((queue, new Stack<int>(queue), new ConcurrentQueue<int>(queue), new ConcurrentBag<int>(queue)));
        Show(Enumerable.Range(0, 30).Select(_ => heap.Dequeue()));
        Try(() => heap.Peek());
    }

    static void Immutable()
    {
        ImmutableList<int> list = [.. Numbers(12, 50)];
        Show((list.RemoveAt(3).Insert(0, -1).Sort(), list, list.ToImmutableSortedSet(),
            list.ToImmutableHashSet().Remove(list[0])));
        Show((list.ToImmutableArray().SetItem(1, 0), list.Distinct().ToImmutableDictionary(n => n, n => -n),
            list.ToFrozenSet().Count));
    }

    static void Comparers()
    {
        static void Compare<T>(T a, T b) =>
            Show((EqualityComparer<T>.Default.GetType().Name, Comparer<T>.Default.GetType().Name,
            EqualityComparer<T>.Default.Equals(a, b), Outcome(() => Comparer<T>.Default.Compare(a, b)),
            Array.IndexOf([a, b], b)));
        Compare<byte>(200, 1);
        Compare(uint.MaxValue, 1u);
        Compare(float.NaN, float.NaN);
        Compare<int?>(null, 0);
        Compare(DayOfWeek.Friday, (DayOfWeek)(-1));
        Compare("a", null);
        Compare<object>(1, 1L);
        Compare((1, "a"), (1, "b"));
        Compare(new Loose { Real = 0.0, Text = "t" }, new Loose { Real = -0.0, Text = new string('t', 1) });
        Show((1L.GetHashCode(), (-1L << 20).GetHashCode(), 1.5.GetHashCode(), 'a'.GetHashCode(), 1.50m.GetHashCode()));
    }

    static void Sorting()
    {
        foreach (int count in new[] { 0, 2, 3, 16, 17, 120 })
        {
            Card[] Deal() => [.. Numbers(count, 6).Select((rank, id) => new Card(rank, id))];
            Card[] natural = Deal(), byDelegate = Deal(), byKey = Deal();
            Array.Sort(natural);
            byDelegate.AsSpan().Sort((a, b) => b.Rank - a.Rank);
            Array.Sort(Numbers(count, 6), byKey);
            var boxed = new ArrayList(Deal());
            boxed.Sort(Comparer<Card>.Default);
            Show((natural, byDelegate, byKey, boxed, Deal().OrderDescending(),
                Array.BinarySearch(natural, new Card(3, 0))));
        }
        double[] reals = [0.0, double.NaN, -0.0, -1, 0.0, double.NegativeInfinity, -0.0];
        Array.Sort(reals);
        Show((reals, new[] { "b", "B", null, "a", "" }.Order()));
        Try(() => Array.Sort(new object[] { 1, "a" }));
        Try(() => Array.Sort(Numbers(40, 9), (_, _) => -1));
    }

    static void Queries()
    {
        int[] n = Numbers(25, 12);
        Show((n.Sum(), n.Average(), n.Min(), n.MaxBy(x => x % 5), n.Aggregate(1L, (a, x) => a * 3 + x),
            n.Select(x => x / 7f).Sum()));
        Show((n.Chunk(7), n.CountBy(x => x % 3), n.ToLookup(x => x / 4), n.Skip(3).TakeLast(4).Index(),
            n.Except([1, 2]).Zip("abc")));
        Show(from a in n.Distinct() join b in n on a equals b * 2 into g let c = g.Count() orderby c descending,
            a select new { a, c });
        Show((n.OrderBy(x => x % 4).ElementAt(9), n.SelectMany(x => Enumerable.Repeat(x, x % 2)),
            n.Cast<object>().OfType<long>().DefaultIfEmpty()));
        Try(() => n.Single(x => x > 1));
        Try(() => n.Append(int.MaxValue).ToArray().Sum());
        Try(() => n.Cast<long>().First());
    }

    static void Search<T>(Func<int, T> make) where T : IEquatable<T>, IComparable<T>
    {
        foreach (int length in new[] { 0, 1, 7, 8, 9, 33, 70 })
        {
            T[] items = [.. Numbers(length, 9).Select(make)], copy = [.. items];
            Span<T> span = copy;
            span[..(length / 2)].CopyTo(span[(length / 3)..]);
            span[(length / 2)..].Reverse();
            span[(length - length / 5)..].Fill(make(200));
            Show((span.IndexOf(make(3)), span.LastIndexOf(make(3)), span.IndexOfAny(make(7), make(8)),
                span.IndexOf([make(1), make(2)]),
                span.IndexOfAnyExcept(make(4)), span.Count(make(5)), Math.Sign(span.SequenceCompareTo(items)),
                span.CommonPrefixLength(items), copy));
        }
    }

    static void Spans()
    {
        Search(n => (byte)n);
        Search(n => (char)('a' + n));
        Search(n => -n);
        Search(n => (long)n << 33);
        Search(n => n.ToString());
        Show(("find the vowel".AsSpan().LastIndexOfAny(SearchValues.Create("aeiou")),
            BinaryPrimitives.ReadInt32BigEndian([1, 2, 3, 4])));
        Show((ArrayPool<int>.Shared.Rent(100).Length, new ReadOnlySequence<int>(Numbers(5, 9)).Slice(1, 2).ToArray(),
            "memory".AsMemory(2)));
        Try(() => new int[3].AsSpan(2, 2).Length);
        Try(() => "long".AsSpan().CopyTo(new char[2]));
    }
}
