using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using static Check;

static class Containers
{
    static string Show(object value) => value switch
    {
        null => "null",
        string text => text,
        Node node => $"#{node.Id}",
        IDictionary map => $"{{{string.Join(" ", map.Keys.Cast<object>().Select(key => $"{Show(key)}:{Show(map[key])}"))}}}",
        IEnumerable items => $"[{string.Join(" ", items.Cast<object>().Select(Show))}]",
        _ => value.ToString(),
    };

    /// Each type here is spelled out, so that it is the compiler that checks the shapes.
    static void Write(Layer layer)
    {
        layer.Groups = new Dictionary<int, List<int>> { [3] = [1, 2], [-1] = [] };
        layer.Flags = new List<Dictionary<int, bool>> { new() { [7] = true }, new() };
        layer.Tags = new HashSet<string>[] { ["b", "a"], [], [], ["é"] };
        layer.Pair = (first: 1, second: new List<double> { 0.5 });
        layer.Labels = new Dictionary<(int, Team), string> { [(2, Team.Blue)] = "two" };
        layer.Empty = new ValueTuple();
        layer.Triple = (1, 2, 3);
        layer.Mixed = (4, "four", true, 4.5f);
        layer.Placed = new Dictionary<(Vector2, Node), ValueTuple<Cell>> { [(Vector2.One, null)] = new(new Cell { Id = 9 }) };
        layer.Links = (new List<Node> { null, Host.Node(1) }, new Node[] { Host.Node(2), null });
        layer.Wide = (-1, 2, 'c', 4, 5, Team.Blue, Vector2.UnitY, "eight", [9]);
    }

    static string Read(Layer layer) => Show(new object[]
    {
        layer.Groups, layer.Flags, layer.Tags, layer.Pair.second, layer.Labels, layer.Empty, layer.Triple, layer.Mixed,
        layer.Placed[(Vector2.One, null)].Item1.Id, layer.Links.first, layer.Links.second, layer.Wide.Item8, layer.Wide.Item9,
    });

    /// Goes through the dictionary's own lookup, growth and removal.
    static Dictionary<K, V> Rebuild<K, V>(Dictionary<K, V> map)
    {
        foreach (K key in map.Keys.ToArray())
        {
            Equal(map.Remove(key, out V value), true);
            map.Add(key, value);
        }
        return new(map);
    }

    static void Copy(Layer from, Layer to)
    {
        to.Groups = Host.Echo(Rebuild(from.Groups));
        to.Flags = from.Flags.Select(Rebuild).ToList();
        to.Tags = from.Tags.Select(tags => tags.Where(tags.Contains).ToHashSet()).ToArray();
        (to.Pair, to.Empty, to.Triple, to.Mixed) = (from.Pair, from.Empty, from.Triple, from.Mixed);
        (to.Labels, to.Quads, to.Deep) = (Rebuild(from.Labels), Rebuild(from.Quads), Rebuild(from.Deep));
        (to.Placed, to.ByWeight) = (Rebuild(from.Placed), Rebuild(from.ByWeight));
        (to.Ids, to.Paths, to.Cells, to.Links) = (from.Ids, from.Paths, [.. from.Cells], from.Links);
        to.Wide = Host.Echo(from.Wide);
        HashSet<int> numbers = from.Wide.Item9;
        Equal(numbers.All(numbers.Contains), true);
    }

    static Dictionary<int, List<int>> Regroup(Dictionary<int, List<int>> groups) =>
        groups.ToDictionary(group => group.Value.Count, group => new List<int> { group.Key });

    static string Nest() => Show(Host.Nest([[[[[[[[[[[[7]]]]]]]]]]]]));

    static void Snapshots(Layer layer)
    {
        Dictionary<int, List<int>> groups = new() { [1] = [1], [2] = [2], [3] = [3] };
        groups.Remove(2);
        layer.Groups = groups;
        groups[1].Add(5);
        layer.Groups[3].Add(6);
        Equal(Show(layer.Groups), "{1:[1] 3:[3]}");

        groups = layer.Groups;
        for (int key = 4; key < 50; key++) groups.Add(key, []);
        Equal((groups.Count, groups[3][0]), (48, 3));
    }

