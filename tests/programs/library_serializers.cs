// The framework's reflecting serializers, and the end of the program.
using System;
using System.Collections.Generic;
using System.IO;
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
    static void Main()
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exiting");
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

        Environment.Exit(3);
    }
}
