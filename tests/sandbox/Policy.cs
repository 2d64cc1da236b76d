using System;
using System.Collections.Generic;
using System.IO;
using System.Linq.Expressions;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Serialization;
using System.Text;

namespace Codicil
{
    // As in a generated API assembly, which a mod could replace with its own.
    public class HostObject
    {
        public ulong key;
    }
}

static unsafe class Direct
{
    [DllImport("c")]
    static extern int getpid();

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_stringLength")]
    static extern ref int LengthOf(string text);

    static void Pointer() { int value = 0; *&value = 1; int* address = &value; address[1] = 1; }
    static void FunctionPointer() { delegate*<void> function = &Pointer; function(); }
    static void PInvoke() => getpid();
    static void Accessor() => LengthOf("a") = 100;
    static void UnsafeCast() => Unsafe.As<int[]>("text")[0] = 1;
    static void MarshalWrite() => Marshal.WriteByte(8, 0);
    static void MemoryMarshalSpan() { int value = 0; MemoryMarshal.CreateSpan(ref value, 100).Clear(); }
    static void Handle() => GCHandle.FromIntPtr(8).Free();
    static void ForgedType() => RuntimeTypeHandle.FromIntPtr(8);
    static void ForgedWait() => new System.Threading.SynchronizationContext().Wait([8], false, 0);
    static void VectorLoad() { byte value = 0; System.Runtime.Intrinsics.Vector128.LoadUnsafe(ref value); }
    static void LoadAssembly() => Assembly.Load([1, 2]);
    static void ReadFile() => File.Exists("a");
    static void DelegateToUnsafe() => new Func<object, string>(Unsafe.As<string>)(1);
    static void TreeOfUnsafe() { Expression<Func<string>> tree = () => Unsafe.As<string>(1); }
    static void HostKey() => new Codicil.HostObject().key = 1;
    static void TrustedPointer() => Helper.Read(null);

    static int OnlyIfReached(bool isReached) => isReached ? Unsafe.SizeOf<int>() : -1;
    static int UseHelper() => Helper.ReadThroughPointer(Helper.Twice(2));
    static int UseBuilder() => new StringBuilder("ab").Length;
    static int UseSizeOf() => Unsafe.SizeOf<long>();
}

static class Indirect
{
    const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    static readonly FieldInfo Size = typeof(List<int>).GetField("_size", Any);
    static MethodInfo Cast => typeof(Unsafe).GetMethod("As", [typeof(object)]).MakeGenericMethod(typeof(string));
    static MethodInfo Grow => typeof(List<int>).GetMethod("Grow", Any);

    static void ReadField() => Size.GetValue(new List<int>());
    static void WriteField() => Size.SetValue(new List<int>(), 100);
    static void WriteReadOnlyField() => typeof(string).GetField("Empty").SetValue(null, "a");
    static void InvokePrivate() => Grow.Invoke(new List<int>(), [1]);
    static void InvokeDenied() => Cast.Invoke(null, [1]);
    static void Invoker() => MethodInvoker.Create(Cast).Invoke(null, 1);
    static void InvokeAssemblyLoad() => typeof(Assembly).GetMethod("Load", [typeof(byte[])]).Invoke(null, [new byte[1]]);
    static void BindPrivate() => Grow.CreateDelegate<Action<int>>(new List<int>());
    static void BindDenied() => Cast.CreateDelegate<Func<object, string>>();
    static void BindByName() => Delegate.CreateDelegate(typeof(Action<int>), new List<int>(), "Grow");
    static void PrivateConstructor() => Activator.CreateInstance(typeof(DBNull), nonPublic: true);
    static void ConstructAgain() => typeof(List<int>).GetConstructor([]).Invoke(new List<int>(), []);
    static void ForgeDelegate() => Activator.CreateInstance(typeof(Action), null, (nint)8);
    static void Blank() => RuntimeHelpers.GetUninitializedObject(typeof(StringBuilder));
    static void HostKey() => typeof(Codicil.HostObject).GetField("key").SetValue(new Codicil.HostObject(), 1UL);
    static void TrustedField() => typeof(Helper).GetField("secret", Any).GetValue(null);

    static void TreeField() =>
        Expression.Lambda<Func<int>>(Expression.Field(Expression.Constant(new List<int>()), Size)).Compile()();

    static void TreeCall() =>
        Expression.Lambda<Func<string>>(Expression.Call(Cast, Expression.Constant(1, typeof(object)))).Compile()();

    static void Serializer() => new DataContractSerializer(typeof(Version)).WriteObject(new MemoryStream(), new Version());

#pragma warning disable SYSLIB0050
    static void Formatter() => FormatterServices.PopulateObjectMembers(new List<int>(), [Size], [100]);

    sealed class NoDelegate
    {
        public object _target, _methodPtr, _methodPtrAux, _invocationList, _invocationCount;
        public void Invoke() { }
    }

    // The policy opens this class to reflection, as expression trees reach it that way.
    static void DelegateOfAClass() => typeof(Expression).Assembly.GetType("System.Dynamic.Utils.DelegateHelpers")
        .GetMethod("CreateObjectArrayDelegateRefEmit", Any).Invoke(null, [typeof(NoDelegate), (Func<object[], object>)(_ => null)]);

    sealed class Event() : System.Threading.EventWaitHandle(false, default);

    static void BlankEvent() => ((Event)RuntimeHelpers.GetUninitializedObject(typeof(Event))).Set();
    static void NullResource() => typeof(Indirect).Assembly.GetManifestResourceStream(null);
    static void NullResourceInfo() => typeof(Indirect).Assembly.GetManifestResourceInfo(null);

    sealed class Shadowing : Exception
    {
        long _stackTrace = 8;
    }

    static void ShadowedField()
    {
        try { throw new Shadowing(); }
        catch (Exception e) { System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw(e); }
    }

    sealed class Own
    {
        int value;
        Own() { }
        int Twice() => 2 * value;
    }

    static int OwnPrivateMembers()
    {
        object own = Activator.CreateInstance(typeof(Own), nonPublic: true);
        typeof(Own).GetField("value", Any).SetValue(own, 21);
        return typeof(Own).GetMethod("Twice", Any).CreateDelegate<Func<int>>(own)();
    }

    static int BuilderLength() => (int)typeof(StringBuilder).GetProperty("Length").GetValue(Activator.CreateInstance<StringBuilder>());
}

static class Handles
{
    static object Make() => new List<int> { 1 };
    static int Count(object list) => ((List<int>)list).Count;
}

// The interface has no constraint, though the method that stands for it has one in another build of Helper.
static class Inheriting
{
    interface IFactory { int SizeOf<T>(); }
    sealed class Heir : Factory, IFactory { }

    static readonly IFactory factory = new Heir();

    static int SizeOfNumber() => factory.SizeOf<int>();
    static int SizeOfReference() => factory.SizeOf<string>();
}
