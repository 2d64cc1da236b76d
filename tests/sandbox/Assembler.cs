// Assembles each case of a .cases file, valid or not, into an assembly of its own. rules.cases describes the notation.
// usage: Assembler CASES_FILE FOLDER       writes FOLDER/LINE.dll for the case whose heading is on that line
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text.RegularExpressions;
using static System.Reflection.Metadata.Ecma335.MetadataTokens;

sealed class Assembler
{
    static void Main(string[] arguments)
    {
        if (Directory.Exists(arguments[1]))
            Directory.Delete(arguments[1], recursive: true);
        Directory.CreateDirectory(arguments[1]);
        string[] lines = File.ReadAllLines(arguments[0]);
        for (int i = 0; i < lines.Length; i++)
        {
            if (!IsHeading(lines[i]))
                continue;
            var body = lines.Skip(i + 1).TakeWhile(line => !IsHeading(line)).Where(line => !line.StartsWith('#'));
            try
            {
                File.WriteAllBytes($"{arguments[1]}/{i + 1}.dll", new Assembler(string.Join(';', body)).Link());
            }
            catch (Exception e)
            {
                Console.Error.WriteLine($"{arguments[0]}:{i + 1}: {e}");
                Environment.ExitCode = 1;
            }
        }
    }

    static bool IsHeading(string line) => line is [>= 'a' and <= 'z', ..];

    static readonly Dictionary<string, OpCode> Opcodes =
        typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(opcode => opcode.Name);
    static readonly ILookup<string, Type> CoreTypes =
        typeof(object).Assembly.GetTypes().Where(type => !type.IsNested).ToLookup(type => type.Name);
    static readonly Dictionary<string, byte> Primitives = new()
    {
        ["void"] = 1, ["bool"] = 2, ["char"] = 3, ["byte"] = 5, ["int"] = 8, ["long"] = 10, ["double"] = 13,
        ["string"] = 14, ["nint"] = 24, ["object"] = 28,
    };
    static readonly Dictionary<string, string> ParameterAttributes = new()
    {
        ["in"] = "IsReadOnlyAttribute", ["scoped"] = "ScopedRefAttribute", ["unscoped"] = "UnscopedRefAttribute",
    };

    readonly MetadataBuilder metadata = new();
    readonly BlobBuilder bodies = new(), fieldData = new();
    readonly Dictionary<string, (TypeDefinitionHandle Handle, bool IsStruct)> ownTypes = [];
    readonly Dictionary<string, EntityHandle> references = [];
    readonly List<(EntityHandle Owner, string[] Parameters)> generics = [];
    readonly AssemblyReferenceHandle core;
    readonly string[][] statements;
    readonly bool hasRun;
    int next;
    TypeDefinitionHandle type;
    EntityHandle latest;

    Assembler(string text)
    {
        text = Regex.Replace(text, @"\{(\d+)\*([^}]*)\}", repeat => string.Concat(
            Enumerable.Range(0, int.Parse(repeat.Groups[1].Value))
                .Select(i => repeat.Groups[2].Value.Replace("$+", $"{i + 1}").Replace("$", $"{i}"))));
        hasRun = !Regex.IsMatch(text, @"^\s*\.(class|struct|enum|interface|method)");
        string run = hasRun ? ".method static void Run();" : "";
        statements = $".class <Module> : -; .class Mod; {run} {text}".Split(';')
            .Select(statement => statement.Split(' ', StringSplitOptions.RemoveEmptyEntries))
            .Where(words => words.Length > 0).ToArray();
        foreach (string[] words in statements.Where(words => words[0] is ".class" or ".struct" or ".enum" or ".interface"))
            ownTypes[SplitGeneric(words[1]).Name] =
                (TypeDefinitionHandle(ownTypes.Count + 1), words[0] is ".struct" or ".enum");

        metadata.AddModule(0, Name("Case.dll"), metadata.GetOrAddGuid(new Guid(1, 0, 0, new byte[8])), default, default);
        metadata.AddAssembly(Name("Case"), new Version(), default, default, 0, 0);
        core = metadata.AddAssemblyReference(Name("System.Private.CoreLib"), new Version(), default, default, 0, default);
        AddAttribute(EntityHandle(TableIndex.Module, 1), "RefSafetyRulesAttribute", 11);
        while (next < statements.Length)
            Declare(statements[next++]);
        foreach (var (owner, parameters) in generics.OrderBy(pair => CodedIndex.TypeOrMethodDef(pair.Owner)))
            for (int i = 0; i < parameters.Length; i++)
                AddGenericParameter(owner, i, parameters[i].Split(':'));
    }

