using System;
using System.Collections.Generic;
using System.Linq;

public static class Guest
{
    public static string Greet()
    {
        Console.Write("to the host");
        Console.Error.Write("and its log");
        return string.Join(",", new SortedSet<int> { 3, 1, 2 }.Select(x => x * 1.5));
    }

    public static bool Finds(string type) => Type.GetType(type) != null;

    // Small objects, and then large ones that do not fit between the few survivors, so that the heap gives blocks back
    // and later uses them again. They must all start as zeros.
    public static long Churn()
    {
        long sum = 0;
        var survivors = new List<byte[]>();
        for (int round = 0; round < 6; round++)
        {
            var kept = new List<byte[]>();
            int size = round % 2 == 0 ? 1000 : 1 << 20;
            for (int total = 0; total < 6 << 20; total += size)
            {
                var bytes = new byte[size];
                if (bytes.AsSpan().ContainsAnyExcept((byte)0)) return -1;
                Array.Fill(bytes, (byte)1);
                kept.Add(bytes);
                if (round == 0 && kept.Count % 500 == 0) survivors.Add(bytes);
            }
            sum += kept.Count;
            kept.Clear();
            GC.Collect();
        }
        GC.KeepAlive(survivors);
        return sum;
    }
}
