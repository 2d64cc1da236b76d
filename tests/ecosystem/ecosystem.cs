// Libraries from NuGet, unchanged.
using Jitter2;
using Jitter2.Collision.Shapes;
using Jitter2.Dynamics;
using Jitter2.LinearMath;
using Markdig;
using MoonSharp.Interpreter;
using YamlDotNet.Serialization;
using YamlDotNet.Serialization.NamingConventions;

public class Monster
{
    public string Name { get; set; }
    public int HitPoints { get; set; }
    public List<double> Speeds { get; set; }
    public Dictionary<string, DayOfWeek> Habits { get; set; }

    public int Hurt(int damage) => HitPoints -= damage;
}

static class Program
{
    static void Main(string[] args) => RunSections(args, Lua, Physics, Yaml, Markdown);

    static void Lua()
    {
        UserData.RegisterType<Monster>();
        var script = new Script(CoreModules.Preset_SoftSandbox);
        script.Options.DebugPrint = Console.WriteLine;
        script.Globals["monster"] = new Monster { Name = "orc", HitPoints = 30 };
        script.Globals["twice"] = (Func<int, int>)(n => n * 2);
        Show(script.DoString("""
            local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
            local squares = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i * i) end end)
            print(fib(15), squares(), squares(), twice(21), monster.Hurt(4), monster.Name)
            local words = {}
            for word in ("the quick brown fox"):gmatch("%a+") do words[#words + 1] = word:upper() end
            table.sort(words)
            print(table.concat(words, ","), string.format("%5.2f %x", math.pi, 255))
            print(setmetatable({}, { __index = function(_, key) return key .. "!" end }).hello)
            print(pcall(function() local none; return none.field end))
            return #words / 3
            """).Number);
        Try(() => script.DoString("x = = 1"));
    }

    static void Physics()
    {
        // In its regular mode, the solver gives different results from run to run on dotnet too.
        using var world = new World { SolveMode = SolveMode.Deterministic };
        RigidBody floor = world.CreateRigidBody();
        floor.AddShape(new BoxShape(40, 1, 40));
        floor.MotionType = MotionType.Static;
        var bodies = new List<RigidBody>();
        for (int i = 0; i < 12; i++)
        {
            RigidBody body = world.CreateRigidBody();
            body.AddShape(i % 3 == 0 ? new SphereShape(0.5f) : new BoxShape(1));
            body.Position = new JVector(i % 4 * 1.5f + i * 0.03f, 1.5f + i / 4 * 1.2f, i * 0.02f);
            bodies.Add(body);
        }
        for (int step = 1; step <= 120; step++)
        {
            world.Step(1f / 60, multiThread: false);
            if (step % 30 == 0)
                Show(bodies.Select(body => (body.Position.X, body.Position.Y, body.Position.Z)));
        }
    }

    static void Yaml()
    {
        IDeserializer reader = new DeserializerBuilder().WithNamingConvention(CamelCaseNamingConvention.Instance)
            .Build();
        var monsters = reader.Deserialize<List<Monster>>("""
            - name: "orc \u00e9"
              hitPoints: 0x1F
              speeds: &usual [1.5, .inf, -2e3]
              habits: { hunts: Friday }
            - name: >
                cave
                troll
              speeds: *usual
            """);
        Show(new SerializerBuilder().Build().Serialize(monsters));
        Try(() => reader.Deserialize<Monster>("hitPoints: many"));
        Try(() => reader.Deserialize<object>("a: [1, 2"));
    }

    static void Markdown()
    {
        const string Source = """
            # Title *one*

            Some **bold**, ~~gone~~, `code`, &copy; and a [link](/there "title").[^note]

            1. first
               - [x] nested
            > quoted

            | a | b |
            |--:|:--|
            | 1 | 2 |

            ```cs
            if (a < b) { }
            ```

            [^note]: A footnote.
            """;
        MarkdownPipeline pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();
        Show(Markdig.Markdown.ToHtml(Source, pipeline));
        Show(Markdig.Markdown.ToPlainText(Source, pipeline));
    }
}
