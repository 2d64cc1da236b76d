// Formatting and parsing of numbers, strings, encodings and dates.
using System.Globalization;
using System.Numerics;

static class Program
{
    static readonly string[] Formats =
    [
        null, "G", "g3", "G17", "R", "D", "D1", "d12", "X", "x4", "B", "b10", "F", "F0", "F1", "f3", "F20", "N", "N0",
        "E", "e0",
        "E16", "P1", "C", "0", "000", "0.00", "#,##0.##", "0.0e+00", "#;(#);zero", "0%", "'n'0,,", "Q", "F1000000000",
    ];

    static readonly string[] NumberTexts =
    [
        "", " ", "0", "-0", "+7", " 12 ", "1 2", "007", "--1", "12\0", "127", "128", "-129", "256", "65536",
        "2147483647",
        "2147483648", "-2147483648", "-2147483649", "4294967296", "9223372036854775807", "-9223372036854775809",
        "18446744073709551615", "18446744073709551616", "1,000", "1.0", "1.", ".5", ".", "1e3", "1e", "1E-400", "1e400",
        "4.9e-324", "2.4703282292062328e-324", "9007199254740993", "1.00000005960464477539062501", "3.4028236e38",
        "NaN",
        "-infinity", "∞", "ff", "0x1F", "(5)", "5-", "٣", "1_0", null,
    ];

    static void Main(string[] args) => RunSections(args, Integers, Reals, Bulk, Parsing, Providers, Composite, Strings,
        Builders, Encodings, Dates);

    static void FormatAll<T>(params T[] values) where T : ISpanFormattable, IUtf8SpanFormattable
    {
        foreach (T value in values)
        {
            var line = new StringBuilder($"{typeof(T).Name} {value}:");
            foreach (string format in Formats)
            {
                try
                {
                    string text = value.ToString(format, null);
                    bool exact = value.TryFormat(new char[text.Length], out int chars, format, null);
                    bool tight = value.TryFormat(new char[Math.Max(0, text.Length - 1)], out int partial, format, null);
                    value.TryFormat(new byte[400], out int bytes, format, null);
                    line.Append(' ').Append(text).Append(exact && !tight ? "" : "?")
                        .Append($"/{chars},{partial},{bytes}");
                }
                catch (FormatException)
                {
                    line.Append(" !");
                }
            }
            Console.WriteLine(line);
        }
    }

    static void FormatIntegers<T>() where T : IBinaryInteger<T>, IMinMaxValue<T>, IUtf8SpanFormattable =>
        FormatAll(T.Zero, T.One, T.AllBitsSet, T.CreateTruncating(1234567890), T.MinValue, T.MaxValue);

    static void Integers()
    {
        FormatIntegers<sbyte>();
        FormatIntegers<ushort>();
        FormatIntegers<short>();
        FormatIntegers<int>();
        FormatIntegers<uint>();
        FormatIntegers<long>();
        FormatIntegers<ulong>();
        FormatIntegers<Int128>();
        for (long power = 1; power < long.MaxValue / 10; power *= 10)
            Show($"{power - 1} {power} {-power} {(int)power} {(uint)(power - 1)} " + power + (int)-power);
    }

    static void Reals()
    {
        FormatAll(0.0, -0.0, 0.5, 1.5, 2.5, -0.004, 0.125, 1.005, 9.9995, 1e-4, 1e-5, 1e14, 1e15, 1e16, 1e17, 1e21,
            1e23, 1.0 / 3,
            123456789012345678, double.Epsilon, 2.2250738585072014e-308, double.MaxValue, double.NaN,
            double.NegativeInfinity);
        FormatAll(-0f, 0.1f, 2.5f, 1e-5f, 1e6f, 1e7f, 1e8f, 1e9f, 16777216f, float.Epsilon, float.MaxValue,
            float.PositiveInfinity);
        FormatAll((Half)0.1, Half.MaxValue);
        FormatAll(0m, -1.50m, 2.5m, decimal.MaxValue, 1e-28m);
    }

