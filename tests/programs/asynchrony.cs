// Tasks, timers, locks and channels. No output depends on how threads are scheduled.
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

class Resource(List<string> log) : IAsyncDisposable
{
    public async ValueTask DisposeAsync()
    {
        await Task.Yield();
        log.Add("disposed");
    }
}

class QueueContext : SynchronizationContext
{
    public readonly Queue<Action> Posted = new();
    public override void Post(SendOrPostCallback callback, object state) => Posted.Enqueue(() => callback(state));
}

static class Program
{
    static readonly AsyncLocal<string> Ambient = new();

    static async Task<int> Main(string[] args)
    {
        Func<Task>[] sections = [Tasks, Failures, Cancellation, Timers, Locks, Signals, Channels, Iterators, Contexts,
            Loops];
        foreach (Func<Task> section in sections.Where(s => args.Length == 0 || args.Contains(s.Method.Name)))
        {
            Console.WriteLine($"== {section.Method.Name}");
            await Report(section());
        }
        return 7;
    }

    static async Task Report(Task task, [CallerLineNumber] int line = 0)
    {
        try
        {
            await task;
        }
        catch (Exception e)
        {
            Show((task.Status, e), line);
        }
    }

    static async ValueTask<T> Later<T>(T value, int delay)
    {
        await Task.Delay(delay);
        return value;
    }

    static async Task Tasks()
    {
        Show((await Later(1, 0), await Later((2L, "struct"), 2), await Task.Run(async () => await Later(3.5, 1))));
        Show(await Task.WhenAll(Enumerable.Range(0, 5).Select(i => Later(i, 5 - i).AsTask())));
        Show(await await Task.WhenAny(new TaskCompletionSource<int>().Task, Later(9, 1).AsTask()));
        Show((Task.Run(() => 4).ContinueWith(t => t.Result * 2).Result, Later("blocked", 2).AsTask().Result));
        Show(await Task.Factory.StartNew(state => state, "state"));
    }

    static async Task Failures()
    {
        static async Task Fail(string message)
        {
            await Task.Yield();
            throw new FormatException(message);
        }

        await Report(Fail("awaited"));
        Try(() => Fail("waited").Wait());
        Task all = Task.WhenAll(Task.FromException(new TimeoutException("a")),
            Task.FromException(new FormatException("b")));
        await Report(all);
        Show(all.Exception.InnerExceptions);
        await Report(new TaskCompletionSource().Task.WaitAsync(TimeSpan.FromMilliseconds(2)));
    }

    static async Task Cancellation()
    {
        using var source = new CancellationTokenSource();
        using var linked = CancellationTokenSource.CreateLinkedTokenSource(source.Token);
        source.Token.Register(() => Show("registered first"));
        source.Token.Register(() => Show("registered second"));
        Task endless = Task.Delay(Timeout.Infinite, linked.Token);
        source.Cancel();
        await Report(endless);
        await Report(Task.Run(() => Show("never"), source.Token));
        await Report(Task.Delay(Timeout.Infinite, new CancellationTokenSource(3).Token));
    }

    static async Task Timers()
    {
        var third = new TaskCompletionSource<string>();
        int ticks = 0;
        await using (new Timer(state => _ = Interlocked.Increment(ref ticks) == 3 && third.TrySetResult((string)state),
            "tick", 1, 2))
            Show(await third.Task);
        var periodic = new PeriodicTimer(TimeSpan.FromMilliseconds(2));
        Show(await periodic.WaitForNextTickAsync());
        periodic.Dispose();
        Show(await periodic.WaitForNextTickAsync());
        var watch = System.Diagnostics.Stopwatch.StartNew();
        Thread.Sleep(10);
        await Task.Delay(20);
        Show(watch.ElapsedMilliseconds >= 15);
    }

