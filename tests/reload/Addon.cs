public static class Addon
{
    static int uses;
    public static int Use() => 10 * ++uses + Rules.Version();
}
