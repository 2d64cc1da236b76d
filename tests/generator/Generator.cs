// Writes C# programs that depend only on their seeds. Compile the output with Prelude.cs.
// usage: generator OUTPUT FIRST_SEED COUNT
using System;
using System.IO;
using System.Linq;

static class Generator
{
    static int Main(string[] args)
    {
        if (args.Length != 3 || !int.TryParse(args[1], out int first) || !int.TryParse(args[2], out int count))
        {
            Console.Error.WriteLine("usage: generator OUTPUT FIRST_SEED COUNT");
            return 2;
        }

        using var output = new StreamWriter(args[0]);
        output.WriteLine("using System;\nusing System.Numerics;\nusing System.Runtime.CompilerServices;");
        output.WriteLine("using System.Runtime.InteropServices;\nusing static Prelude;\n");
        foreach (int seed in Enumerable.Range(first, count))
            output.WriteLine(new ProgramWriter(seed).Write());

        output.WriteLine("static class Batch\n{\n    static void Main(string[] args)\n    {");
        foreach (int seed in Enumerable.Range(first, count))
            output.WriteLine($"        Check(args, {seed}, P{seed}.Reset, P{seed}.Run, P{seed}.Observe);");
        output.WriteLine("    }\n}");
        return 0;
    }
}
