using System.Collections.Generic;
using System.Linq;

static class Loops
{
    static int Add(int calls)
    {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum = Host.Add(sum, 1);
        return sum;
    }

    static int Vec3(int calls, Entity entity)
    {
        entity.Position = default;
        for (int i = 0; i < calls; i += 2)
        {
            var position = entity.Position;
            position.X += 2;
            entity.Position = position;
        }
        return (int)entity.Position.X;
    }

    static int String(int calls, string text)
    {
        int sum = 0;
        for (int i = 0; i < calls; i++) sum += Host.Length(text);
        return sum / text.Length;
    }

    static Dictionary<int, List<int>> groups =
        Enumerable.Range(0, 100).ToDictionary(key => key, _ => Enumerable.Range(0, 100).ToList());

    static int Map()
    {
        groups = Host.Regroup(groups);
        return groups[0][0];
    }

    static List<int> numbers;
    static List<string> words;

    static void Prepare(int count, bool ofWords)
    {
        numbers = ofWords ? null : Enumerable.Range(0, count).ToList();
        words = ofWords ? Enumerable.Repeat("word", count).ToList() : null;
    }

    static int Echo() => words == null ? Host.Echo(numbers).Count : Host.Echo(words).Count;
}

sealed class Mover : Behaviour
{
    public float X, Speed = 2;

    public override void Update(float dt) => X += Speed * dt;
}