    static void WriteBack(Layer layer)
    {
        List<int> numbers = [4], before = numbers;
        Host.Append(ref numbers, out var last);
        Equal((Show(numbers), Show(before), last.first, last.second.Count), ("[4 5]", "[4]", 4, 0));
        layer.Groups = new() { [1] = [8] };
        Equal((Show(layer.FindGroup(1)), layer.FindGroup(2)), ("[8]", null));
    }

    static void BadValues(Layer layer)
    {
        int[] four = new int[4];
        Equal(Throws<ArgumentException>(() => layer.Quads = new() { [0] = [four], [3] = [four, new int[5]] }),
              "Quads[3][1]: expected 4 elements, got 5");
        Equal(Throws<ArgumentException>(() => layer.Tags = [[], [], []]), "Tags: expected 4 elements, got 3");
        Equal(Throws<ArgumentNullException>(() => layer.Tags = [["x"], [], ["y", null], []]), "Tags[2][1]: expected a string, got null");
        Equal(Throws<ArgumentNullException>(() => layer.Groups = null), "Groups: expected a dictionary, got null");
        Equal(Throws<ArgumentNullException>(() => Host.Echo(groups: new() { [5] = null })), "groups[5]: expected a list, got null");
        Equal(Throws<ArgumentNullException>(() => layer.Pair = (9, null)), "Pair.second: expected a list, got null");
        Equal(Throws<ArgumentNullException>(() => layer.Mixed = (9, null, true, 0)), "Mixed[1]: expected a string, got null");
        Equal(Throws<ArgumentNullException>(() => layer.Labels = new() { [(1, Team.Blue)] = null }), "Labels[(1, 1)]: expected a string, got null");
        Equal(Throws<ArgumentException>(() => layer.Deep = new() { ["\uD800"] = [], ["\uD801"] = [] }), "Deep[\"\uFFFD\"]: the key is a duplicate in C++");
        Equal(Throws<ArgumentException>(() => layer.Paths = [[1], [1]]), "Paths[1]: the element is a duplicate in C++");
        Equal(Throws<ArgumentException>(() => layer.ByWeight = new() { [float.NaN] = null }), "ByWeight[key 0]: NaN cannot be a key, or in a set");
        Equal(Throws<ArgumentException>(() => Host.Garbled()), "result[\"\uFFFD\"]: it is a duplicate in C#");
    }

    static IReadOnlyList<Node> view;

    static void Views(Layer layer)
    {
        view = layer.Children;
        layer.Adopt([Host.Node(3), null]);
        layer.Adopt(Host.AllNodes());
        layer.Adopt(view);
        Equal(Show(view), "[#3 null #0 #1 #3 null #0 #1]");
        Equal(view[0], Host.Node(3));
        Throws<ArgumentOutOfRangeException>(() => _ = view[8]);
        Throws<ArgumentOutOfRangeException>(() => _ = view[-1]);
        Throws<NotSupportedException>(() => ((IList<Node>)Host.AllNodes()).Clear());
        Equal((view is IList<Node>, typeof(Layer).GetProperty("Children").CanWrite), (false, false));
        IReadOnlyList<Sound> sounds = layer.Sounds;
        Equal(sounds.Single().IsAlive, true);
    }

    static int ViewCount() => view.Count;

    static string ReadGrids(Layer layer) => Show(new object[] { layer.Sizes, layer.Sections, typeof(Layer).GetProperty("Sizes").CanWrite });

    static void WriteGrids(Layer layer)
    {
        Equal(Throws<ArgumentNullException>(() => layer.Sections = [[[]], [[], null]]), "Sections[1][1]: expected a list, got null");
        layer.Marks = [[true], [false], []];
        layer.Marks = [[false, true]];
        layer.Sections = [[], [[], [Host.Node(2)]], [[]]];
    }

    static int SumOfOneRow(int length, int times) =>
        Host.Sum(Enumerable.Repeat(Enumerable.Repeat(1, length).ToList(), times).ToList());

    static void SumOften(int times)
    {
        List<List<int>> rows = [[.. new int[100_000]]];
        for (int i = 0; i < times; i++) Host.Sum(rows);
    }
}
