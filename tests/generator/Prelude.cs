// What generated programs share: the checksum, the driver and some small generic code.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;

interface IStep
{
    int Step(int x);
}

sealed class Fault(int code) : Exception
{
    public int Code => code;
}

sealed class Cell<T>(T value)
{
    public T Value = value;
}

static class Prelude
{
    static readonly int[] Inputs = [0, 1, -1, 7, 200, -40000, int.MaxValue, int.MinValue, 3, 65536];
    static ulong checksum;
    static bool tracing;

    /// <summary>Prints one line. Given seeds as arguments, runs only those; "trace" prints every value mixed.</summary>
    public static void Check(string[] args, int seed, Action reset, Action<int, long> run, Action observe)
    {
        if (args.Length > 0 && Array.IndexOf(args, seed.ToString()) < 0)
            return;
        tracing = Array.IndexOf(args, "trace") >= 0;
        checksum = 0;
        int escapes = 0;
        for (int round = 0; round < Inputs.Length; round++)
        {
            reset();
            try
            {
                run(Inputs[round], (long)Inputs[(round * 3 + 1) % Inputs.Length] << (round % 3 * 16));
            }
            catch (Exception e)
            {
                escapes++;
                Mix(e);
            }
            observe();
        }
        Console.WriteLine($"{seed} {checksum:x16} escapes={escapes}");
    }

    public static void Mix(long value, [CallerLineNumber] int line = 0)
    {
        if (tracing)
            Trace(value, line);
        checksum = (checksum ^ (ulong)value ^ (checksum >> 29)) * 0x9E3779B97F4A7C15 + 1;
    }

    public static void Mix(Exception e, [CallerLineNumber] int line = 0) => Mix(e.HResult, line);

    /// <summary>The sign and payload of a NaN are unspecified, so all count as one.</summary>
    public static long Bits(double value) => double.IsNaN(value) ? 1 : BitConverter.DoubleToInt64Bits(value);

    public static bool Note(bool condition)
    {
        Mix(condition ? 11 : 13);
        return condition;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Trace(long value, int line) => Console.WriteLine($"line {line}: {value}");

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Opaque<T>(T value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Store<T>(ref T target, T value) => target = value;

    public static T Same<T>(T value) => value;
    public static T Reboxed<T>(T value) => (T)(object)value;
    public static T? Maybe<T>(bool present, T value) where T : struct => present ? value : null;
    public static ref T Either<T>(bool first, ref T a, ref T b) => ref first ? ref a : ref b;
    public static void Swap<T>(ref T a, ref T b) => (a, b) = (b, a);
    public static T MultiplyAdd<T>(T a, T b, T c) where T : INumber<T> => a * b + c;
    public static int StepCopy<T>(T target, int x) where T : IStep => target.Step(x) + target.Step(1);
    public static int StepInPlace<T>(ref T target, int x) where T : IStep => target.Step(x);

    public static T Exchange<T>(ref T target, T value)
    {
        T old = target;
        target = value;
        return old;
    }
}
