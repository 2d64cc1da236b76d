// What each further domain calls in domains.cpp.
public static class Rules
{
    public static int Score(int hits, int misses) => hits * 10 - misses;
}
