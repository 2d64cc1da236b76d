// A library for scripts under test to refer to.
public static class Greeter
{
    public static string Greet(string name) => "Hello, " + name;
}
