// The framework's reflecting serializers, raw structs, and the end of the program.
using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Runtime.Serialization;
using System.Text;
using System.Xml.Serialization;

public class Save
{
    public int Level = 3;
    public List<string> Items = new();
}

static class Serializers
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
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exiting");
        Console.WriteLine(AssemblyLoadContext.GetLoadContext(typeof(Save).Assembly) == AssemblyLoadContext.Default);

        Console.WriteLine(Path.GetFileName(Environment.GetCommandLineArgs()[0]));

        var save = new Save { Level = 7, Items = { "axe", "é" } };
        var xml = new XmlSerializer(typeof(Save));
        var text = new StringWriter();
        xml.Serialize(text, save);
        Console.WriteLine(text);
        Console.WriteLine(((Save)xml.Deserialize(new StringReader(text.ToString()))).Items[1]);

        var contract = new DataContractSerializer(typeof(Save));
        var stream = new MemoryStream();
        contract.WriteObject(stream, save);
        Console.WriteLine(Encoding.UTF8.GetString(stream.ToArray()));
        stream.Position = 0;
        Console.WriteLine(((Save)contract.ReadObject(stream)).Level);

        IntPtr memory = Marshal.AllocHGlobal(Marshal.SizeOf<Packet>());
        Marshal.StructureToPtr(new Packet { Kind = 1, Id = -2, Time = 0.5 }, memory, false);
        Console.WriteLine($"{Marshal.ReadInt32(memory, 2)} {Marshal.PtrToStructure<Packet>(memory).Time}");
        Marshal.FreeHGlobal(memory);
        Environment.Exit(3);
    }
}
