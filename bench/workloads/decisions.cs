// A behaviour tree of interfaces and predicates, run for many agents. n is the number of frames.
using System;
using System.Diagnostics;
using System.Globalization;

// Park-Miller generator; every intermediate value is exact in a double.
static class Rng
{
    static long state;

    public static void Seed(int seed) { state = seed; }

    public static int Next(int bound)
    {
        state = state * 16807 % 2147483647;
        return (int)(state % bound);
    }
}

enum Status { Success, Failure, Running }

sealed class Agent
{
    public int Hunger { get; set; }
    public int Energy { get; set; }
    public int Threat { get; set; }
    public int Food { get; set; }
    public int Work { get; set; }
}

interface INode
{
    Status Tick(Agent agent);
}

// Goes on to the next child for as long as they give one status: Success for a sequence, Failure for a selector.
sealed class Composite : INode
{
    readonly Status proceedOn;
    readonly INode[] children;

    public Composite(Status proceedOn, params INode[] children) { this.proceedOn = proceedOn; this.children = children; }

    public Status Tick(Agent agent)
    {
        foreach (INode child in children)
        {
            Status status = child.Tick(agent);
            if (status != proceedOn) return status;
        }
        return proceedOn;
    }
}

sealed class Check : INode
{
    readonly Predicate<Agent> test;

    public Check(Predicate<Agent> test) { this.test = test; }
    public Status Tick(Agent agent) => test(agent) ? Status.Success : Status.Failure;
}

sealed class Act : INode
{
    readonly Func<Agent, bool> step;

    public Act(Func<Agent, bool> step) { this.step = step; }
    public Status Tick(Agent agent) => step(agent) ? Status.Success : Status.Running;
}

public static class Bench
{
    static INode Sequence(params INode[] children) => new Composite(Status.Success, children);
    static INode Selector(params INode[] children) => new Composite(Status.Failure, children);

    public static long Run(int n)
    {
        Rng.Seed(6151);
        INode tree = Selector(
            Sequence(new Check(a => a.Threat > 0),
                Selector(Sequence(new Check(a => a.Energy > 30), new Act(a => { a.Energy -= 5; return (a.Threat -= 2) <= 0; })),
                    new Act(a => --a.Threat <= 0))),
            Sequence(new Check(a => a.Hunger > 60),
                Selector(Sequence(new Check(a => a.Food > 0), new Act(a => { a.Food--; a.Hunger -= 40; return true; })),
                    new Act(a => (a.Food += Rng.Next(3)) > 0))),
            Sequence(new Check(a => a.Energy < 20), new Act(a => (a.Energy += 15) > 30)),
            new Act(a => { a.Energy--; return ++a.Work % 8 == 0; }));

        var agents = new Agent[100];
        for (int i = 0; i < agents.Length; i++) agents[i] = new Agent { Energy = Rng.Next(100), Hunger = Rng.Next(60) };
        long sum = 0;
        for (int frame = 0; frame < n; frame++)
        {
            agents[Rng.Next(agents.Length)].Threat += 9;
            foreach (Agent agent in agents)
            {
                agent.Hunger += 2;
                if (tree.Tick(agent) == Status.Success) sum += agent.Energy;
            }
        }
        return sum;
    }

    public static void Main(string[] args)
    {
        int n = args.Length > 0 ? int.Parse(args[0]) : 12000;
        Run(Math.Min(n, 600));
        Stopwatch watch = Stopwatch.StartNew();
        long checksum = Run(n);
        double ms = watch.Elapsed.TotalMilliseconds;
        Console.WriteLine("decisions checksum=" + checksum + " ms=" + ms.ToString("F3", CultureInfo.InvariantCulture));
    }
}
