// Two builds of a mod. Each class with Fill and Show is one test: the first build fills, and the second shows.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Game;

public static class Rules
{
    static int calls = 100;
    public static int Count() => ++calls;
    public static int CallHost() => Host.Hook(0);
#if AFTER
    public static int Version() => 2;
#else
    public static int Version() => 1;
    public static void Retired() { }
#endif
}

#if AFTER
public enum Mood { Bored, Angry, Calm }
[Flags] public enum Gear { Shield = 1, Boots = 2, Sword = 4 }
public struct Spot { public string Name; public double Z; public int Y, X; }
public class Being { public int Legs; }
public class Unit : Being
{
    public List<int> Added;
    public Unit Friend;
    public Spot Home;
    public float Ammo;
    public IList<int> Scores;
    public string Name { get; set; }
    public int Health;
    public Mood Mood;
    public Gear Gear;
    public Spot? Goal;
    public int Describe() => 2000 + Health;
}
#else
public enum Mood { Calm, Angry, Sleepy }
[Flags] public enum Gear { Sword = 1, Shield = 2 }
public struct Spot { public int X, Y; public string Name; }
public class Unit
{
    public int Health, Legs, Ammo, Removed;
    public string Name { get; set; }
    public Spot Home;
    public Spot? Goal;
    public Mood Mood;
    public Gear Gear;
    public List<int> Scores;
    public Unit Friend;
    public int Describe() => 1000 + Health;
}
public class Doomed { }
#endif

public static class Fields
{
    static Unit unit;
    static Spot[,] grid;
    static object boxed;
    static Mood sleepy;

    public static void Fill()
    {
        unit = new Unit { Health = 7, Legs = 4, Ammo = 3, Name = "ann", Home = new Spot { X = 1, Y = 2, Name = "inn" },
                          Goal = new Spot { Y = 9 }, Mood = Mood.Calm, Gear = Gear.Sword | Gear.Shield, Scores = new List<int> { 5, 6 } };
        unit.Friend = new Unit { Name = "bob", Friend = unit };
        grid = new Spot[2, 3];
        grid[1, 2] = unit.Home;
        boxed = unit.Home;
#if !AFTER
        unit.Removed = 1;
        sleepy = Mood.Sleepy;
#endif
    }

    public static string Show() =>
        $"{unit.Health} {unit.Legs} {unit.Ammo} {unit.Name} {unit.Home.X},{unit.Home.Y},{unit.Home.Name} {unit.Goal.Value.Y} " +
        $"{unit.Mood} {unit.Gear} {unit.Scores[1]} {unit.Friend.Name} {unit.Friend.Friend == unit} {unit.Friend.Goal.HasValue} " +
        $"{grid[1, 2].Y} {grid.GetLength(1)} {((Spot)boxed).X} {(object)unit.Name == (object)"ann"}";
}

public class Key(int id)
{
    public readonly int Id = id;
    public override bool Equals(object other) => other is Key key && key.Id == Id;
#if AFTER
    public override int GetHashCode() => Id * 7919;
#else
    public override int GetHashCode() => Id;
#endif
}

public record Pair(string Name, int Level);

public static class Tables
{
    static Unit[] units = Enumerable.Range(0, 50).Select(i => new Unit { Health = i }).ToArray();
    static Dictionary<Unit, int> byIdentity = [];
    static Dictionary<Key, int> byKey = [];
    static Dictionary<string, int> byName = new(StringComparer.OrdinalIgnoreCase);
    static Dictionary<(int, int), int> byCell = [];
    static Dictionary<Type, int> byType = [];
    static Dictionary<Mood, int> byMood = [];
    static HashSet<Pair> pairs = [];
    static HashSet<object> mixed = [];
    static ConcurrentDictionary<Unit, int> concurrent = [];
    static Hashtable untyped = [];
    static SortedSet<Mood> sorted = [Mood.Calm, Mood.Angry];
    static SortedDictionary<Mood, int> tree = new() { [Mood.Calm] = 8, [Mood.Angry] = 9 };
    static readonly FrozenDictionary<Key, int> frozen = new Dictionary<Key, int> { [new(5)] = 55 }.ToFrozenDictionary();
    static readonly Regex digits = new("[0-9]+");
    static IEnumerator<KeyValuePair<Key, int>> walk;

