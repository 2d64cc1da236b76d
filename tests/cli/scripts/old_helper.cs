// A build of Helper.dll from before it had Twice.
public static class Helper
{
    public static int Once(int value) => value;
}
