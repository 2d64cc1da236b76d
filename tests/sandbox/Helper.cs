// A library that needs the host's trust.
public static class Helper
{
    static int secret = 7;

    public static unsafe int ReadThroughPointer(int value) => *&value;
    public static unsafe int Read(int* address) => *address;
    public static int Twice(int value) => 2 * value;
}

public class Factory
{
    public virtual int SizeOf<T>()
#if CONSTRAINED
        where T : unmanaged
#endif
        => System.Runtime.CompilerServices.Unsafe.SizeOf<T>();
}
