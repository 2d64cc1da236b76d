// Times the library features that scripts lean on, one line each: its name and nanoseconds per operation.
// Usage: features [NAME...]
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading.Tasks;

enum Colour { Red, Green, Blue, Yellow }
interface IShape { int Sides { get; } }
class Shape : IShape { public virtual int Sides => 0; }
class Triangle : Shape { public override int Sides => 3; }
sealed class Square : Shape { public override int Sides => 4; }
record struct Cell(int X, int Y);
struct Pair { public int A; public float B; }

static class Features
{
    static readonly string[] Words = Enumerable.Range(0, 64).Select(i => $"item_{i * 7919}").ToArray();
    static readonly int[] Numbers = Enumerable.Range(0, 64).Select(i => i * 7919 % 1009).ToArray();
    static readonly object[] Things = { new Triangle(), new Square(), "text", 5 };
    static readonly Quaternion Turn = Quaternion.CreateFromYawPitchRoll(0.1f, 0.2f, 0.3f);
    static readonly Matrix4x4 Move = Matrix4x4.CreateFromQuaternion(Turn);

    // Each takes the number of operations, and returns something that depends on them all.
    static readonly (string Name, Func<int, double> Run)[] All =
    {
        ("list/add", n => { var l = new List<int>(); for (int i = 0; i < n; i++) { if (l.Count == 64) l.Clear(); l.Add(i); } return l.Count; }),
        ("list/foreach", n => { var l = Numbers.ToList(); long s = 0; for (int i = 0; i < n; i += 64) foreach (int x in l) s += x; return s; }),
        ("list/insert-remove", n => { var l = Words.ToList(); for (int i = 0; i < n; i++) { l.Insert(i & 31, l[63]); l.RemoveAt(64); } return l.Count; }),
        ("list/contains", n => { var l = Words.Take(16).ToList(); int s = 0; for (int i = 0; i < n; i++) if (l.Contains(Words[i & 31])) s++; return s; }),
        ("dictionary/int", n => { var d = Numbers.ToDictionary(x => x); long s = 0; for (int i = 0; i < n; i++) s += d[Numbers[i & 63]]; return s; }),
        ("dictionary/string", n => { var d = Words.ToDictionary(x => x, x => 1); long s = 0; for (int i = 0; i < n; i++) s += d[Words[i & 63]]; return s; }),
        ("dictionary/struct", n => { var d = new Dictionary<Cell, int>(); for (int i = 0; i < n; i++) d[new(i & 7, i >> 3 & 7)] = i; return d.Count; }),
        ("dictionary/tuple", n => { var d = new Dictionary<(int, int), int>(); for (int i = 0; i < n; i++) d[(i & 7, i >> 3 & 7)] = i; return d.Count; }),
        ("dictionary/plain-struct", n => { var d = new Dictionary<Pair, int>(); for (int i = 0; i < n; i++) d[new() { A = i & 63 }] = i; return d.Count; }),
        ("hashset/add-remove", n => { var h = new HashSet<int>(); for (int i = 0; i < n; i++) { h.Add(i); h.Remove(i - 50); } return h.Count; }),
        ("builder/append", n => { var b = new StringBuilder(); for (int i = 0; i < n; i++) { if (b.Length > 500) b.Clear(); b.Append(Words[i & 63]).Append(' ').Append(i); } return b.Length; }),
        ("string/concat", n => { long s = 0; for (int i = 0; i < n; i++) s += (Words[i & 63] + ": " + i).Length; return s; }),
        ("string/interpolate", n => { long s = 0; for (int i = 0; i < n; i++) s += $"{Words[i & 63]} hit for {i} at {i * 0.37:F1}".Length; return s; }),
        ("string/format", n => { long s = 0; for (int i = 0; i < n; i++) s += string.Format("{0}: {1,5}", Words[i & 63], i).Length; return s; }),
        ("string/join", n => { long s = 0; for (int i = 0; i < n; i++) s += string.Join(", ", Words[i & 63], Words[1], Words[2]).Length; return s; }),
        ("string/split", n => { long s = 0; for (int i = 0; i < n; i++) s += "give sword 3 north".Split(' ').Length; return s; }),
        ("string/search", n => { int s = 0; for (int i = 0; i < n; i++) if (Words[i & 63].StartsWith("item") && Words[i & 63].Contains("79")) s++; return s; }),
        ("string/replace", n => { long s = 0; for (int i = 0; i < n; i++) s += Words[i & 63].Replace("item", "thing").Length; return s; }),
        ("string/compare", n => { int s = 0; for (int i = 0; i < n; i++) s += string.Compare(Words[i & 63], Words[7], StringComparison.OrdinalIgnoreCase); return s; }),
        ("number/int-to-text", n => { long s = 0; for (int i = 0; i < n; i++) s += i.ToString().Length; return s; }),
        ("number/float-to-text", n => { long s = 0; for (int i = 0; i < n; i++) s += (i * 0.37f).ToString().Length; return s; }),
        ("number/custom-format", n => { long s = 0; for (int i = 0; i < n; i++) s += (i * 0.37).ToString("0.00").Length; return s; }),
        ("number/parse-int", n => { long s = 0; for (int i = 0; i < n; i++) s += int.Parse("12345"); return s; }),
        ("number/parse-double", n => { double s = 0; for (int i = 0; i < n; i++) s += double.Parse("123.45", CultureInfo.InvariantCulture); return s; }),
        ("number/random", n => { var r = new Random(1); long s = 0; for (int i = 0; i < n; i++) s += r.Next(100) + Random.Shared.Next(2); return s; }),
        ("enum/to-text", n => { long s = 0; for (int i = 0; i < n; i++) s += ((Colour)(i & 3)).ToString().Length; return s; }),
        ("sort/ints", n => { var a = new int[64]; for (int i = 0; i < n; i += 64) { Numbers.CopyTo(a, 0); Array.Sort(a); } return a[9]; }),
        ("sort/comparison", n => { var a = new int[64]; for (int i = 0; i < n; i += 64) { Numbers.CopyTo(a, 0); Array.Sort(a, (x, y) => y - x); } return a[9]; }),
        ("sort/strings", n => { var a = new string[64]; for (int i = 0; i < n; i += 64) { Words.CopyTo(a, 0); Array.Sort(a); } return a[9].Length; }),
        ("linq/where-select-sum", n => { long s = 0; for (int i = 0; i < n; i += 64) s += Numbers.Where(x => x % 2 == 0).Select(x => x * 3).Sum(); return s; }),
        ("linq/order-by", n => { long s = 0; for (int i = 0; i < n; i += 64) s += Numbers.OrderBy(x => -x).ToList()[3]; return s; }),
        ("linq/group-by", n => { long s = 0; for (int i = 0; i < n; i += 64) s += Numbers.GroupBy(x => x & 7).Count(); return s; }),
        ("iterator", n => { long s = 0; foreach (int x in Count(n)) s += x; return s; }),
        ("await/completed", n => AwaitCompleted(n).Result),
        ("await/suspended", AwaitSuspended),
        ("cast", n => { int s = 0; for (int i = 0; i < n; i++) s += Things[i & 3] switch { Square => 1, IShape shape => shape.Sides, int x => x, _ => 0 }; return s; }),
        ("lock", n => { int s = 0; for (int i = 0; i < n; i++) lock (Words) s++; return s; }),
        ("throw", n => { int s = 0; for (int i = 0; i < n; i++) try { Fail(); } catch (InvalidOperationException) { s++; } return s; }),
        ("vector2/step", n => { Vector2 p = Vector2.One, v = new(1, 2); for (int i = 0; i < n; i++) p += Vector2.Normalize(v - p) * 0.01f; return p.X; }),
        ("vector3/step", n => { Vector3 p = Vector3.One, v = new(1, 2, 3); for (int i = 0; i < n; i++) p += Vector3.Cross(v, p) * 1e-7f + v * Vector3.Dot(p, v) * 1e-9f; return p.X; }),
        ("vector4/lerp", n => { Vector4 p = Vector4.One; for (int i = 0; i < n; i++) p = Vector4.Lerp(p, new Vector4(i), 0.5f); return p.X; }),
        ("quaternion/rotate", n => { Vector3 p = Vector3.One; for (int i = 0; i < n; i++) p = Vector3.Transform(p, Turn); return p.X; }),
        ("quaternion/slerp", n => { Quaternion q = Quaternion.Identity; for (int i = 0; i < n; i++) q = Quaternion.Slerp(q * Turn, Turn, 0.3f); return q.X; }),
        ("matrix/multiply", n => { Matrix4x4 m = Move; for (int i = 0; i < n; i++) m *= Move; return m.M11; }),
        ("matrix/create", n => { float s = 0; for (int i = 0; i < n; i++) s += (Matrix4x4.CreateRotationY(i) * Matrix4x4.CreateTranslation(i, 1, 2)).M41; return s; }),
        ("matrix/invert", n => { Matrix4x4 m = Move; for (int i = 0; i < n; i++) Matrix4x4.Invert(m, out m); return m.M11; }),
    };

