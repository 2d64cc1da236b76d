#include "tests/binding/fake_context.h"

#include <gtest/gtest.h>

// Compilers spell an unnamed namespace differently.
namespace fixtures {

struct Point {
    float x, y;
};
struct Padded {
    double a;
    float b;
    int hidden;
};
struct Entity {
    int health;
    void setHealth(float) {}
};
struct Stranger {};
struct Child : Stranger {};

} // namespace fixtures

namespace codicil::binding {
namespace {

using namespace fixtures;

std::uint64_t alwaysCollide(std::string_view /*signature*/) { return 7; }

TEST(SignatureTable, HashesWithXxh3) { EXPECT_EQ(hashSignature(""), 0x2D06800538D394C2U); }

TEST(SignatureTable, TellsCollidingSignaturesApart) {
    SignatureTable<int, &alwaysCollide> table;
    EXPECT_TRUE(table.add("void A::One()", 1));
    EXPECT_TRUE(table.add("void A::Two()", 2));
    EXPECT_FALSE(table.add("void A::One()", 3));
    EXPECT_EQ(*table.find("void A::One()"), 1);
    EXPECT_EQ(*table.find("void A::Two()"), 2);
    EXPECT_EQ(table.find("void A::Three()"), nullptr);
}

TEST(SignatureTable, KeepsAddressesAndOrderAsItGrows) {
    SignatureTable<int> table;
    table.add("0", 0);
    const int* first = table.find("0");
    for (int i = 1; i < 1000; ++i) table.add(std::to_string(i), i);
    EXPECT_EQ(table.find("0"), first);

    int next = 0;
    for (const auto& entry : table) ASSERT_EQ(entry.signature, std::to_string(next++));
    EXPECT_EQ(next, 1000);
}

TEST(Utf8, ReplacesOnlyLoneSurrogates) {
    EXPECT_EQ(toUtf8(u"a\u00E9\u20AC\U0001F600"), "a\u00E9\u20AC\U0001F600");
    EXPECT_EQ(toUtf8(u"\xDC00z\xD800"), "\uFFFDz\uFFFD");
    EXPECT_EQ(toUtf8(u"\xD800\xD83D\xDE00\xDE00"), "\uFFFD\U0001F600\uFFFD");
    EXPECT_EQ(toUtf8({}), "");
}

TEST(Utf8, FindsWhatIsNotAsciiAtAnyPlace) {
    for (std::size_t before = 0; before < 20; ++before) {
        for (std::size_t after = 0; after < 20; ++after) {
            EXPECT_EQ(toUtf8(std::u16string(before, 'a') + std::u16string(after, 'b')),
                      std::string(before, 'a') + std::string(after, 'b'));
            EXPECT_EQ(toUtf8(std::u16string(before, 'a') + u'\u0141' + std::u16string(after, 'b')),
                      std::string(before, 'a') + "\u0141" + std::string(after, 'b'));
        }
    }
}

TEST(Utf8, KeepsShortTextInsideItsBuffer) {
    for (const std::size_t units : {Utf8Buffer::kInlineUnits, Utf8Buffer::kInlineUnits + 1}) {
        const std::u16string widest(units, u'\u20AC');
        Utf8Buffer buffer;
        buffer.convert(widest);
        EXPECT_EQ(buffer.text.data(), toUtf8(widest));
        const auto distance =
            reinterpret_cast<std::uintptr_t>(buffer.text.data()) - reinterpret_cast<std::uintptr_t>(&buffer);
        EXPECT_EQ(distance < sizeof buffer, units <= Utf8Buffer::kInlineUnits);
    }
}

enum class Team : std::uint8_t { Red, Blue = 200 };

int add(int a, int b) { return a + b; }
void everyScalar(bool, char16_t, signed char, Team, short, unsigned short, unsigned, long long, std::size_t, float) {}
void nothing(Stack, int) {}

/// Checks that `describe` is refused, with just these lines.
void expectRefusal(const Describe& describe, std::initializer_list<std::string_view> lines) {
    std::string expected = "cannot bind:";
    for (const std::string_view line : lines) expected.append("\n  ").append(line);
    const Result<std::string> source = generateCSharp(describe);
    EXPECT_EQ(source ? "no error" : source.error().message, expected);
}

TEST(Registry, SpellsSignaturesWithKeywords) {
    Registry registry(nullptr);
    ASSERT_TRUE(registry.add([](Api& api) {
        api.ns("Game").statics("Outer+Inner").function<&everyScalar>("F");
        api.statics("T")
            .directCall("G", " nint ( nuint ,string, ref int, object ) ", &nothing)
            .directCall("H", "void( )", &nothing);
    }));
    for (const char* signature : {"void Game.Outer+Inner::F(bool,char,sbyte,byte,short,ushort,uint,long,ulong,float)",
                                  "nint T::G(nuint,string,int&,object)", "void T::H()"})
        EXPECT_NE(registry.find(signature), nullptr) << signature;
    EXPECT_EQ(registry.find("int T::H()"), nullptr);
}

TEST(Registry, CallsARunTimePointerReflectivelyWithoutAFactory) {
    Registry registry(nullptr);
    ASSERT_TRUE(registry.add(
        [](Api& api) { api.statics("T").function("Add", reinterpret_cast<void*>(&add), "int(int, int)"); }));
    const Binding& binding = *registry.find("int T::Add(int,int)");
    EXPECT_EQ(binding.route, Route::Reflective);
    FakeContext context(registry);
    StackData slots[2];
    storeScalar(slots[0], 40);
    storeScalar(slots[1], 2);
    binding.call({slots, context}, 0);
    EXPECT_EQ(slots[0].primitive.int32, 42);
    storeScalar(slots[1], 2.0);
    EXPECT_THROW(binding.call({slots, context}, 0), std::runtime_error);
}

TEST(Registry, RefusesMalformedShapes) {
    for (const char* shape : {"", "int", "()", ")(", "int(", "int(int,)", "int(,int)", "int(void)", "int(int) x",
                              "int((int))", "int(int int)", "int(ref)"})
        EXPECT_FALSE(generateCSharp([&](Api& api) { api.statics("T").directCall("F", shape, &nothing); })) << shape;
}

TEST(Registry, ListsEveryDuplicate) {
    const auto describe = [](Api& api) {
        api.statics("Host").function<&add>("Add").constant("Add", 1);
        api.statics("Host").directCall("Add", "long(int, int)", &nothing).directCall("Add", "int(int)", &nothing);
        api.handle<Entity>("Entity");
        api.handle<Entity>("Actor");
        api.enumeration<Team>("Host");
    };
    expectRefusal(describe,
                  {"Actor: fixtures::Entity is already declared as Entity", "Host: that name is already declared",
                   "Host.Add: Add is already bound", "Host.Add: Add(int,int) is already bound"});
}

TEST(Registry, ListsEveryMistakeInAMember) {
    const auto describe = [](Api& api) {
        api.statics("Game::Host");
        api.statics("T")
            .function<&add>("A", "only")
            .function<&add>("B", "a", "b; Evil()")
            .function<&add>("C", "a", "out b")
            .function<&add>("")
            .function("D", nullptr, "void()")
            .directCall("E", "int(integer)", &nothing)
            .function("F", [](Stranger*) { return std::span<int>(); })
            .function("G", [](Entity, std::shared_ptr<Entity>&&) {});
        api.handle<Entity>("Entity")
            .constructor<>()
            .overridable<void()>("H")
            .property<&Entity::health, &Entity::setHealth>("I");
    };
    expectRefusal(
        describe,
        {"Game::Host: the name should look like 'Game.Host'", "T.A: it has 2 parameters, and 1 names",
         "T.B: 'b; Evil()' cannot name a parameter",
         "T.C: b: only a pointer or a reference that is not const can be out", "T.: that is not a C# name",
         "T.D: the function is null",
         "T.E: the shape 'int(integer)' is malformed: 'integer' is neither a C# keyword nor a declared type",
         "T.F: result: a span cannot be returned, because a script could keep it; return a vector",
         "T.F: arg0: fixtures::Stranger is not declared",
         "T.G: arg0: Entity is a host object, which crosses only by pointer or reference",
         "T.G: arg1: fixtures::Entity must be declared with shared<>, owned<> or base<>",
         "Entity..ctor: only the host can make the objects of a handle<>; declare it with owned<> or shared<>",
         "Entity.H: only a class that is declared with base<> can have overridable methods",
         "Entity.I: its setter must take one int and return nothing"});
}

TEST(Registry, ChecksLayouts) {
    const auto describe = [](Api& api) {
        api.value<Point>("Point").field<&Point::y>("Y");
        api.value<Padded>("Padded").field<&Padded::a>("A").field<&Padded::b>("B");
        api.alias<Entity>("System.Numerics.Vector2");
        api.handle<Child>("Child").extends<Stranger>();
    };
    expectRefusal(describe,
                  {"Point: the field Y lies at byte 4, not 0; declare each field once, and do not pack them",
                   "Padded: its fields cover 12 of the 16 bytes of fixtures::Padded; declare them all",
                   "System.Numerics.Vector2: it is 2 of float, but fixtures::Entity has 4 bytes, aligned to 4",
                   "Child: its base fixtures::Stranger is not declared as a class"});
}

} // namespace
} // namespace codicil::binding
