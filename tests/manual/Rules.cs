using Game;

// What the manual's C++ samples call.
public static class Rules
{
    public static int Score(string item) => Host.Add(item.Length, (int)Host.Divide(78, 2));

    public static void Print() => System.Console.Write("printed");
}
