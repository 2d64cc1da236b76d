// Run with: ./dev run examples/hello.cs [name]
string name = args.Length > 0 ? args[0] : "world";
Console.WriteLine($"Hello, {name}!");
