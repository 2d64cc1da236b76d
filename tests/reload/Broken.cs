// Builds of the mod that a reload must turn down.
public static class Rules
{
#if REFUSED
    public static string NeverCalled() => System.IO.File.ReadAllText("secrets");
#else
    static int calls;
    static Rules()
    {
        Game.Host.After(() => { });
        throw new System.FormatException("bad start");
    }
#endif
}
