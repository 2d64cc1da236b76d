using System;

static class Hot
{
    static int Sum(int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++) sum += i % 7;
        return sum;
    }

    static int Spin(int turns)
    {
        while (true) turns++;
    }

    // Once it is compiled and unrolled, every turn takes the path that was laid out as rare.
    static int SpinAside(int turns)
    {
        for (long turn = 0;; turn++)
            if (turn > turns) aside ^= (int)turn;
    }

    static int aside;

    static int Recurse(int depth) => Recurse(depth + 1) + 1;

    static int Inlined(int[] numbers, int index) => numbers[index];

    static int Overrun(int count)
    {
        int[] numbers = new int[count];
        for (int i = 0;; i++) numbers[0] += Inlined(numbers, i);
    }
}
