// Compiled into each test program. A program prints what it sees, and dotnet says what is right.
global using System;
global using System.Collections;
global using System.Collections.Generic;
global using System.Linq;
global using System.Runtime.CompilerServices;
global using System.Text;
global using static Harness;

static class Harness
{
    /// <summary>Runs each section, or only those named in <paramref name="args"/>.</summary>
    public static void RunSections(string[] args, params Action[] sections)
    {
        foreach (Action section in sections)
        {
            string name = section.Method.Name;
            if (args.Length > 0 && Array.IndexOf(args, name) < 0)
                continue;
            Console.WriteLine($"== {name}");
            try
            {
                section();
            }
            catch (Exception e)
            {
                Console.WriteLine($"section failed: {Describe(e)}");
            }
        }
    }

    /// <summary>Prints values after the number of the line that computed them.</summary>
    public static void Show(object value, [CallerLineNumber] int line = 0) =>
        Console.WriteLine($"{line}: {Describe(value)}");

    /// <summary>Prints the result, or the exception.</summary>
    public static void Try(Func<object> compute, [CallerLineNumber] int line = 0) => Show(Outcome(compute), line);

    public static void Try(Action act, [CallerLineNumber] int line = 0) => Try(() => { act(); return "done"; }, line);

    public static string Outcome(Func<object> compute)
    {
        try
        {
            return Describe(compute());
        }
        catch (Exception e)
        {
            return Describe(e);
        }
    }

    public static string Describe(object value)
    {
        switch (value)
        {
            case null:
                return "null";
            case string text:
                return text;
            case Exception e:
                return $"{e.GetType()}: {e.Message}" + (e.InnerException is { } inner ? $" <- {Describe(inner)}" : "");
            case IEnumerable items:
                var parts = new List<string>();
                foreach (object item in items)
                    parts.Add(Describe(item));
                return $"[{string.Join(", ", parts)}]";
            case ITuple tuple:
                var members = new string[tuple.Length];
                for (int i = 0; i < members.Length; i++)
                    members[i] = Describe(tuple[i]);
                return string.Join(" | ", members);
            default:
                return value.ToString();
        }
    }
}
