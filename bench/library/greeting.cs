// The smallest program that does real work, for timing start-up.
int count = args.Length + 41;
System.Console.WriteLine($"Hello, {"world"}: {count + 1} items at {count * 0.5:F1} each.");
