// Newtonsoft.Json, unchanged from the SDK's copy.
using Newtonsoft.Json;
using Newtonsoft.Json.Converters;
using Newtonsoft.Json.Linq;

enum Rarity { Common, Rare }

record Item(string Name, [property: JsonConverter(typeof(StringEnumConverter))] Rarity Rarity, decimal? Price);

class Save
{
    [JsonProperty("id")] public Guid Id = new("01234567-89ab-cdef-0123-456789abcdef");
    [JsonIgnore] public int Scratch = 5;
    public DateTime When { get; set; } = new(2020, 2, 29, 1, 2, 3, DateTimeKind.Utc);
    public List<Item> Items { get; set; }
    public Dictionary<int, double[]> Paths { get; set; }
    public int[,] Grid { get; set; }
    public object Extra { get; set; }
}

static class Program
{
    static void Main(string[] args) => RunSections(args, RoundTrip, References, Trees, Errors);

    static void RoundTrip()
    {
        var save = new Save
        {
            Items = [new("r\"ope", Rarity.Common, 1.50m), new("lämp", Rarity.Rare, null)],
            Paths = new() { [3] = [0.1, 1e300, double.NaN] },
            Grid = new[,] { { 1, 2 }, { 3, 4 } },
            Extra = new { Bytes = new byte[] { 1, 2, 3 }, Span = TimeSpan.FromMinutes(90) },
        };
        string json = JsonConvert.SerializeObject(save, Formatting.Indented);
        Show(json);
        Show(JsonConvert.SerializeObject(JsonConvert.DeserializeObject<Save>(json)));
    }

    static void References()
    {
        var save = new Save();
        save.Extra = save;
        Try(() => JsonConvert.SerializeObject(save));
        var settings = new JsonSerializerSettings
        {
            PreserveReferencesHandling = PreserveReferencesHandling.Objects,
            TypeNameHandling = TypeNameHandling.Objects,
        };
        string json = JsonConvert.SerializeObject(save, settings);
        var copy = (Save)JsonConvert.DeserializeObject(json, settings);
        Show((json, copy.Extra == copy));
    }

    static void Trees()
    {
        var tree = JObject.Parse("{ a: [1, 2.5, { b: 'x' }], big: 123456789012345678901234567890, /* note */ c: null }");
        tree.Merge(JObject.FromObject(new { a = new[] { 9 }, d = true }));
        Show((tree.ToString(Formatting.None), tree.SelectTokens("$.a[?(@ > 2)]").Select(t => t.Path)));
        dynamic loose = tree;
        Show(((string)loose.a[2].b, (int)(loose.a[0] + 4)));
    }

    static void Errors()
    {
        foreach (string json in new[] { "{", "[1]", "{ id: 5 }", "{ Items: [{ Rarity: 'Epic' }] }" })
            Try(() => JsonConvert.DeserializeObject<Save>(json));
    }
}