    static void Bulk()
    {
        var random = new Random(1);
        for (int i = 0; i < 600; i++)
        {
            long bits = random.NextInt64(long.MinValue, long.MaxValue), whole = bits >> random.Next(64);
            double any = BitConverter.Int64BitsToDouble(bits), usual = whole % 1000000 / Math.Pow(10, random.Next(8));
            double tie = whole % 4096 / 64.0;
            float single = BitConverter.Int32BitsToSingle((int)bits);
            string format = "FEGNfeg"[i % 7].ToString() + random.Next(i % 3 == 0 ? 20 : 5);
            Console.WriteLine($"{whole} {(int)whole,12} {(ulong)whole:X} {(short)whole:x} {(int)whole:D7} {whole:N0} {any} " +
                $"{single} {usual} {(float)usual} {usual:F2} {tie:F1} {tie:F0} {format} {usual.ToString(format)} " +
                $"{tie.ToString(format)} {((float)usual).ToString(format)} {whole.ToString(format)} {any:E3} " +
                $"{double.Parse(any.ToString()).Equals(any)} {float.Parse(single.ToString()).Equals(single)} " +
                $"{double.Parse($"{whole}e{i - 330}")} {float.Parse($"{whole}e{i % 80 - 55}")}");
        }
        for (int exponent = -1074; exponent < 1024; exponent += 3)
            Console.Write($"{Math.ScaleB(1, exponent)} {MathF.ScaleB(1, exponent % 150)}{(exponent % 10 == 0 ? '\n' : ' ')}");
    }

    static string Parse<T>(string text) where T : INumber<T>
    {
        NumberStyles other = T.One / (T.One + T.One) == T.Zero ? NumberStyles.HexNumber : NumberStyles.Integer;
        return $"{(T.TryParse(text, null, out T plain) ? plain : "!")}/" +
            $"{(T.TryParse(text.AsSpan(), NumberStyles.Any, null, out T any) ? any : "!")}/" +
            $"{(T.TryParse(text, other, null, out T third) ? third : "!")}";
    }

    static void Parsing()
    {
        foreach (string text in NumberTexts)
        {
            Show((text?.Replace('\0', '0'), Parse<sbyte>(text), Parse<ushort>(text), Parse<int>(text),
                Parse<uint>(text),
                Parse<long>(text), Parse<ulong>(text), Parse<float>(text), Parse<double>(text), Parse<decimal>(text)));
            Show((Outcome(() => int.Parse(text)), Outcome(() => long.Parse(text)), Outcome(() => double.Parse(text))));
        }
    }

    static void Providers()
    {
        var odd = (CultureInfo)CultureInfo.InvariantCulture.Clone();
        (odd.NumberFormat.NegativeSign, odd.NumberFormat.NumberDecimalSeparator) = ("~", ",");
        (odd.NumberFormat.NumberGroupSeparator, odd.NumberFormat.NaNSymbol) = ("'", "none");
        Show(((-5).ToString(odd), (-1234.5).ToString("N2", odd), double.Parse("~1,5", odd),
            string.Create(odd, $"{-1.5f} {-7L}")));
        CultureInfo.CurrentCulture = odd;
        Show((-5, -1.5, $"{-2L} {-0.25f:F1} {double.NaN}", "n" + -3, new StringBuilder().Append(-4).Append(0.5),
            int.Parse("~8")));
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        Show((-5, -1.5));
        Try(() => new CultureInfo("fr-FR"));
    }

    static void Composite()
    {
        foreach (string format in new[] { "{0,6:F1}|{1,-4}|{2}", "{{{0}}}", "{3}", "{0", "}", "{1:}}}" })
            Try(() => string.Format(format, 1.25, "s", null));
        Show($"{DayOfWeek.Friday:D} {AttributeTargets.Class | AttributeTargets.Enum} {true,6} {(int?)null} {'c',-3}| {Guid.AllBitsSet:B}");
        Show((Convert.ToString(-5, 2), Convert.ToInt32("777", 8), Convert.ToInt32(2.5),
            Convert.ChangeType("1.5", typeof(decimal))));
    }

