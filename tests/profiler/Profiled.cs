using Game;

public static class Work
{
    static object kept;

    static int Inlined(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; ++i) sum = sum * 31 + i;
        return sum;
    }

    static void Allocate(int count)
    {
        for (int i = 0; i < count; ++i) kept = new byte[1008];
    }

    static int Ask() => Host.Hook(0);

    public static int Compute(int count) => Inlined(count) + 1;

    public static int Mix(int count)
    {
        Allocate(count);
        return Ask() + Compute(count);
    }
}
