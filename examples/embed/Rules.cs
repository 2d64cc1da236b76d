using System;
using System.Runtime.CompilerServices;

namespace Game;

static class Host
{
    [MethodImpl(MethodImplOptions.InternalCall)]
    public static extern int ArmourOf(int level);
}

public static class Rules
{
    public static int Damage(string weapon, int level) => weapon switch
    {
        "axe" => 20 - Host.ArmourOf(level),
        _ => throw new ArgumentException($"a {weapon} is no weapon"),
    };

    public static void Think()
    {
        while (true) { }
    }
}