    static IEnumerable<int> Count(int n) { for (int i = 0; i < n; i++) yield return i; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail() => throw new InvalidOperationException("no");

    static async Task<int> Next(int i) { await Task.CompletedTask; return i & 1; }
    static async Task<int> AwaitCompleted(int n) { int s = 0; for (int i = 0; i < n; i++) s += await Next(i); return s; }

    static double AwaitSuspended(int n)
    {
        var frame = new TaskCompletionSource<int>();
        async Task<int> Wait() { int s = 0; for (int i = 0; i < n; i++) s += await frame.Task; return s; }
        Task<int> waiting = Wait();
        while (!waiting.IsCompleted)
        {
            TaskCompletionSource<int> ended = frame;
            frame = new();
            ended.SetResult(1);
        }
        return waiting.Result;
    }

    static void Main(string[] args)
    {
        foreach (var (name, run) in All.Where(feature => args.Length == 0 || args.Any(feature.Name.StartsWith)))
        {
            double best = double.MaxValue;
            // Doubling the count until a run is long enough also warms the code up.
            for (int n = 256, longRuns = 0; longRuns < 3;)
            {
                long start = Stopwatch.GetTimestamp();
                run(n);
                double nanoseconds = Stopwatch.GetElapsedTime(start).TotalNanoseconds;
                if (nanoseconds < 1e7 || n < 2048) n *= 2;
                else (best, longRuns) = (Math.Min(best, nanoseconds / n), longRuns + 1);
            }
            Console.WriteLine(FormattableString.Invariant($"{name}\t{best:F1}"));
        }
    }
}
