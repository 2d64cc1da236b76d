// Regex, System.Text.Json, expression trees, dynamic, streams and console input.
using System.Dynamic;
using System.IO;
using System.Linq.Expressions;
using System.Text.Json;
using System.Text.Json.Nodes;
using System.Text.Json.Serialization;
using System.Text.RegularExpressions;

[JsonDerivedType(typeof(Sword), "sword")]
public record Item(string Name, [property: JsonPropertyName("kg")] double Weight);
public record Sword(string Name, double Weight, int? Edge) : Item(Name, Weight);
public record struct Spot(int X, int Y);

public class Hero
{
    public required string Name { get; init; }
    public DayOfWeek Born { get; set; }
    public List<Item> Bag { get; set; } = [];
    public Dictionary<int, Spot> Camps { get; set; }
    [JsonInclude] public byte[] Seal = [1, 2, 250];

    public string Greet(int times) => $"int {times}";
    public string Greet(string whom, bool loud = false) => $"string {whom} {loud}";
    public string Greet<T>(List<T> all) => $"list of {typeof(T)}";
}

class Echo : DynamicObject
{
    public override bool TryInvokeMember(InvokeMemberBinder binder, object[] args, out object result)
    {
        result = binder.Name + Describe(args);
        return true;
    }
}

static class Program
{
    static void Main(string[] args) =>
        RunSections(args, Patterns, Json, JsonTrees, Expressions, Dynamic, Streams, Process, Input, Output);

    static void Patterns()
    {
        const string Text = "Ann 2024-02-29, bob (a(b)c) noon\nÉVE 1999-12-31 aa";
        string[] patterns = [@"(?<y>\d{4})(-\d\d)+", @"\b(\w)\w*\1\b", @"(?im)^é?\p{L}+?(?=\s)",
            @"\((?>[^()]|(?<o>\()|(?<-o>\)))*\)", "(a", "[z-a]"];
        foreach (RegexOptions options in new[] { RegexOptions.None, RegexOptions.Compiled, RegexOptions.RightToLeft })
        {
            foreach (string pattern in patterns)
                Try(() => Regex.Matches(Text, pattern, options)
                    .Select(m => (m.Index, m.Groups.Values.Select(g => g.Captures))));
        }
        Show((Regex.Replace(Text, @"(\d+)-(\d+)", "$2/$1"), Regex.Replace(Text, "[a-c]", m => m.Value.ToUpper()),
            Regex.Split(Text, @"\W+")));
        Show(Regex.Match(Text, "(b|o)+n", RegexOptions.NonBacktracking));
    }

    static void Json()
    {
        var options = new JsonSerializerOptions(JsonSerializerDefaults.Web) { WriteIndented = true,
            Converters = { new JsonStringEnumConverter() } };
        var hero = new Hero { Name = "Zoë <1>", Bag = [new("rope", 0.1), new Sword("edge", 1e21, null)],
            Camps = new() { [4] = new(1, -2) } };
        string json = JsonSerializer.Serialize(hero, options);
        Hero copy = JsonSerializer.Deserialize<Hero>(json, options);
        Show((json, copy.Name, copy.Bag, copy.Camps, copy.Seal));
        foreach (string bad in new[] { "{}", """{"name": 1}""", """{"name": "a",""" })
            Try(() => JsonSerializer.Deserialize<Hero>(bad, options));
    }

    static void JsonTrees()
    {
        JsonNode node = JsonNode.Parse("""{"a": [1, 2.50, "\u00e9", null], "when": "2020-01-02T03:04:05Z"}""");
        node["a"].AsArray().Add(new JsonObject { ["deep"] = true });
        using var document = JsonDocument.Parse(node.ToJsonString());
        Show((node.ToJsonString(), (decimal)node["a"][1],
            document.RootElement.GetProperty("when").GetDateTimeOffset()));
    }

