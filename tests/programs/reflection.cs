// Reflection over script and library types.
#nullable enable annotations
// Runs as trusted, as it uses Marshal and Assembly.Load.
using System.Diagnostics;
using System.Reflection;
using System.Runtime.InteropServices;

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
class NoteAttribute(object value, params int[] numbers) : Attribute
{
    public Type Kind;
    public DayOfWeek[] Days { get; set; }
    public override string ToString() => Describe((value, numbers, Kind, Days));
}

class TypedAttribute<T> : Attribute;
interface IShape<in T> { int Sides { get; } string Draw(T pen) => "default"; }
[Flags] enum Access : short { None, Read, Write, [Note("all")] All = -1 }
struct Point { public int X; public string Label; public int Move(int by) => X += by; }
[StructLayout(LayoutKind.Sequential)] struct Native { public bool Flag; public char Letter; public double Real; }
class Pool<T, U> where T : struct, IComparable<T> where U : class, new() { public class Slot<V> { public T[] Items; } }

[Note("base", 1, 2, Kind = typeof(List<int[]>))]
abstract class Figure
{
    protected static long made = 3;
    [Note(Access.Read)] public virtual int Sides => 0;
    public abstract void Scale(ref int size, out string note, in double by = 1.5);
}

[Note(new[] { "a", null }, Days = [DayOfWeek.Friday]), Typed<Point>, Serializable]
class Square : Figure, IShape<string>
{
    public const decimal Ratio = 1.25m;
    public const string Title = "square";
    public static readonly Point Origin = new() { X = 4 };
    public Dictionary<string, List<object?>?> Tags = [];
    volatile int hidden = 9;

    public Square() { }
    internal Square(int hidden) => this.hidden = hidden;

    public event Action? Changed;
    public override int Sides => 4;
    public string? this[int index, Access access = Access.Write] { get => $"{index} {access}"; set =>
        Changed?.Invoke(); }

    public override void Scale(ref int size, out string note, in double by) => note = $"{size *= 2} {by}";
    [return: Note('r')] public static T Larger<T>([Note(2.5f)] T a, T b) where T : IComparable<T> =>
        a.CompareTo(b) > 0 ? a : b;
    public static int? Fail(int? code) => code ?? throw new InvalidOperationException("no code");
}

