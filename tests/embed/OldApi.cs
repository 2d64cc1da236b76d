// What the game's API might have been in another version.
using System.Runtime.CompilerServices;

namespace Game;

public enum Team : byte { Red, Blue = 1, Green }

public struct Wrapped { public int Value; }

public struct Bytes { public object A; }

public class Behaviour { }

public static class Host
{
    public const float Gravity = -10;
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern int Add(int a, int b);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern long Negate(long value);
    [MethodImpl(MethodImplOptions.InternalCall)] public static extern Bytes Rotate(Bytes bytes);
}