    byte[] Link()
    {
        var image = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata, suppressValidation: true),
            bodies, fieldData, entryPoint: MethodDefinitionHandle(hasRun ? 1 : 0), deterministicIdProvider: _ => default)
            .Serialize(image);
        return image.ToArray();
    }

    StringHandle Name(string text) => metadata.GetOrAddString(text);
    int NextRow(TableIndex table) => metadata.GetRowCount(table) + 1;

    static T Flags<T>(IEnumerable<string> words) where T : struct, Enum => (T)Enum.ToObject(typeof(T),
        words.Aggregate(0, (all, word) => Enum.TryParse(word, ignoreCase: true, out T flag) ? all | Convert.ToInt32(flag) : all));

    /// <summary>Splits at the commas that lie outside brackets.</summary>
    static string[] SplitList(string text)
    {
        var items = new List<string>();
        for (int i = 0, start = 0, depth = 0; i <= text.Length; i++)
        {
            if (i < text.Length)
                depth += text[i] is '<' or '[' ? 1 : text[i] is '>' or ']' ? -1 : 0;
            if (i < text.Length && (text[i] != ',' || depth > 0))
                continue;
            if (i > start)
                items.Add(text[start..i]);
            start = i + 1;
        }
        return [.. items];
    }

    static (string Name, string[] Arguments) SplitGeneric(string text) =>
        text.IndexOf('<', 1) is > 0 and int open ? (text[..open], SplitList(text[(open + 1)..^1])) : (text, []);

    // Declarations.

    void Declare(string[] words)
    {
        switch (words[0])
        {
            case ".class": AddType(words, "Object"); break;
            case ".struct": AddType([words[0], words[1], "sealed", .. words[2..]], "ValueType"); break;
            case ".enum": AddType([.. words, "sealed"], "Enum"); break;
            case ".interface": AddType([.. words, "interface", "abstract"], "-"); break;
            case ".implements": metadata.AddInterfaceImplementation(type, TypeToken(words[1])); break;
            case ".size": metadata.AddTypeLayout(type, 0, uint.Parse(words[1])); break;
            case ".within": metadata.AddNestedType(type, ownTypes[words[1]].Handle); break;
            case ".field": AddField(words); break;
            case ".offset": metadata.AddFieldLayout((FieldDefinitionHandle)latest, int.Parse(words[1])); break;
            case ".data":
                metadata.AddFieldRelativeVirtualAddress((FieldDefinitionHandle)latest, fieldData.Count);
                fieldData.WriteBytes(Convert.FromHexString(words[1]));
                break;
            case ".method": AddMethod(words); break;
            case ".override":
                metadata.AddMethodImplementation(type, words.Length > 2 ? MemberToken(words[2]) : latest, MemberToken(words[1]));
                break;
            case ".attribute": AddAttribute(latest, words[1] + "Attribute", words.Length > 2 ? int.Parse(words[2]) : null); break;
            default: throw new FormatException($"{words[0]} is out of place");
        }
    }

    void AddType(string[] words, string usualBase)
    {
        var (name, parameters) = SplitGeneric(words[1]);
        string parent = words[^2] == ":" ? words[^1] : usualBase;
        string space = name.Contains('.') ? name[..name.LastIndexOf('.')] : "";
        latest = type = metadata.AddTypeDefinition(Flags<TypeAttributes>(words[2..]) | TypeAttributes.Public, Name(space),
            Name(name[space.Length..].TrimStart('.')), parent == "-" ? default : TypeToken(parent),
            FieldDefinitionHandle(NextRow(TableIndex.Field)), MethodDefinitionHandle(NextRow(TableIndex.MethodDef)));
        generics.Add((type, parameters));
    }

    void AddGenericParameter(EntityHandle owner, int index, string[] parts)
    {
        var parameter = metadata.AddGenericParameter(owner, Flags<GenericParameterAttributes>(parts[1..]), Name(parts[0]), index);
        foreach (string bound in parts[1..].Where(part => Flags<GenericParameterAttributes>([part]) == 0))
            metadata.AddGenericParameterConstraint(parameter, TypeToken(bound));
    }

    void AddField(string[] words) => latest = metadata.AddFieldDefinition(
        Flags<FieldAttributes>(words.Contains("private") ? words[..^2] : [.. words[..^2], "public"]), Name(words[^1]),
        Signature([0x06], [words[^2]]));

    void AddMethod(string[] words)
    {
        string[] head = words[^1].Split('(', ')'), flags = words[..^2];
        var (name, genericParameters) = SplitGeneric(head[0]);
        string[][] parameters = [.. SplitList(head[1]).Prepend(words[^2]).Select(parameter => parameter.Split(':'))];
        bool hasThis = !flags.Contains("static") || flags.Contains("hasthis");
        latest = metadata.AddMethodDefinition(Flags<MethodAttributes>(flags.Contains("private") ? flags : [.. flags, "public"]),
            Flags<MethodImplAttributes>(flags), Name(name),
            MethodSignature(hasThis, genericParameters.Length, [.. parameters.Select(parts => parts[^1])]), AddBody(),
            ParameterHandle(NextRow(TableIndex.Param)));
        generics.Add((latest, genericParameters));
        for (int i = 0; i < parameters.Length; i++)
            if (parameters[i] is [string mark, _])
                AddAttribute(metadata.AddParameter(0, default, i), ParameterAttributes[mark], null);
    }

    void AddAttribute(EntityHandle owner, string name, int? argument) => metadata.AddCustomAttribute(owner,
        MemberToken($"{name}->.ctor({(argument is null ? "" : "int")})void"),
        metadata.GetOrAddBlob((byte[])[1, 0, .. argument is int value ? BitConverter.GetBytes(value) : [], 0, 0]));

    // Signatures and tokens.

    BlobHandle Signature(int[] head, string[] types)
    {
        var blob = new BlobBuilder();
        Array.ForEach(head, blob.WriteCompressedInteger);
        Array.ForEach(types, text => WriteType(blob, text));
        return metadata.GetOrAddBlob(blob);
    }

    BlobHandle MethodSignature(bool hasThis, int genericCount, string[] resultThenParameters)
    {
        int convention = hasThis ? 0x20 : 0, count = resultThenParameters.Length - 1;
        return Signature(genericCount > 0 ? [convention | 0x10, genericCount, count] : [convention, count], resultThenParameters);
    }

    void WriteType(BlobBuilder blob, string text)
    {
        if (text.StartsWith("0x"))
            blob.WriteBytes(Convert.FromHexString(text[2..]));
        else if (Primitives.TryGetValue(text, out byte code))
            blob.WriteByte(code);
        else if (text[^1] is '&' or '*' or ']')
        {
            blob.WriteByte(text[^1] switch { '&' => 0x10, '*' => 0x0F, _ => 0x1D });
            WriteType(blob, text[..^(text[^1] == ']' ? 2 : 1)]);
        }
        else if (text[0] == '!')
            blob.WriteBytes((byte[])[(byte)(text[1] == '!' ? 0x1E : 0x13), byte.Parse(text.TrimStart('!'))]);
        else
        {
            var (name, arguments) = SplitGeneric(text);
            var (handle, isStruct) = FindType(arguments.Length == 0 || ownTypes.ContainsKey(name) ? name : $"{name}`{arguments.Length}");
            if (arguments.Length > 0)
                blob.WriteByte(0x15);
            blob.WriteByte((byte)(isStruct ? 0x11 : 0x12));
            blob.WriteCompressedInteger(CodedIndex.TypeDefOrRefOrSpec(handle));
            if (arguments.Length > 0)
                blob.WriteCompressedInteger(arguments.Length);
            Array.ForEach(arguments, argument => WriteType(blob, argument));
        }
    }

    EntityHandle Remember(string text, Func<EntityHandle> add) =>
        references.TryGetValue(text, out EntityHandle known) ? known : references[text] = add();

    (EntityHandle Handle, bool IsStruct) FindType(string name)
    {
        if (ownTypes.TryGetValue(name, out var own))
            return own;
        Type found = CoreTypes[name].OrderBy(type => !type.IsPublic).First();
        return (Remember(name, () => metadata.AddTypeReference(core, Name(found.Namespace), Name(name))), found.IsValueType);
    }

    EntityHandle TypeToken(string text) => ownTypes.ContainsKey(text) || CoreTypes.Contains(text)
        ? FindType(text).Handle
        : Remember(text, () => metadata.AddTypeSpecification(Signature([], [text])));

    EntityHandle MemberToken(string text) => Remember(text, () =>
    {
        if (text.StartsWith("0x") && !text.Contains('('))
            return EntityHandle(Convert.ToInt32(text, 16));
        string[] parts = text.Split(["::", "->", "(", ")", ":"], StringSplitOptions.None);
        if (parts is [string holder, string field, string fieldType])
            return metadata.AddMemberReference(TypeToken(holder), Name(field), Signature([0x06], [fieldType]));
        var (name, arguments) = SplitGeneric(parts[1]);
        EntityHandle method = metadata.AddMemberReference(TypeToken(parts[0]), Name(name),
            MethodSignature(text.Contains("->"), arguments.Length, [parts[3], .. SplitList(parts[2])]));
        return arguments is [] or ["?"] ? method : metadata.AddMethodSpecification(method, Signature([0x0A, arguments.Length], arguments));
    });

    // Bodies.

    int AddBody()
    {
        var code = new BlobBuilder();
        var labels = new Dictionary<string, int>();
        var branches = new List<(Blob Operand, string Label, int From)>();
        var clauses = new List<string[]>();
        StandaloneSignatureHandle locals = default;
        int maxStack = 16, first = next;
        for (; next < statements.Length; next++)
        {
            string[] words = statements[next];
            for (; words.Length > 0 && words[0].EndsWith(':'); words = words[1..])
                labels[words[0][..^1]] = code.Count;
            if (words is [".locals", ..])
                locals = metadata.AddStandaloneSignature(Signature([0x07, words.Length - 1], words[1..]));
            else if (words is [".maxstack", string size])
                maxStack = int.Parse(size);
            else if (words is [".try", ..])
                clauses.Add(words);
            else if (words is [".bytes", string hex])
                code.WriteBytes(Convert.FromHexString(hex));
            else if (words is [['.', ..], ..])
                break;
            else if (words.Length > 0)
                WriteInstruction(code, words, branches);
        }
        if (next == first)
            return -1;
        foreach (var (operand, label, from) in branches)
            new BlobWriter(operand).WriteInt32(labels[label] - from);

        var body = new MethodBodyStreamEncoder(Aligned(bodies)).AddMethodBody(code.Count, maxStack, clauses.Count,
            hasSmallExceptionRegions: false, locals, MethodBodyAttributes.None, hasDynamicStackAllocation: true);
        new BlobWriter(body.Instructions).WriteBytes(code.ToArray());
        foreach (string[] words in clauses)
        {
            var kind = Enum.Parse<ExceptionRegionKind>(words[3], ignoreCase: true);
            body.ExceptionRegions.Add(kind, labels[words[1]], labels[words[2]] - labels[words[1]], labels[words[^2]],
                labels[words[^1]] - labels[words[^2]], kind == ExceptionRegionKind.Catch ? TypeToken(words[4]) : default,
                kind == ExceptionRegionKind.Filter ? labels[words[4]] : 0);
        }
        return body.Offset;
    }

    static BlobBuilder Aligned(BlobBuilder blob)
    {
        blob.Align(4);
        return blob;
    }

    void WriteInstruction(BlobBuilder code, string[] words, List<(Blob, string, int)> branches)
    {
        OpCode opcode = Opcodes[words[0]];
        if (opcode.Size == 2)
            code.WriteByte(0xFE);
        code.WriteByte((byte)opcode.Value);
        switch (opcode.OperandType)
        {
            case OperandType.InlineNone: break;
            case OperandType.InlineI: code.WriteInt32(int.Parse(words[1])); break;
            case OperandType.InlineI8: code.WriteInt64(long.Parse(words[1])); break;
            case OperandType.InlineR: code.WriteDouble(double.Parse(words[1])); break;
            case OperandType.InlineVar: code.WriteUInt16(ushort.Parse(words[1])); break;
            case OperandType.InlineString: code.WriteInt32(GetToken(metadata.GetOrAddUserString(words[1]))); break;
            case OperandType.InlineType: code.WriteInt32(GetToken(TypeToken(words[1]))); break;
            case OperandType.InlineSwitch or OperandType.InlineBrTarget:
                if (opcode == OpCodes.Switch)
                    code.WriteInt32(words.Length - 1);
                int end = code.Count + 4 * (words.Length - 1);
                branches.AddRange(words[1..].Select(label => (code.ReserveBytes(4), label, end)));
                break;
            default: code.WriteInt32(GetToken(MemberToken(words[1]))); break;
        }
    }
}