    static void Expressions()
    {
        int captured = 3;
        Expression<Func<Hero, int?, object>> tree = (h, n) =>
            new { Size = h.Name.Length * captured + n ?? -1, Text = h.Greet(new[] { 1 }[0]) };
        Show((tree, tree.Compile()(new Hero { Name = "abc" }, 2), tree.Compile()(new Hero { Name = "" }, null)));
        Try(() => tree.Compile()(null, 1));
        ParameterExpression n = Expression.Parameter(typeof(long), "n"), product = Expression.Variable(typeof(long));
        LabelTarget end = Expression.Label(typeof(long));
        Func<long, long> factorial = Expression.Lambda<Func<long, long>>(
            Expression.Block([product], Expression.Assign(product, Expression.Constant(1L)),
                Expression.Loop(Expression.IfThenElse(Expression.GreaterThan(n, Expression.Constant(1L)),
                    Expression.MultiplyAssignChecked(product, Expression.PostDecrementAssign(n)),
                    Expression.Break(end, product)), end)),
            n).Compile();
        Show((factorial(20), Outcome(() => factorial(21))));
        Expression<Func<int, int, double, string, Spot>> many = (a, b, c, d) => new Spot(a + b, (int)c + d.Length);
        Try(() => many.Compile()(1, 2, 3.5, "four"));
        Try(() => Expression.Add(n, Expression.Constant("s")));
        Show(Enumerable.Range(0, 9).AsQueryable().Where(x => x % captured == 0).OrderByDescending(x => x)
            .Select(x => x * 1.5));
    }

    static void Dynamic()
    {
        dynamic hero = new Hero { Name = "dyn" }, one = 1, bag = new ExpandoObject(), echo = new Echo();
        Try(() => (object)(one + 2.5 + "s" + -one));
        Try(() => (object)(hero.Greet(one) + hero.Greet(loud: true, whom: "you") + hero.Greet(new List<Spot>())));
        Try(() => (object)(hero.Seal[one] += 7));
        Try(() => (object)hero.Absent);
        Try(() => (string)one);
        Try(() => (object)echo.Anything(1, "two", 3.0));
        bag.Twice = (Func<int, int>)(x => x * 2);
        Show((object)bag.Twice(21));
    }

    static void Streams()
    {
        var memory = new MemoryStream();
        using (var writer = new BinaryWriter(new BufferedStream(memory, 8), Encoding.UTF8, leaveOpen: true))
        {
            writer.Write("héllo");
            writer.Write7BitEncodedInt(300);
            writer.Write(-1.25m);
        }
        memory.Position = 0;
        var reader = new BinaryReader(memory);
        Show((memory.ToArray(), reader.ReadString(), reader.Read7BitEncodedInt(), reader.ReadDecimal()));
        Try(() => reader.ReadInt32());
        memory.Dispose();
        Try(() => memory.Length);
        Try(() => new MemoryStream(new byte[1]).Write([1, 2]));
        var text = new StreamReader(new MemoryStream([0xFF, 0xFE, .. Encoding.Unicode.GetBytes("one\r\ntwo")]));
        Show((text.ReadLine(), text.ReadToEndAsync().Result, text.CurrentEncoding.WebName,
            Path.GetExtension("a/b.tar.gz")));
    }

    static void Process()
    {
        Environment.SetEnvironmentVariable("CODICIL_MOOD", "calm=ish");
        Show((Environment.GetEnvironmentVariable("CODICIL_MOOD"), Environment.GetEnvironmentVariables()["CODICIL_MOOD"]));
        Environment.SetEnvironmentVariable("CODICIL_MOOD", null);
        Show(Environment.GetEnvironmentVariable("CODICIL_MOOD"));
        Show(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes > 0);
        Show(new FileNotFoundException(null, "save.dat").Message.Trim());
        Console.ForegroundColor = ConsoleColor.Red;
        Console.ResetColor();
        var pool = System.Buffers.ArrayPool<int>.Shared;
        foreach (int length in new[] { -1, 0, 1, 17, 1 << 20 }) Try(() => pool.Rent(length).Length);
        int[] rented = pool.Rent(20);
        rented[3] = 7;
        pool.Return(rented, clearArray: true);
        Show((pool.Rent(30) == rented, rented[3]));
        Try(() => pool.Return(new int[20]));
        Try(() => pool.Return(null));
    }

    static void Input()
    {
        Show((Console.ReadLine().Split(' ').Sum(int.Parse), Console.In.Peek(), Console.Read(), Console.ReadLine(),
            Console.ReadLine()));
        Show((Console.ReadLine().Length, Console.In.ReadToEnd(), Console.ReadLine(), Console.Read(),
            Console.IsInputRedirected));
        Console.SetIn(new StringReader("replaced"));
        Show(Console.ReadLine());
    }

    static void Output()
    {
        TextWriter original = Console.Out, capture = new StringWriter();
        Console.SetOut(capture);
        Console.WriteLine("{0}-{1}", 1, 2.5f);
        Console.Write(7UL);
        Console.SetOut(original);
        Show(capture);
        Console.Out.WriteLine(['o', 'k']);
        Console.Error.WriteLine("not on stdout");
        Console.OpenStandardOutput().Write("raw bytes\n"u8);
    }
}
