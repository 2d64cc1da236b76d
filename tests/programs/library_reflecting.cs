// The parts of the class library that reflect on themselves, and so depend on the `reflect` rules of the policy.
using System;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.ComponentModel;
using System.Dynamic;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.Serialization;
using System.Runtime.Serialization.Json;
using System.Text.Json;

record Point(int X, string Name);

public class Bag
{
    public Dictionary<int, string> Names { get; set; } = new() { [1] = "a" };
    public DateTimeOffset Time { get; set; }
    public KeyValuePair<int, int> Pair { get; set; } = new(3, 4);
    public List<int> Items { get; set; } = new() { 1 };
}

class Echo : DynamicObject
{
    public override bool TryInvokeMember(InvokeMemberBinder binder, object[] arguments, out object result)
    {
        result = binder.Name + arguments.Length;
        return true;
    }
}

static class Reflecting
{
    static void Main()
    {
        dynamic one = 1, text = "x", list = new List<int> { 1 }, expando = new ExpandoObject(), echo = new Echo();
        list.Add(2);
        expando.Next = (Func<int, int>)(x => x + 1);
        Console.WriteLine($"{text.ToUpper()} {one + 2L} {list[1]} {expando.Next(one)} {echo.Go(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)}");

        Console.WriteLine(new[] { 3, 1, 2 }.AsQueryable().Where(x => x > 1).GroupBy(x => x % 2).Sum(g => g.Key + g.Count()));
        Expression<Func<int, Expression<Func<string>>>> quoted = x => () => new Point(x, "a").Name + (decimal)x;
        Console.WriteLine(quoted.Compile()(2).Compile()());

        var mixed = new { Tuple = (1, 2), Array = ImmutableArray.Create(1), Lazy = new[] { 1 }.Select(x => x), Uri = new Uri("a://b") };
        Console.WriteLine(JsonSerializer.Serialize(mixed, new JsonSerializerOptions { IncludeFields = true }));
        Console.WriteLine(TypeDescriptor.GetConverter(typeof(DayOfWeek)).ConvertFromString("Monday"));

        foreach (XmlObjectSerializer serializer in new XmlObjectSerializer[] {
                     new DataContractSerializer(typeof(Bag)), new DataContractJsonSerializer(typeof(Bag)) })
        {
            var stream = new MemoryStream();
            serializer.WriteObject(stream, new Bag());
            stream.Position = 0;
            var bag = (Bag)serializer.ReadObject(stream);
            Console.WriteLine($"{bag.Names[1]} {bag.Pair} {bag.Items.Count} {bag.Time.Year}");
        }
    }
}
