using Game;

// What the manual's C++ samples call.
public static class Rules
{
    public static int Score(string item) => Host.Add(item.Length, (int)Host.Divide(78, 2));

    public static int Think()
    {
        int sum = 0;
        for (int i = 0; i < 1_000_000; i++) sum += i % 7;
        return sum;
    }

    public static void Print() => System.Console.Write("printed");
}
