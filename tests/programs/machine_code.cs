// The places where machine code has a rule of its own: edge values of each operation, and the ways in and out of frames.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;

interface IShape { int Sides(float scale, long bias); }
class Square : IShape { public virtual int Sides(float scale, long bias) => (int)(4 * scale + bias); }
class Rhombus : Square { public override int Sides(float scale, long bias) => -base.Sides(scale, bias); }
struct Dot : IShape { public int Sides(float scale, long bias) => (int)bias; }

record struct Three(byte A, byte B, byte C);
record struct Mixed(string Name, double Weight, object Tag);
[InlineArray(41)] struct Long { string first; }

static class MachineCode
{
    static readonly long[] Integers =
        [0, 1, -1, 2, -2, 3, 6, -7, 255, 65536, int.MaxValue, int.MinValue, uint.MaxValue, 1L << 53, long.MaxValue, long.MinValue, -1234567890123];
    static readonly double[] Floats =
        [0, -0.0, 0.5, -0.5, 1.5, 2.5, -1, 2147483647.5, -2147483649, 4294967296, 9.3e18, 1.9e19, double.NaN, double.NegativeInfinity];

    static ulong digest;
    static void Mix<T>(T value) { foreach (char c in $"{value};") digest = (digest ^ c) * 1099511628211; }
    static void Try<T>(Func<T> compute) { try { Mix(compute()); } catch (ArithmeticException e) { Mix(e.GetType().Name); } }
    static void Report(string what) => Console.WriteLine($"{what} {digest:x}");

    static void DivideByConstants()
    {
        foreach (long n in Integers)
        {
            (int i, uint u, ulong w) = ((int)n, (uint)n, (ulong)n);
            Mix((i / 2, i % 2, i / 3, i % 7, i / 1024, i % 1024, i / int.MaxValue, i / -5, i % -5));
            Mix((u / 3, u % 7, u / 641, u % 2147483647, u / 4294967295, u % 3000000000));
            Mix((n / 2, n % 2, n / 3, n % 10, n / 4096, n % 2147483647, n / long.MaxValue, n % 10000000000));
            Mix((w / 3, w % 7, w / 10, w % 10000000000, w / long.MaxValue, w % ulong.MaxValue));
        }
    }

    static void Pairs()
    {
        foreach (long a in Integers)
            foreach (long b in Integers)
            {
                Try(() => (int)a / (int)b); Try(() => a % b); Try(() => (uint)a % (uint)b); Try(() => (ulong)a / (ulong)b);
                Try(() => checked(a - b)); Try(() => checked(a * b)); Try(() => checked(unchecked((uint)a) * unchecked((uint)b)));
                Try(() => checked(unchecked((ulong)a) + unchecked((ulong)b))); Try(() => checked(unchecked((int)a) + unchecked((int)b)));
                Mix((a << (int)b, (int)a >> (int)b, (ulong)a >> (int)b, Math.Min(a, b), Math.Max((int)a, (int)b)));
                Mix((BitOperations.RotateLeft((uint)a, (int)b), BitOperations.RotateLeft((ulong)a, (int)b), Math.BigMul((ulong)a, (ulong)b, out _)));
            }
        foreach (double a in Floats)
            foreach (double b in Floats)
                Mix((a == b, a != b, a < b, !(a < b), a >= b, !(a >= b), Math.Min(a, b), MathF.Max((float)a, (float)b), a % b,
                     Math.FusedMultiplyAdd(a, b, 0.1)));
    }

    static void Conversions()
    {
        foreach (double x in Floats)
        {
            Mix(((int)x, (uint)x, (long)x, (ulong)x, (int)(float)x, -x, Math.Abs(x), Math.Sqrt(x)));
            Mix((Math.Floor(x), Math.Ceiling(x), Math.Round(x), Math.Truncate(x), MathF.Round((float)x)));
            Try(() => checked((long)x)); Try(() => checked((ulong)x)); Try(() => checked((short)x));
        }
        foreach (long n in Integers)
            Mix(((double)(ulong)n, (float)(ulong)n, (float)n, (sbyte)n, (ushort)n, BitOperations.LeadingZeroCount((ulong)n),
                 BitOperations.TrailingZeroCount((int)n), BitOperations.PopCount((ulong)n)));
    }

    // The arguments change registers in cycles, and some have none.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Shuffle(int depth, long a, float b, Three c, long d, float e, long f, double g, Mixed h) =>
        depth == 0 ? a + 2 * b + c.C + 3 * d + 4 * e + 5 * f + g + h.Weight : 1 + Shuffle(depth - 1, d, e, new(c.C, c.A, c.B), f, b, a, h.Weight, h with { Weight = g });

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Long Rotate(Long names, int by)
    {
        Long rotated = default;
        for (int i = 0; i < 41; i++) rotated[(i + by) % 41] = names[i];
        return rotated;
    }

    // Far deeper than one session on the native stack reaches.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Descend(int depth, bool throws)
    {
        if (depth == 0) return throws ? throw new InvalidOperationException("bottom") : 0;
        try { return depth + Descend(depth - 1, throws); }
        catch (InvalidOperationException) when (depth == 3000) { return -1; }
        finally { digest += (ulong)depth; }
    }

    static void Frames()
    {
        var shapes = new List<IShape>();
        var cells = new Mixed[7];
        Long names = default;
        for (int i = 0; i < 300; i++)
        {
            Mix(Shuffle(i % 7, i, 0.5f, new(1, 2, 3), -i, 0.25f, 1L << 40, 0.125, new("h", 3, null)));
            shapes.Add((i % 3) switch { 0 => new Square(), 1 => new Rhombus(), _ => new Dot() });
            cells[i % 7] = new($"cell {i}", i, shapes[i / 2]);
            names[i % 41] = $"name {i}";
            names = Rotate(names, i);
        }
        Mix(shapes.Sum(shape => shape.Sides(1.5f, 2) + (shape is Square ? 1 : 0) + (shape as Rhombus)?.Sides(1, 1) ?? 7));
        Mix(string.Join(",", cells) + names[0] + names[40]);
        Mix((Descend(6000, false), Descend(6000, true)));

        object[] strings = new string[1];
        foreach (object value in new object[] { "fits", null, 1 })
            try { strings[0] = value; Mix("stored"); } catch (ArrayTypeMismatchException) { Mix("mismatch"); }
    }

    static void Main()
    {
        foreach (Action section in new Action[] { DivideByConstants, Pairs, Conversions, Frames })
        {
            section();
            Report(section.Method.Name);
        }
    }
}