    static void Strings()
    {
        string[] texts = ["", "a", "A", " a,b,,c ", "Straße ÉǅΣ", "\U0001F600x\U00010428",
            "abababababababababababababababababababac"];
        foreach (string s in texts)
        {
            Show((s.ToUpper(), s.ToLowerInvariant(), s.Trim().PadLeft(4, '.'), s.Split(','),
                s.Split(',', 2, (StringSplitOptions)3),
                s.Replace("ab", "-"), s.Replace('a', 'ä'), s.IndexOf("bac"), s.LastIndexOf('a'), s.LastIndexOf(""),
                s.IndexOfAny(['c', 'ß']), s.Contains("STRA", StringComparison.OrdinalIgnoreCase),
                s.EnumerateRunes().Count(),
                new StringInfo(s).LengthInTextElements, s.Select(char.GetUnicodeCategory).Distinct()));
            Show(texts.Select(t => (string.CompareOrdinal(s, t), s.CompareTo(t), string.Compare(s, t, true),
                s.StartsWith(t))));
            Show((Outcome(() => s.Substring(1, 2).Length), Outcome(() => s.Insert(5, "+")), Outcome(() => s[1] + 0)));
        }
        string built = new("lit".AsSpan());
        Show(((object)built == "lit", (object)string.Intern(built) == "lit", string.IsInterned(built + built.Length)));
    }

    static void Builders()
    {
        var builder = new StringBuilder(2);
        for (int i = 0; i < 40; i++)
            builder.Append(i).Append('-', i % 3).Insert(i, i / 4.0).AppendFormat("{0:x}", i).Remove(i / 2, 1);
        Show((builder.Replace("--", "="), builder.Length, builder.Capacity, builder[77]));
        Try(() => new StringBuilder(1, 4).Append(123456));
    }

    static void Encodings()
    {
        foreach (Encoding e in new[] { Encoding.UTF8, Encoding.BigEndianUnicode, Encoding.UTF32, Encoding.ASCII,
            Encoding.Latin1 })
            Show((Convert.ToHexString(e.GetBytes("aé€\U0001F600\ud800")), e.GetString([0x41, 0xC3, 0xA9, 0xFF, 0xE2])));
        Try(() => new UTF8Encoding(false, true).GetString([0xC0, 0x80]));
        Show((Convert.ToBase64String("any carnal pleas"u8), Convert.FromBase64String("AQ ID"),
            Uri.EscapeDataString("a b&é")));
        Show(new Uri(new Uri("https://example.com/a/b?q=1"), "../c#d"));
        Show("lone \ud800 surrogate");
    }

    static void Dates()
    {
        var moment = new DateTime(2024, 2, 29, 13, 5, 9, 42, DateTimeKind.Utc);
        Show("dDfFgGmorstTuUy".Select(format => moment.ToString(format.ToString())));
        Show((moment.AddYears(1), moment.AddMonths(-13).DayOfWeek, ISOWeek.GetWeekOfYear(moment), moment.ToOADate()));
        var offset = new DateTimeOffset(moment).ToOffset(TimeSpan.FromMinutes(-210));
        Show(($"{offset:yyyy MMM ddd hh:mm tt zzz fff}", offset.ToUnixTimeMilliseconds(),
            DateOnly.FromDateTime(moment), new TimeOnly(23, 0).AddHours(2)));
        foreach (string text in new[] { "2001-02-03T04:05:06.7+01:00", "3 March 1999 4pm", "2023-02-29" })
            Try(() => DateTimeOffset.Parse(text, null, DateTimeStyles.AssumeUniversal).ToString("o"));
        Show((TimeSpan.Parse("1.02:03:04.5") * 1.5, $"{moment - DateTime.UnixEpoch:G}", DateTime.UtcNow > moment,
            DateTime.Now.Kind));
        Try(() => DateTime.MaxValue.AddTicks(1));
    }
}
