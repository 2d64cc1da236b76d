// Does what its first argument names.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;
using System.Threading;
using System.Threading.Tasks;

static class Misbehave
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail(string reason) => throw new FormatException(reason);

    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    static int Main(string[] args)
    {
        switch (args[0])
        {
            case "echo": Console.WriteLine(string.Join("|", args[1..])); break;
            case "return": return 7;
            case "exit": try { Environment.Exit(9); } finally { Console.WriteLine("finally"); } break;
            case "helper": Console.WriteLine(Helper.Twice(21)); break;
            case "throw": Fail("bad move"); break;
            case "loop": try { } finally { while (args.Length > 0) { } } break;
            case "sleep": Thread.Sleep(60_000); break;
            case "recurse": return Recurse(0);
            case "hoard": for (var kept = new List<int[]>(); ;) kept.Add(new int[100]);
            case "deadlock": new TaskCompletionSource().Task.Wait(); break;
            case "file": File.ReadAllText("/etc/hostname"); break;
            case "thread": new Thread(() => { }).Start(); break;
            case "sse": Sse.Add(Vector128<float>.One, Vector128<float>.One); break;
        }
        return 0;
    }
}
