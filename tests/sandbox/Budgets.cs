using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.RegularExpressions;
using System.Threading.Tasks;

static class Host
{
    [MethodImpl(MethodImplOptions.InternalCall)]
    public static extern void Arrive();
}

static class Health
{
    static int Sum()
    {
        var numbers = new List<int> { 1, 2 };
        numbers.Add(numbers.Count + 1);
        int sum = 0;
        foreach (int number in numbers)
            sum += number;
        return sum;
    }

    static int calls;

    static int WorkLength() => Work(0).Length;

    static string Work(int seed)
    {
        var counts = new Dictionary<string, int>();
        foreach (string word in $"{seed} a b a".Split(' '))
            counts[word] = counts.GetValueOrDefault(word) + 1;
        try
        {
            throw new FormatException(typeof(Health).GetMethod(nameof(Work), BindingFlags.Static | BindingFlags.NonPublic).Name);
        }
        catch (FormatException e)
        {
            GC.Collect();
            return $"{e.Message} {seed} {counts["a"]} {++calls}";
        }
    }
}

/// <summary>Each method runs away in one place: without end, filling the heap, or filling the stack.</summary>
static class Places
{
    const int Spin = 0, Hoard = 1;

    static int pending;
    static bool hasSurvived;

    static bool HasSurvived() => hasSurvived;

    static void Arrive() => Host.Arrive();

    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    static bool RunAway(int how)
    {
        Host.Arrive();
        while (how == Spin) { }
        for (object[] chain = null; how == Hoard;)
            chain = [chain, new byte[1000]];
        return Recurse(0) > 0;
    }

    static void Catch(int how)
    {
        try { RunAway(how); }
        catch { hasSurvived = true; }
        finally { hasSurvived = true; }
    }

    static void Finally(int how)
    {
        try { throw new Exception(); }
        catch { }
        finally { RunAway(how); }
    }

    static void Unwinding(int how)
    {
        try
        {
            try { throw new Exception(); }
            finally { RunAway(how); }
        }
        catch { hasSurvived = true; }
    }

    static void Filter(int how)
    {
        try { throw new Exception(); }
        catch when (RunAway(how)) { }
        catch { hasSurvived = true; }
    }

    static class Initialized
    {
        static Initialized() => RunAway(pending);
        public static void Touch() { }
    }

    static void StaticConstructor(int how)
    {
        pending = how;
        Initialized.Touch();
    }

    sealed class Finalized
    {
        static bool hasRun;

        ~Finalized()
        {
            if (!hasRun && (hasRun = true))
                RunAway(pending);
        }
    }

    // Several, as the stack may still hold the last. The host's collection runs them.
    static void Finalizer(int how)
    {
        pending = how;
        for (int i = 0; i < 10; i++)
            _ = new Finalized();
    }

    // The host's tick runs it.
    static async void Continuation(int how)
    {
        await Task.Yield();
        RunAway(how);
    }

    static void Comparer(int how) => new List<int> { 2, 1 }.Sort((_, _) => RunAway(how) ? 1 : 0);

    static void Reflection(int how) => ((Delegate)RunAway).DynamicInvoke(how);

    static void RegexMatch(int how)
    {
        var regex = new Regex("^(a|aa)+$|b");
        string Deeper(Match _) => regex.Replace("b", Deeper);
        Host.Arrive();
        if (how == Spin)
            regex.IsMatch(new string('a', 100) + '!');
        else if (how == Hoard)
            regex.Replace(new string('b', 10_000), "$_");
        else
            Deeper(null);
    }

    static void BigIntegers(int how)
    {
        BigInteger large = (BigInteger.One << 100_000) - 1;
        static BigInteger Deeper(BigInteger n) => Deeper(n * n % long.MaxValue) + 1;
        Host.Arrive();
        _ = how == Spin ? BigInteger.ModPow(3, large, large - 2) : how == Hoard ? large << 1_000_000_000 : Deeper(3);
    }