    static async Task Locks()
    {
        object gate = new();
        var modern = new Lock();
        lock (gate)
        {
            lock (gate)
            lock (modern)
                Show((Monitor.IsEntered(gate), modern.IsHeldByCurrentThread, Monitor.Wait(gate, 1)));
        }
        Try(() => Monitor.Exit(gate));
        Try(() => Monitor.Pulse(gate));
        Try(() => modern.Exit());
        var shared = new ReaderWriterLockSlim();
        shared.EnterReadLock();
        Try(() => shared.EnterWriteLock());
        var semaphore = new SemaphoreSlim(1, 1);
        int total = 0;
        await Task.WhenAll(Enumerable.Range(1, 6).Select(async n =>
        {
            await semaphore.WaitAsync();
            total = await Later(total + n, 1);
            semaphore.Release();
        }));
        Show((total, Outcome(() => semaphore.Release())));
    }

    static async Task Signals()
    {
        var slim = new ManualResetEventSlim();
        var countdown = new CountdownEvent(2);
        Show(slim.Wait(1));
        ThreadPool.QueueUserWorkItem(_ => slim.Set());
        slim.Wait();
        Task signalling = Task.Run(() => countdown.Signal(2));
        countdown.Wait();
        await signalling;
        using AutoResetEvent auto = new(true);
        using ManualResetEvent manual = new(false);
        Show((auto.WaitOne(0), auto.WaitOne(1)));
        _ = Task.Delay(2).ContinueWith(_ => manual.Set());
        Show((WaitHandle.WaitAny([auto, manual]), WaitHandle.WaitAll([auto, manual], 1)));
        using var mutex = new Mutex();
        Try(() => mutex.ReleaseMutex());
        using var counted = new Semaphore(1, 2);
        Show((mutex.WaitOne(), counted.Release(), Outcome(() => counted.Release())));
        mutex.ReleaseMutex();
    }

    static async Task Channels()
    {
        Channel<int> channel = Channel.CreateBounded<int>(2);
        Task producer = Task.Run(async () =>
        {
            for (int i = 0; i < 10; i++)
                await channel.Writer.WriteAsync(i * i);
            channel.Writer.Complete();
        });
        Show(await channel.Reader.ReadAllAsync().ToListAsync());
        await producer;
        await Report(channel.Writer.WriteAsync(1).AsTask());
    }

    static async Task Iterators()
    {
        var log = new List<string>();
        async IAsyncEnumerable<int> Count([EnumeratorCancellation] CancellationToken token = default)
        {
            await using var resource = new Resource(log);
            for (int i = 0; ; i++)
            {
                token.ThrowIfCancellationRequested();
                yield return await Later(i, i % 2);
            }
        }

        Show((await Count().Where(n => n != 1).Take(3).ToArrayAsync(), log));
        await Report(Count().ToListAsync(new CancellationToken(true)).AsTask());
        Show(log);
    }

    static async Task Contexts()
    {
        Ambient.Value = "outer";
        Show((await Task.Run(() => Ambient.Value += " and inner"), Ambient.Value));
        Task<string> unflowed;
        using (ExecutionContext.SuppressFlow())
            unflowed = Task.Run(() => Ambient.Value);
        Show(await unflowed);

        static async void FireAndForget()
        {
            await Task.Yield();
            throw new FormatException("from async void");
        }

        var context = new QueueContext();
        SynchronizationContext.SetSynchronizationContext(context);
        FireAndForget();
        while (context.Posted.TryDequeue(out Action posted))
            Try(posted);
        SynchronizationContext.SetSynchronizationContext(null);
    }

    static async Task Loops()
    {
        long total = 0;
        Parallel.For(0, 100, i => Interlocked.Add(ref total, i));
        Parallel.ForEach("abc", c => Interlocked.Add(ref total, c));
        await Parallel.ForEachAsync(Enumerable.Range(0, 5),
            async (i, _) => Interlocked.Add(ref total, await Later(i, 1)));
        Show((total, Enumerable.Range(0, 20).AsParallel().AsOrdered().Select(n => n * n),
            new ThreadLocal<int>(() => 5).Value));
        Try(() => Parallel.Invoke(() => { }, () => throw new FormatException("one of two")));
    }
}
