// Raw structs in native memory.
// Runs as trusted, as it uses Marshal.
using System;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Interop
{
    [StructLayout(LayoutKind.Sequential, Pack = 2)]
    struct Packet
    {
        public byte Kind;
        public int Id;
        public double Time;
    }

    static void Main()
    {
        Console.WriteLine(AssemblyLoadContext.GetLoadContext(typeof(Packet).Assembly) == AssemblyLoadContext.Default);

        IntPtr memory = Marshal.AllocHGlobal(Marshal.SizeOf<Packet>());
        Marshal.StructureToPtr(new Packet { Kind = 1, Id = -2, Time = 0.5 }, memory, false);
        Console.WriteLine($"{Marshal.ReadInt32(memory, 2)} {Marshal.PtrToStructure<Packet>(memory).Time}");
        Marshal.FreeHGlobal(memory);
    }
}
