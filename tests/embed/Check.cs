using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

static class Check
{
    public static void Equal<T>(T actual, T expected, [CallerLineNumber] int line = 0)
    {
        if (!EqualityComparer<T>.Default.Equals(actual, expected))
            throw new Exception($"line {line}: expected {expected}, got {actual}");
    }

    public static string Throws<T>(Action action, [CallerLineNumber] int line = 0) where T : Exception
    {
        try { action(); }
        catch (T thrown) when (thrown.GetType() == typeof(T)) { return thrown.Message; }
        throw new Exception($"line {line}: expected {typeof(T)}");
    }
}