    public static void Fill()
    {
        foreach (Unit unit in units)
        {
            int i = unit.Health;
            untyped[unit] = concurrent[unit] = byIdentity[unit] = byKey[new(i)] = byName[$"N{i}"] = byCell[(i, -i)] = i;
            pairs.Add(new("p", i));
        }
        byIdentity.Remove(units[3]);
        (byType[typeof(List<Unit>)], byMood[Mood.Calm]) = (1, 2);
        mixed.UnionWith([null, units[0]]);
#if !AFTER
        mixed.Add(new Doomed());
        byType[typeof(Doomed)] = 3;
#endif
        (walk = byKey.GetEnumerator()).MoveNext();
        digits.IsMatch("1");
    }

    public static string Show()
    {
        int found = units.Count(unit => unit.Health is int i && byIdentity.GetValueOrDefault(unit, -1) == i &&
            byKey[new(i)] == i && byName[$"n{i}"] == i && byCell[(i, -i)] == i && pairs.Contains(new("p", i)) &&
            concurrent[unit] == i && (int)untyped[unit] == i);
        byType.Add(typeof(int), 4);
        return $"{found} {byType[typeof(List<Unit>)]} {byType.Count} {byMood[Mood.Calm]} {mixed.Count} {mixed.Contains(null)} " +
            $"{mixed.Contains(units[0])} {sorted.Min} {tree[Mood.Calm]} {frozen[new(5)]} {walk.MoveNext()} {walk.Current.Value} {digits.Match("a42")}";
    }
}

public static class Sorted
{
    sealed class ByLevel : IComparer<int>
    {
#if AFTER
        public int Compare(int a, int b) => b - a;
#else
        public int Compare(int a, int b) => a - b;
#endif
    }

    static SortedSet<int> set = new([1, 2, 3, 4], new ByLevel());
    static SortedDictionary<int, string> tree = new(new ByLevel()) { [1] = "a", [2] = "b", [3] = "c" };
    static SortedList<int, string> list = new(Comparer<int>.Create(new ByLevel().Compare)) { [1] = "a", [2] = "b" };
    static SortedSet<string> unchanged = [null, "x", "y"];
    static SortedSet<object> thinned = new(Comparer<object>.Create((a, b) => a.ToString().CompareTo(b.ToString()))) { 1 };
    static IEnumerator<string> walk;

    public static void Fill()
    {
        (walk = unchanged.GetEnumerator()).MoveNext();
#if !AFTER
        thinned.Add(new Doomed());
#endif
    }

    public static string Show() => $"{string.Concat(set)} {set.Contains(1)} {string.Concat(tree.Values)} {tree[1]} " +
        $"{list[1]} {list.Keys[0]} {unchanged.Count} {walk.MoveNext()} {walk.Current} {thinned.Count}";
}

public static class Tied
{
#if AFTER
    static int Compare(int a, int b) => a / 10 - b / 10;
#else
    static int Compare(int a, int b) => a - b;
#endif
    static SortedSet<int> set;

    public static void Fill() => set = new([1, 2], Comparer<int>.Create(Compare));
    public static int Count() => set.Count;
}

public static class Delegates
{
#if AFTER
    // It renumbers all that the compiler generates below.
    static Func<int> Inserted(int x) => () => x;
    const int Step = 10;
#else
    const int Step = 1;
    static void Retired() => log += "retired ";
#endif
    static string log = "";
    static event Action Fired;
    static List<Action> queue = [];
    static Func<int> counter, method, boxed;
    static Func<int, int> hosts;
    static Func<Unit, int> open;

    static void Kept() => log += $"kept{Step} ";

    public static void Fill()
    {
        int count = 5;
        counter = () => count += Step;
        Fired += Kept;
#if !AFTER
        Fired += Retired;
        queue.Add(Retired);
#endif
        Fired += () => log += $"lambda{count} ";
        open = unit => unit.Health + Step;
        method = new Unit { Health = 3 }.Describe;
        boxed = 12.GetHashCode;
        hosts = Host.Adder(100);
    }

    public static string Show()
    {
        int counted = counter();
        Fired();
        Fired -= Kept;
        Fired();
        queue[0]();
        return $"{log}{counted} {open(new Unit())} {method()} {boxed()} {hosts(1)}";
    }
}

public static class Coroutines
{
#if AFTER
    static int inserted;
    const int Step = 10;
#else
    const int Step = 1;
#endif
    static string log = "";
    static IEnumerator<int> same, edited, unstarted;
    static Task<int> finished;
    static Task waiting;
    static TaskCompletionSource<int> source = new();
    static Timer timer;

    static IEnumerator<int> Same() { for (int i = 0; ; ++i) yield return i; }
    static IEnumerator<int> Edited(int i) { for (; ; ) yield return i += Step; }
    static async Task Wait(int delay) { await Task.Delay(delay); log += $"waited{await source.Task} "; }
    static async Task Yield() { await Task.Yield(); log += "yielded "; }
    static async Task EditedYield() { await Task.Yield(); log += $"edited{Step} "; }
    static async Task<int> EditedResult() { await Task.Yield(); return Step; }

