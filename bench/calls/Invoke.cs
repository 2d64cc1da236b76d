// .NET's own reflective call, to set beside call/add/reflective. It runs on `dotnet`, with the JIT.
using System;
using System.Diagnostics;
using System.Reflection;

static class Program
{
    public static int Add(int a, int b) => a + b;

    static void Main()
    {
        const int Calls = 5_000_000;
        MethodInfo add = typeof(Program).GetMethod(nameof(Add));
        double best = 0;
        for (int round = 0; round < 5; round++)
        {
            var clock = Stopwatch.StartNew();
            int sum = 0;
            for (int i = 0; i < Calls; i++) sum = (int)add.Invoke(null, [sum, 1]);
            best = Math.Max(best, sum / clock.Elapsed.TotalSeconds);
        }
        Console.WriteLine($"call/add/MethodInfo.Invoke (.NET)   items_per_second={best / 1e6:F1}M/s");
    }
}