    static void Linq(int how)
    {
        IEnumerable<char> digits = Enumerable.InfiniteSequence('1', '\0');
        for (int i = 0; i < (how > Hoard ? 5000 : 1); i++)
            digits = digits.TakeWhile(char.IsAsciiDigit);
        Host.Arrive();
        _ = how == Hoard ? Enumerable.Repeat(0m, 100_000_000).ToList().Count : digits.LongCount();
    }

    struct Link
    {
        public object Next;
    }

    static void Natives(int how)
    {
        var bytes = new byte[100_000];
        object chain = null;
        for (int i = 0; i < 5000; i++)
            chain = new Link { Next = chain };
        Host.Arrive();
        while (how == Spin)
            Array.Clear(bytes);
        for (string text = "a"; how == Hoard;)
            text += text;
        chain.GetHashCode();
    }

    struct Left<T>;
    struct Right<T>;

    static void Expand<T>(int depth, int frameBytes)
    {
        Span<byte> room = stackalloc byte[frameBytes];
        if (depth == 0)
            return;
        Expand<Left<T>>(depth - 1, room.Length);
        Expand<Right<T>>(depth - 1, room.Length);
    }

    static void GenericExpansion(int how)
    {
        Host.Arrive();
        Expand<int>(100, how > Hoard ? 4000 : 0);
    }
}

/// <summary>The mistakes of ordinary mods. Most of each loop is library code, which the optimiser inlines.</summary>
static class Loops
{
    static void DictionaryStore() { var map = new Dictionary<int, int>(); while (true) map[1] = 2; }
    static void DictionaryLookup() { var map = new Dictionary<string, int>(); while (!map.ContainsKey("a")) { } }
    static void SetAddAndRemove() { var set = new HashSet<int>(); while (set.Add(1)) set.Remove(1); }
    static void ListAddAndClear() { var list = new List<int>(); while (true) { list.Add(1); list.Clear(); } }
    static void ListStore() { var list = new List<int> { 0 }; while (true) list[0] = 1; }
    static void ListPeek() { var list = new List<int> { 1 }; while (list[0] > 0) { } }
    static void ListStoreOrSkip() { var list = new List<int> { 0 }; for (int i = 0; ; i++) if (list[0] != i) list[0] = i; }
    static void ArrayFill() { var names = new string[3]; while (true) Array.Fill(names, "a"); }
    static void SpanReverse() { var names = new string[5]; while (true) names.AsSpan().Reverse(); }
    static void ListCount() { var list = new List<int> { 0 }; while (list.Count > 0) { } }
    static void ListContains() { var list = new List<int> { 0 }; do { } while (list.Contains(0)); }
    static void ListSort() { var list = new List<int> { 3, 1, 2 }; while (true) list.Sort(); }
    static void ListEnumerate() { var list = new List<int> { 1, 2 }; while (true) foreach (int _ in list) { } }
    static void QueueRotate() { var queue = new Queue<int>([1]); while (true) queue.Enqueue(queue.Dequeue()); }
    static void StackPeek() { var stack = new Stack<int>([1]); while (stack.TryPeek(out _)) { } }
    static void BuilderAppend() { var text = new StringBuilder(); while (true) text.Clear().Append('a').Append(1); }
    static void Interpolate() { for (int i = 0; ; i++) _ = $"{i} {i}"; }
    static void RandomNext() { var random = new Random(1); while (random.Next(10) < 10) { } }
    static void MathMax() { for (double x = 1; x > 0;) x = Math.Max(x, Math.Abs(x)); }
    static void LinqSum() { int[] numbers = [1, 2]; while (numbers.Where(int.IsPositive).Sum() > 0) { } }
    static void EndlessSequence() { foreach (int _ in Enumerable.InfiniteSequence(0, 0)) { } }
    static void Lock() { var gate = new object(); while (true) lock (gate) { } }
    static void Throw() { while (true) try { int.Parse("x"); } catch (FormatException) { } }
}