    public static void Fill()
    {
        (same, edited, unstarted) = (Same(), Edited(0), Edited(5));
        same.MoveNext();
        edited.MoveNext();
        (finished = EditedResult()).Wait();
        waiting = Wait(1000);
        timer = new(_ => log += "timer ", null, 500, Timeout.Infinite);
        _ = EditedYield();
        _ = Yield();
    }

    public static string Log() => log;

    public static string Show()
    {
        source.SetResult(8);
        same.MoveNext();
        unstarted.MoveNext();
        return $"{log}{same.Current} {edited.MoveNext()} {unstarted.Current} {finished.Result} {waiting.IsCompleted}";
    }
}

public static class Statics
{
    static class Unedited
    {
        public static int Runs;
        static Unedited() => Host.After(() => { });
    }
    static class PerType<T> { public static int Value; }

#if AFTER
    static readonly int limit = 20;
    static List<int> added = [4];
#else
    static readonly int limit = 10;
    static List<int> added => null;
#endif
    static int score = 1;
    static WeakReference<Unit> weak;
    static Unit strong;
    static Exception error;
    static Random random = new(1);
    static int firstHash;
    static System.Reflection.MethodInfo reflected = typeof(Rules).GetMethod("Version");

    public static void Fill()
    {
        score = limit + ++Unedited.Runs;
        PerType<Unit>.Value = 6;
        weak = new(strong = new());
        firstHash = HashCode.Combine("text", random.Next());
        try { throw new FormatException("kept"); } catch (Exception thrown) { error = thrown; }
    }

    public static string Show()
    {
        var fresh = new Random(1);
        return $"{limit} {score} {added[0]} {Unedited.Runs} {PerType<Unit>.Value} {weak.TryGetTarget(out Unit unit) && unit == strong} " +
            $"{firstHash == HashCode.Combine("text", fresh.Next())} {fresh.Next() == random.Next()} {error.Message} " +
            $"{error.StackTrace.Contains("Statics.Fill")} {reflected.Invoke(null, null)}";
    }
}

// Each of these would let the new code see an object as what it is not.
public class Animal { public string Name = "animal"; }
#if AFTER
public class Cat { public long Name; }
public class Bag : List<int> { }
public struct Shifty { public string Value; }
#else
public class Cat : Animal { }
public class Bag { }
public class Shifty { public long Value = 1; }
#endif

public static class Safety
{
    static Animal animal;
    static List<Animal> animals;
    static Animal[] covariant;
    static ReadOnlyMemory<Animal> memory;
    static Func<Animal> maker;
    static object bag, shifty;

    static Cat Make() => new();

    public static void Fill()
    {
#if !AFTER
        animal = new Cat();
        animals = [new Cat(), new Animal()];
        memory = covariant = new Cat[] { new() };
        maker = Make;
#endif
        (bag, shifty) = (new Bag(), new Shifty());
    }

    public static string Show() =>
        $"{animal is null} {animals[0] is null} {animals[1].Name} {covariant is null} {memory.Span.Length} {maker is null} " +
        $"{bag is null} {shifty is null}";
}

public class Turret : Behaviour
{
#if AFTER
    public long Inserted;
    const int Step = 10;
#else
    const int Step = 1;
#endif
    public int Shots;
    public Texture Skin = new(64);
    public Entity Target = World.Crate();

    public Turret() => Target.Hit += (by, damage) => Shots += damage * Step;
    public override void Update(float dt) => Shots += Step;
    public bool IsIntact() => Target == World.Crate() && Target.Health == 100 && Skin.Size == 64;
}

public static class Churn
{
    static int hits;
    static Node nodes;
    class Node { public Node Next; public int Value; }

    public static int Hits() => hits;
    public static void Subscribe() => World.Crate().Hit += Handle;
#if AFTER
    public static void Leave() => World.Crate().Hit += HandleAfter;
    static void HandleAfter(Entity by, int damage) => hits += 1000;
#else
    public static void Leave() => World.Crate().Hit += HandleBefore;
    static void HandleBefore(Entity by, int damage) => hits += 1000;
#endif
    static void Handle(Entity by, int damage) => ++hits;

    public static void Grow(int count) { for (int i = 0; i < count; ++i) nodes = new Node { Next = nodes, Value = 1 }; }
    public static int Sum() { int sum = 0; for (Node node = nodes; node != null; node = node.Next) sum += node.Value; return sum; }
}
