// System.Numerics and Math. Floats are printed as bits.
// Runs as trusted, as it uses MemoryMarshal.
using System.Numerics;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

static class Program
{
    static readonly Random Seeded = new(2);

    // The results of these depend on the processor, on a random seed or on uninitialised memory.
    static readonly string[] Unspecified = ["Estimate", "Native", "GetHashCode", "Unsafe"];

    // .NET has a SIMD algorithm and a scalar one for these, which differ in the last bits.
    static readonly Regex Approximate = new(@"^(Vector.\.(Exp|Log2?|Sin|Cos|SinCos)|Matrix4x4\.Invert|Plane\.Transform)$");
    static bool rounding;

    static void Main(string[] args) => RunSections(args, Vectors, Rotations, Matrices, InlinedVectors, Functions,
        BigIntegers, Complexes, WideAndNarrow, Decimals);

    static float Next() => Seeded.Next(-4000, 4000) / 997f;

    static object Sample(Type type, int round)
    {
        if (type.IsByRef)
            return Sample(type.GetElementType(), round);
        if (type == typeof(float))
            return round == 0 ? Math.Abs(Next()) / 2 : Next();
        if (type == typeof(double))
            return (double)Next();
        if (type == typeof(int))
            return Seeded.Next(2);
        if (type.Namespace != "System.Numerics" || type.IsGenericType || !type.IsValueType)
            return null;
        object value = Activator.CreateInstance(type);
        foreach (FieldInfo field in type.GetFields(BindingFlags.Public | BindingFlags.Instance)
            .OrderBy(f => f.MetadataToken))
            field.SetValue(value, Sample(field.FieldType, round));
        return value;
    }

    static string Floats<T>(T value) where T : struct => string.Join(",",
        MemoryMarshal.Cast<T, float>([value]).ToArray().Select(Float));

    static string Float(float value) =>
        rounding || float.IsNaN(value) ? $"{value:G4}" : $"{BitConverter.SingleToInt32Bits(value):x8}";

    static string Bits(object value) => value switch
    {
        float v => Floats(v),
        Vector2 v => Floats(v),
        Vector3 v => Floats(v),
        Vector4 v => Floats(v),
        Quaternion v => Floats(v),
        Plane v => Floats(v),
        Matrix3x2 v => Floats(v),
        Matrix4x4 v => Floats(v),
        ITuple pair => $"{Bits(pair[0])} {Bits(pair[1])}",
        _ => Describe(value),
    };

    /// <summary>Calls every public method whose arguments can be made up.</summary>
    static void EveryOperation(params Type[] types)
    {
        foreach (Type type in types)
        {
            const BindingFlags Own = BindingFlags.Public | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;
            foreach (MethodInfo method in type.GetMethods(Own).OrderBy(m => m.MetadataToken))
            {
                if (method.IsGenericMethod || Unspecified.Any(method.Name.Contains))
                    continue;
                rounding = Approximate.IsMatch($"{type.Name}.{method.Name}");
                ParameterInfo[] parameters = method.GetParameters();
                for (int round = 0; round < (parameters.Length == 0 && method.IsStatic ? 1 : 2); round++)
                {
                    object[] arguments = [.. parameters.Select(p => Sample(p.ParameterType, round))];
                    if (arguments.Contains(null))
                        break;
                    object target = method.IsStatic ? null : Sample(type, round);
                    string result = Outcome(() => Bits(method.Invoke(target, arguments) ?? target));
                    string outputs = string.Concat(parameters.Where(p => p.IsOut)
                        .Select(p => " " + Bits(arguments[p.Position])));
                    Console.WriteLine($"{type.Name}.{method.Name}/{parameters.Length} {result}{outputs}");
                }
            }
        }
        rounding = false;
    }

    static void Vectors() => EveryOperation(typeof(Vector2), typeof(Vector3), typeof(Vector4));
    static void Rotations() => EveryOperation(typeof(Quaternion), typeof(Plane));
    static void Matrices() => EveryOperation(typeof(Matrix3x2), typeof(Matrix4x4));

