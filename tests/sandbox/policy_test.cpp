// What a mod can reach, and how the host changes that.
#include "tests/sandbox/mod.h"

namespace codicil {
namespace {

struct Attempt {
    std::string method;
    std::string_view message;
};

TEST(Policy, RefusesDirectUse) {
    const Attempt attempts[] = {
        {"Pointer", "untrusted code cannot use pointers"},
        {"FunctionPointer", "cannot call through a function pointer"},
        {"PInvoke", "untrusted code cannot use P/Invoke"},
        {"Accessor", "untrusted code cannot use [UnsafeAccessor]"},
        {"UnsafeCast", "Unsafe::As"},
        {"MarshalWrite", "Marshal::WriteByte"},
        {"MemoryMarshalSpan", "MemoryMarshal::CreateSpan"},
        {"Handle", "GCHandle::FromIntPtr"},
        {"ForgedType", "RuntimeTypeHandle::FromIntPtr"},
        {"ForgedWait", "SynchronizationContext::Wait"},
        {"VectorLoad", "Vector128::LoadUnsafe"},
        {"LoadAssembly", "Assembly::Load"},
        {"ReadFile", "File::Exists"},
        {"DelegateToUnsafe", "Unsafe::As"},
        {"TreeOfUnsafe", "Unsafe::As"},
        {"HostKey", "Codicil.HostObject::key"},
        {"TrustedPointer", "untrusted code cannot use pointers, as in int Helper::Read"},
    };
    const Mod mod({}, Trust::Full);
    const std::vector<Refusal> refusals = must(mod.assembly.check());
    for (const Attempt& attempt : attempts) {
        SCOPED_TRACE(attempt.method);
        EXPECT_TRUE(failsWith(mod.call("Direct." + attempt.method), ErrorKind::Refused, attempt.message));
        EXPECT_TRUE(std::ranges::any_of(refusals, [&](const Refusal& refusal) {
            return contains(refusal.subject, "Direct::") && contains(refusal.reason, attempt.message);
        }));
    }
    EXPECT_TRUE(mod.works());
}

TEST(Policy, BarsOnlyTheInstruction) {
    const Mod mod;
    EXPECT_EQ(must(mod.call<int>("Direct.OnlyIfReached", false)), -1);
    EXPECT_TRUE(failsWith(mod.call<int>("Direct.OnlyIfReached", true), ErrorKind::Refused, "Unsafe::SizeOf"));
}

TEST(Policy, BindsReflectionAndAllThatIsBuiltOnIt) {
    constexpr std::string_view kSize = "System.Collections.Generic.List`1::_size", kGrow = "::Grow(int)",
                               kCast = "Unsafe::As";
    const Attempt attempts[] = {
        {"ReadField", kSize},
        {"WriteField", kSize},
        {"WriteReadOnlyField", "does not let reflection write System.String::Empty"},
        {"InvokePrivate", kGrow},
        {"InvokeDenied", kCast},
        {"Invoker", kCast},
        {"InvokeAssemblyLoad", "Assembly::Load"},
        {"BindPrivate", kGrow},
        {"BindDenied", kCast},
        {"BindByName", kGrow},
        {"PrivateConstructor", "DBNull::.ctor"},
        {"ConstructAgain", "does not let a constructor run again"},
        {"ForgeDelegate", "Calling the constructor of a delegate"},
        {"Blank", "go without its constructor"},
        {"HostKey", "Codicil.HostObject::key"},
        {"TrustedField", "Helper::secret"},
        {"TreeField", kSize},
        {"TreeCall", kCast},
        {"Serializer", "System.Version::_"},
        {"Formatter", kSize},
        {"DelegateOfAClass", "Type must derive from Delegate"},
        {"ShadowedField", "Indirect+Shadowing"},
        {"BlankEvent", "The handle is invalid"},
        {"NullResource", "ArgumentNullException"},
        {"NullResourceInfo", "ArgumentNullException"},
    };
    const Mod mod({}, Trust::Full);
    for (const auto& [method, message] : attempts)
        EXPECT_TRUE(failsWith(mod.call("Indirect." + method), ErrorKind::Exception, message)) << method;
    EXPECT_EQ(must(mod.call<int>("Indirect.OwnPrivateMembers")), 42);
}

TEST(Policy, CanBeWidened) {
    EXPECT_TRUE(failsWith(Mod().call<int>("Direct.UseSizeOf"), ErrorKind::Refused));
    const Mod mod({.policy = "allow System.Runtime.CompilerServices.Unsafe::SizeOf\n"
                             "reflect System.Collections.Generic.List::_size"});
    EXPECT_EQ(must(mod.call<int>("Direct.UseSizeOf")), 8);
    EXPECT_TRUE(mod.call("Indirect.ReadField"));
    EXPECT_TRUE(failsWith(mod.call("Direct.UnsafeCast"), ErrorKind::Refused));
}

TEST(Policy, CanBeNarrowed) {
    EXPECT_EQ(must(Mod().call<int>("Direct.UseBuilder")), 2);
    const Mod mod({.policy = "deny System.Text.* # Not even StringBuilder."});
    EXPECT_TRUE(failsWith(mod.call<int>("Direct.UseBuilder"), ErrorKind::Refused, "StringBuilder::.ctor"));
    EXPECT_TRUE(failsWith(mod.call<int>("Indirect.BuilderLength"), ErrorKind::Exception, "StringBuilder::.ctor"));
    EXPECT_TRUE(mod.works());
}

TEST(Policy, ReportsAMistakeByItsLine) {
    for (const std::string rule : {"permit System", "allow", "allow Sys*"})
        EXPECT_TRUE(failsWith(Domain::create(sharedRuntime(), {.policy = "\n" + rule}), ErrorKind::Misuse, "line 2"));
}

TEST(Trust, IsGivenToOneAssembly) {
    EXPECT_TRUE(failsWith(Mod().call<int>("Direct.UseHelper"), ErrorKind::Refused, "Helper.ReadThroughPointer"));
    EXPECT_EQ(must(Mod({}, Trust::Full).call<int>("Direct.UseHelper")), 4);
    EXPECT_TRUE(failsWith(Mod({.policy = "deny Helper::Twice"}, Trust::Full).call<int>("Direct.UseHelper"),
                          ErrorKind::Refused, "Helper::Twice"));
}

TEST(Trust, DoesNotPassToWhatATrustedAssemblyRefersTo) {
    Domain domain = newDomain();
    const Assembly trusted = must(domain.loadFile(ASSEMBLY_DIR "/Mod.dll", Trust::Full));
    EXPECT_TRUE(must(trusted.check()).empty());
    EXPECT_TRUE(failsWith(must(trusted.function<int()>("Direct.UseHelper"))(), ErrorKind::Refused,
                          "Mod is trusted and needs Helper, which is not"));
}

TEST(Trust, KeepsTheConstraintsOfAMethodThatAnInterfaceLeadsTo) {
    Domain domain = newDomain();
    must(domain.loadFile(ASSEMBLY_DIR "/constrained/Helper.dll", Trust::Full));
    const Assembly mod = must(domain.loadFile(ASSEMBLY_DIR "/Mod.dll"));
    EXPECT_EQ(must(must(mod.function<int()>("Inheriting.SizeOfNumber"))()), 4);
    EXPECT_TRUE(failsWith(must(mod.function<int()>("Inheriting.SizeOfReference"))(), ErrorKind::Refused,
                          "System.String does not meet the constraints"));
}

TEST(Trust, CanBeGivenToAll) {
    const Mod mod({.trustAllAssemblies = true});
    EXPECT_EQ(must(mod.call<int>("Direct.UseHelper")), 4);
    EXPECT_TRUE(mod.call("Indirect.ReadField"));
}

TEST(Trust, DoesNotComeWithAName) {
    Domain domain = newDomain();
    EXPECT_TRUE(failsWith(domain.loadFile(ASSEMBLY_DIR "/System.Linq.dll"), ErrorKind::Refused,
                          "is the name of one of the class library's assemblies"));
}

TEST(Handles, AreRefusedByAnotherDomain) {
    const Mod first, second;
    const ScriptObject list = must(first.call<ScriptObject>("Handles.Make"));
    EXPECT_EQ(must(first.call<int>("Handles.Count", list)), 1);
    EXPECT_PRED2(contains, messageOf(second.call<int>("Handles.Count", list)), "it belongs to another domain");
}

} // namespace
} // namespace codicil
