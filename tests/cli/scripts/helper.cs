public static class Helper
{
    public static int Twice(int value) => 2 * value;
}