static class Program
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    static void Main(string[] args) => RunSections(args, Types, Members, Attributes, Invoking, Fields, Activation,
        Generics, Delegates, InterfaceMaps, Names, Assemblies, ArrayMethods, Nullability, Stacks, Marshalling, Bodies);

    static void Types()
    {
        Type[] types =
        [
            typeof(Square), typeof(Access), typeof(Point?), typeof(IShape<>), typeof(Pool<,>.Slot<>), typeof(void),
            typeof(Pool<int, object>.Slot<string>), typeof(Point[,][]), typeof(int*), typeof(int).MakeByRefType(),
            typeof(int).MakeArrayType(1), typeof(Pool<,>).GetGenericArguments()[0], typeof(Span<byte>), typeof(Action),
            typeof(Square).GetMethod("Larger").GetGenericArguments()[0].MakeArrayType(), typeof(delegate*<int, void>),
        ];
        foreach (Type t in types)
        {
            Try(() => (t, t.Name, t.Namespace, t.FullName, t.BaseType, t.DeclaringType, t.Attributes,
                t.GetElementType()));
            Try(() => (t.IsValueType, t.IsEnum, t.IsByRefLike, t.IsSZArray, t.ContainsGenericParameters, t.IsVisible));
            Try(() => (t.GetInterfaces(), t.GetGenericArguments(), types.Where(t.IsAssignableFrom),
                Type.GetTypeCode(t)));
        }
        Show((Enum.GetValues<Access>(), (Access)3, (Access)8, Enum.Parse<Access>("read, write", true)));
    }

    static void Members()
    {
        foreach (Type type in new[] { typeof(Square), typeof(IShape<>), typeof(Access),
            typeof(KeyValuePair<int, Point>) })
        {
            foreach (MemberInfo m in type.GetMembers(Any).OrderBy(m => m.MetadataToken).ThenBy(m => m.Name))
            {
                Try(() => (m.MemberType, m, m.DeclaringType, m switch
                {
                    MethodInfo x => (object)(x.Attributes, x.CallingConvention, x.GetBaseDefinition().DeclaringType,
                        x.GetParameters()
                        .Select(p => (p.Name, p.Attributes, p.DefaultValue, p.GetRequiredCustomModifiers()))),
                    FieldInfo x => (x.Attributes, x.IsLiteral ? x.GetRawConstantValue() : null,
                    x.GetRequiredCustomModifiers()),
                    PropertyInfo x => (x.GetAccessors(true), x.GetIndexParameters()),
                    EventInfo x => (x.AddMethod, x.EventHandlerType),
                    _ => null,
                }));
            }
        }
        Try(() => typeof(Math).GetMethod("Abs"));
        Show((typeof(Math).GetMethod("Abs", [typeof(byte)]), typeof(Pool<,>).GetNestedTypes(),
            typeof(Square).GetDefaultMembers()));
    }

    static void Attributes()
    {
        MethodInfo larger = typeof(Square).GetMethod("Larger");
        Try(() => typeof(Square).GetCustomAttributes(true));
        Try(() => typeof(Square).GetCustomAttributesData());
        Try(() => typeof(Figure).GetCustomAttributesData());
        Try(() => Attribute.GetCustomAttributes(typeof(Square).GetProperty("Sides"), true));
        Try(() => (larger.ReturnParameter.GetCustomAttributes(), larger.GetParameters()[0].CustomAttributes));
        Try(() => (typeof(Access).GetField("All").GetCustomAttributes(),
            typeof(Square).IsDefined(typeof(TypedAttribute<Point>))));
        Try(() => typeof(Program).Assembly.GetCustomAttributesData().Select(a => a.AttributeType.Name));
        Try(() => (typeof(Native).StructLayoutAttribute.Value, typeof(Native).StructLayoutAttribute.Pack));
    }

    static void Invoking()
    {
        MethodInfo scale = typeof(Figure).GetMethod("Scale"), fail = typeof(Square).GetMethod("Fail");
        object[] arguments = [(short)4, null, Type.Missing];
        Try(() => scale.Invoke(new Square(), arguments));
        arguments[0] = 4;
        for (int i = 0; i < 4; i++)
            Try(() => (scale.Invoke(new Square(), arguments), arguments, fail.Invoke(null, [i])));
        Try(() => fail.Invoke(null, [null]));
        Try(() => fail.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [null], null));
        Try(() => fail.Invoke(null, ["text"]));
        Try(() => fail.Invoke(null, []));
        Try(() => scale.Invoke(null, arguments));
        Try(() => scale.Invoke("wrong", arguments));
        object point = new Point();
        Try(() => (typeof(Point).GetMethod("Move").Invoke(point, [(byte)5]), ((Point)point).X));
        Try(() => typeof(int?).GetProperty("HasValue").GetValue(3));
        Try(() => typeof(string).GetMethod("GetPinnableReference").Invoke("ref", null));
        Try(() => typeof(Square).InvokeMember("Item", BindingFlags.GetProperty, null, new Square(), [1, Access.All]));
        Try(() => MethodInvoker.Create(fail).Invoke(null, 6));
        var square = new Square();
        typeof(Square).GetEvent("Changed").AddEventHandler(square, () => Show("changed"));
        typeof(Square).GetProperty("Item").SetValue(square, "x", [0, Access.Read]);
    }

    static void Fields()
    {
        FieldInfo hidden = typeof(Square).GetField("hidden", Any), made = typeof(Figure).GetField("made", Any);
        var square = new Square();
        hidden.SetValue(square, 'a');
        made.SetValue(null, 12);
        Show((hidden.GetValue(square), made.GetValue(null), typeof(Square).GetField("Ratio").GetValue(null)));
        Try(() => ((Point)typeof(Square).GetField("Origin").GetValue(null)).X);
        Try(() => typeof(Square).GetField("Origin").SetValue(null, new Point()));
        Try(() => typeof(Square).GetField("Title").SetValue(null, ""));
        Try(() => hidden.SetValue(square, 1L));
        Try(() => hidden.GetValue(null));
        Try(() => FieldInfo.GetFieldFromHandle(hidden.FieldHandle));
        var point = new Point();
        typeof(Point).GetField("Label").SetValueDirect(__makeref(point), "direct");
        Show((point.Label, typeof(Point).GetField("X").GetValueDirect(__makeref(point))));
    }

    static void Activation()
    {
        Type[] types =
        [
            typeof(Square), typeof(Point), typeof(int?), typeof(Figure), typeof(IDisposable), typeof(string),
            typeof(List<>),
            typeof(int[]), typeof(void), typeof(Span<int>), typeof(DBNull), typeof(Action),
        ];
        foreach (Type type in types)
        {
            Try(() => Activator.CreateInstance(type));
            Try(() => RuntimeHelpers.GetUninitializedObject(type).GetType());
        }
        Try(() => (Activator.CreateInstance(typeof(string), 'x', 3),
            Activator.CreateInstance(typeof(Square), Any, null, [1], null)));
        Try(() => Activator.CreateInstance(typeof(List<int>), -1));
    }

    static void Generics()
    {
        foreach (Type first in new[] { typeof(int), typeof(string), typeof(int?), typeof(Point), typeof(int*),
            typeof(Span<int>) })
            Try(() => typeof(Pool<,>).MakeGenericType(first, typeof(Square)));
        Try(() => typeof(Pool<,>).MakeGenericType(typeof(int), typeof(Figure)));
        Try(() => typeof(Pool<,>).GetGenericArguments()
            .Select(p => (p.GenericParameterAttributes, p.GetGenericParameterConstraints())));
        MethodInfo larger = typeof(Square).GetMethod("Larger"), closed = larger.MakeGenericMethod(typeof(double));
        Show((closed, closed.Invoke(null, [1.5, 2]), closed.GetGenericMethodDefinition() == larger));
        Try(() => larger.GetGenericArguments()[0].DeclaringMethod);
        Try(() => larger.MakeGenericMethod(typeof(object)));
        Try(() => larger.Invoke(null, [1, 2]));
        Try(() => MethodBase.GetMethodFromHandle(typeof(List<>).GetMethod("Add").MethodHandle,
            typeof(List<Point>).TypeHandle));
        Try(() => typeof(int).MakeByRefType().MakeArrayType());
    }

    static void Delegates()
    {
        MethodInfo concat = typeof(string).GetMethod("Concat", [typeof(string), typeof(string)]);
        Try(() => concat.CreateDelegate<Func<string, object>>("first ")("second"));
        Try(() => concat.CreateDelegate<Func<object, string, string>>());
        Try(() => typeof(IShape<string>).GetMethod("Draw").CreateDelegate<Func<Square, string,
            string>>()(new Square(), ""));
        Try(() => typeof(Figure).GetMethod("get_Sides").CreateDelegate<Func<int>>(new Square()).Method.DeclaringType);
        Try(() => typeof(Figure).GetMethod("get_Sides").CreateDelegate<Func<Figure, long>>());
        Try(() => Delegate.CreateDelegate(typeof(Func<string>), "by name", "toupperinvariant", true).DynamicInvoke());
        Try(() => Delegate.CreateDelegate(typeof(Func<int?, int?>), typeof(Square), "Fail").DynamicInvoke(2));
    }

    static void InterfaceMaps()
    {
        Try(() => typeof(Square).GetInterfaceMap(typeof(IShape<string>))
            .TargetMethods.Select(m => (m, m.DeclaringType)));
        Try(() => typeof(List<int>).GetInterfaceMap(typeof(ICollection)).TargetMethods);
        Try(() => typeof(Square).GetInterfaceMap(typeof(IDisposable)));
    }

    static void Names()
    {
        string[] names =
        [
            "Square", "square", "System.Int32[,]*&", "Pool`2+Slot`1[System.Int32,Square,Point]", "System.Uri",
            "System.Collections.Generic.Stack`1[[Point, reflection]], System.Collections", "System.String, mscorlib",
            "A[",
        ];
        foreach (string name in names)
            Show((Outcome(() => Type.GetType(name, true)), Outcome(() => Type.GetType(name, false, true))));
        Try(() => Type.GetType("A, Nowhere"));
    }

    static void Assemblies()
    {
        Assembly own = Assembly.GetExecutingAssembly();
        Try(() => (own.FullName, own == Assembly.GetEntryAssembly(), own.EntryPoint, own.ManifestModule.ScopeName,
            own.IsDynamic));
        Try(() => (own.GetTypes().Where(t => !t.FullName.Contains('<')), own.GetExportedTypes(),
            own.GetManifestResourceNames()));
        Try(() => own.GetReferencedAssemblies());
        Try(() => (typeof(object).Assembly.GetName(), Assembly.Load("System.Linq").GetType("System.Linq.Enumerable")));
        Try(() => (own.ManifestModule.ModuleVersionId != Guid.Empty,
            AppDomain.CurrentDomain.GetAssemblies().Contains(own)));
        Try(() => own.ManifestModule.ResolveMember(typeof(Point).GetField("X").MetadataToken));
    }

    static void ArrayMethods()
    {
        Type type = typeof(string[,]);
        Try(() => (type.GetConstructors(), type.GetMethods(Any | BindingFlags.DeclaredOnly)));
        object grid = type.GetConstructor([typeof(int), typeof(int)]).Invoke([1, 2]);
        type.GetMethod("Set").Invoke(grid, [0, 1, "set"]);
        Show((grid, type.GetMethod("Get").Invoke(grid, [0, 1]), Activator.CreateInstance(typeof(int[]), 2)));
    }

    static void Nullability()
    {
        static object Tree(NullabilityInfo info) => (info.ReadState, info.GenericTypeArguments.Select(Tree));
        var context = new NullabilityInfoContext();
        Show((Tree(context.Create(typeof(Square).GetField("Tags"))),
            Tree(context.Create(typeof(Square).GetProperty("Item")))));
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static object Outer<T>(T value, bool fail) => Inner(ref fail);

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static object Inner(ref bool fail) => fail
        ? throw new FormatException()
        : (new StackTrace().GetFrames()[..2].Select(f => f.GetMethod().Name), new StackFrame(1).GetMethod().Name,
            MethodBase.GetCurrentMethod());

    static void Stacks()
    {
        Try(() => Outer(1, false));
        try
        {
            Outer("s", true);
        }
        catch (FormatException e)
        {
            Try(() => e.StackTrace.Split('\n').Select(line => line.Split(" in ")[0]));
            Try(() => (e.TargetSite, e.Source, new StackTrace(e).FrameCount));
        }
    }

    static void Marshalling()
    {
        foreach (Type type in new[] { typeof(Native), typeof(Point), typeof(bool), typeof(char), typeof(Guid),
            typeof(Square) })
            Try(() => Marshal.SizeOf(type));
        Try(() => Marshal.OffsetOf<Native>("Letter"));
    }

    static void Bodies()
    {
        MethodBody body = typeof(Harness).GetMethod("Outcome").GetMethodBody();
        Show((body.GetILAsByteArray().Length, body.LocalVariables,
            body.ExceptionHandlingClauses.Select(c => c.CatchType)));
    }
}