    static void InlinedVectors()
    {
        float[] edges = [0, -0f, 1, -2.5f, float.NaN, float.PositiveInfinity, float.Epsilon, 3e38f];
        foreach (float edge in edges)
        {
            Vector3 a = new(edge, Next(), -0f), b = new(0, edge, Next());
            Show((Floats(a + b * 2 - -a / b), Floats(Vector3.Min(a, b)), Floats(Vector3.Max(a, b)),
                Floats(Vector3.Abs(a)),
                Floats(Vector3.Clamp(a, -Vector3.One, b)), Floats(Vector3.Normalize(a)), Floats(Vector3.Cross(a, b)),
                Floats(Vector3.Dot(a, b)), Floats(new Vector2(edge, 1).Length()), a == a with { Z = 0 }, a.Equals(a)));
        }
        Vector3 position = Vector3.UnitX;
        Quaternion heading = Quaternion.Identity;
        for (int i = 0; i < 100; i++)
        {
            heading = Quaternion.Normalize(heading * new Quaternion(Next(), Next(), Next(), 9));
            position = Vector3.Lerp(position, Vector3.Transform(position, heading) + Vector3.UnitY, 0.3f);
        }
        Matrix4x4 world = Matrix4x4.CreateScale(2, 3,
            4) * Matrix4x4.CreateFromQuaternion(heading) * Matrix4x4.CreateTranslation(position);
        Show((Floats(world), Matrix4x4.Decompose(world, out Vector3 scale, out heading, out _), Floats(scale),
            Floats(heading)));
        Show(Matrix4x4.Invert(default, out _));
        Try(() => position[edges.Length]);
        Try(() => position.CopyTo(new float[2]));
    }

    static void Functions()
    {
        EveryOperation(typeof(Math), typeof(MathF));
        foreach (double x in new[] { -0.0, 0.5, -2.5, 0.49999999999999994, 1e19, double.NaN, double.NegativeInfinity })
        {
            Show((Math.Round(x), Math.Round(x, MidpointRounding.AwayFromZero), Math.Ceiling(x), Math.Max(x, 0),
                Math.Min(x, 0),
                Math.Pow(x, 0), Math.Pow(-1, x), Math.ILogB(x), x % 2, (int)x, (uint)x, (long)x, (ulong)x, (Half)x));
        }
        foreach (ulong n in new ulong[] { 0, 1, 0x80000000, 0x00F0_0000_0000_1230, ulong.MaxValue })
        {
            Show((BitOperations.PopCount(n), BitOperations.LeadingZeroCount(n),
                BitOperations.TrailingZeroCount((uint)n),
                BitOperations.Log2(n), BitOperations.RotateLeft(n, 68), Math.BigMul(n, n, out ulong low), low,
                BitOperations.Crc32C(1, n)));
        }
    }

    static void BigIntegers()
    {
        BigInteger big = BigInteger.Pow(3, 400), other = BigInteger.Parse("-123456789012345678901234567890");
        Show((big * big / other, big % other, other >> 33, other & big, BigInteger.ModPow(7, big, 1000000007),
            (double)big));
        Show((BigInteger.GreatestCommonDivisor(big, other), $"{other:X} {other:N0}", other.ToByteArray(),
            new BigInteger(1e30)));
        Try(() => (long)other);
    }

    static void Complexes() => EveryComplex(new(3, -4), new(-1, 0), new(0.25, 1.5));

    static void EveryComplex(params Complex[] values) =>
        Show(values.Select(z => (z * z / (z + 2), z.Magnitude, Complex.Sqrt(z), Complex.Exp(z), Complex.Pow(z, z),
            Complex.Asin(z))));

    static void WideAndNarrow()
    {
        Int128 wide = Int128.MaxValue / 1234567;
        Show((wide * -77, wide % 1000003, wide >> 70, (double)wide, (Int128)(-1e30), UInt128.MaxValue / (UInt128)wide));
        Try(() => checked(wide * wide));
        Show(((Half)1 / (Half)3, (Half)65520f, (float)Half.Epsilon, Half.Sqrt((Half)2), byte.CreateSaturating(-4),
            int.CreateTruncating(wide)));
    }

    static void Decimals()
    {
        for (int i = 0; i < 20; i++)
        {
            decimal a = new(Seeded.Next(), Seeded.Next(), i, i % 2 == 0, (byte)(i + 5)), b = (decimal)Next();
            Show((a + b, a * b, a / b, a % b, Math.Round(a, 3), (double)a, (long)a, a.CompareTo(b)));
        }
        decimal largest = decimal.MaxValue;
        Try(() => largest + 1);
        Try(() => largest / (largest - largest));
    }
}
