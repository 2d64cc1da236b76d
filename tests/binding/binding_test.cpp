#include "binding/registry.h"
#include "tests/binding/fake_context.h"

#include <gtest/gtest.h>

#include <array>

namespace codicil::binding {
namespace {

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

enum class Team : std::uint8_t { Red, Blue = 200 };

int add(int a, int b) { return a + b; }
double addReals(double a, double b) { return a + b; }
void everyScalar(bool, char16_t, signed char, Team, short, unsigned short, unsigned, long long, std::size_t, float) {}

int joinCalls = 0;
std::string join(std::string_view view, const std::string& reference, std::string value) {
    ++joinCalls;
    return std::string(view) + '|' + reference + '|' + std::move(value);
}

// Only one integer register is left for the view, so it goes to the stack and `last` overtakes it.
std::size_t viewPastTheRegisters(int, int, int, int, int, std::string_view view, std::size_t last) {
    return view.size() + last;
}

class RegistryTest : public testing::Test {
protected:
    static constexpr int kOffset = 2;

    StackData& at(int index) { return slots[kOffset + index]; }
    const Binding& onlyBinding() { return registry.bindings().begin()->value; }
    void call() { onlyBinding().call(Stack(slots.data(), context), kOffset); }

    Registry registry{nullptr};
    FakeContext context;
    std::array<StackData, 10> slots{};
};

TEST_F(RegistryTest, SpellsSignaturesWithKeywords) {
    ASSERT_FALSE(registry.addFunction("Game.Outer+Inner", "F", hostFunction<&everyScalar>()));
    EXPECT_EQ(onlyBinding().signature,
              "void Game.Outer+Inner::F(bool,char,sbyte,byte,short,ushort,uint,long,ulong,float)");

    ASSERT_FALSE(registry.addDirectCall("T", "G", " nint ( nuint ,string, object ) ", [](Stack, int) {}));
    EXPECT_NE(registry.find("nint T::G(nuint,string,object)"), nullptr);
    ASSERT_FALSE(registry.addDirectCall("T", "H", "void( )", [](Stack, int) {}));
    EXPECT_NE(registry.find("void T::H()"), nullptr);
}

TEST_F(RegistryTest, KeepsOverloadsAndRefusesDuplicates) {
    ASSERT_FALSE(registry.addFunction("Game.Host", "Add", hostFunction<&add>()));
    ASSERT_FALSE(registry.addFunction("Game.Host", "Add", hostFunction<&addReals>()));
    EXPECT_EQ(registry.addDirectCall("Game.Host", "Add", "int(int, int)", [](Stack, int) {}),
              "cannot bind Game.Host::Add: 'int Game.Host::Add(int,int)' is already bound");
    EXPECT_EQ(registry.bindings().size(), 2U);
    EXPECT_NE(registry.find("double Game.Host::Add(double,double)"), nullptr);
    EXPECT_EQ(registry.find("long Game.Host::Add(int,int)"), nullptr);
}

TEST_F(RegistryTest, RefusesMalformedShapes) {
    const DirectCall nothing = [](Stack, int) {};
    EXPECT_EQ(registry.addDirectCall("T", "F", "int(integer)", nothing),
              "cannot bind T::F: the shape 'int(integer)' is malformed: 'integer' is not a C# type keyword");
    for (const char* shape : {"", "int", "()", ")(", "int(", "int(int,)", "int(,int)", "int(void)", "int(int) x",
                              "int((int))", "int(int int)"}) {
        EXPECT_TRUE(registry.addDirectCall("T", "F", shape, nothing)) << shape;
    }
    EXPECT_EQ(registry.bindings().size(), 0U);
}

TEST_F(RegistryTest, RefusesWhatItCannotCall) {
    const HostFunction function = hostFunction<&add>();
    EXPECT_TRUE(registry.addDirectCall("T", "F", "void()", nullptr));
    EXPECT_TRUE(registry.addFunctionPointer("T", "F", "void()", nullptr));
    EXPECT_TRUE(registry.addFunctionPointer("T", "F", "int(", function.address));
    EXPECT_TRUE(registry.addFunctionPointer("T", "F", "int(string)", function.address));
    EXPECT_TRUE(registry.addFunctionPointer("T", "F", "int(int, int)", function.address, Route::Direct));
    EXPECT_TRUE(registry.addFunction("T", "F", function, Route::Trampoline));
    EXPECT_TRUE(registry.addFunction("Game::Host", "F", function));
    EXPECT_TRUE(registry.addFunction("T", "", function));
    EXPECT_EQ(registry.bindings().size(), 0U);
}

TEST_F(RegistryTest, CallsARunTimePointerReflectivelyWithoutAFactory) {
    ASSERT_FALSE(registry.addFunctionPointer("T", "Add", "int(int, int)", reinterpret_cast<void*>(&add)));
    EXPECT_EQ(onlyBinding().route, Route::Reflective);
    storeScalar(at(0), 40);
    storeScalar(at(1), 2);
    call();
    EXPECT_EQ(at(0).primitive.int32, 42);

    storeScalar(at(1), 2.0);
    call();
    EXPECT_EQ(context.raised, std::vector<std::string>{"An argument could not be read as int."});
}

TEST_F(RegistryTest, WidensTheResultOfAHandWrittenCall) {
    ASSERT_FALSE(registry.addDirectCall("T", "F", "sbyte(int)", [](Stack stack, int offset) {
        stack[offset].primitive.int8 = -3;
        stack[offset].type = ObjectType::Int8;
    }));
    storeScalar(at(0), 0x12345678);
    call();
    EXPECT_EQ(at(0).primitive.int32, -3);
}

// A scene whose objects are named by their text. Each lookup returns a description of its query.
Object* findObjectOfType(CallContext& context, const Object* type, bool includeInactive) {
    return context.newString(toUtf8(type->text) + (includeInactive ? " among all" : " among active"));
}

Object* componentInChildren(CallContext& context, const Object* parent, const Object* type, bool includeInactive) {
    return context.newString(toUtf8(parent->text + u": " + findObjectOfType(context, type, includeInactive)->text));
}

TEST_F(RegistryTest, StaticDirectCallFindsItsArgumentsAtTheOffset) {
    ASSERT_FALSE(
        registry.addDirectCall("Component", "FindObjectOfType", "object(object, bool)", [](Stack stack, int offset) {
            const Object* type = stack[offset].refValue;
            const bool includeInactive = stack[offset + 1].primitive.int32 != 0;
            stack[offset].refValue = findObjectOfType(stack.context(), type, includeInactive);
            stack[offset].type = ObjectType::Ref;
        }));
    storeRef(at(0), context.string(u"Camera"));
    storeScalar(at(1), true);
    call();
    ASSERT_EQ(at(0).type, ObjectType::Ref);
    EXPECT_EQ(toUtf8(at(0).refValue->text), "Camera among all");
}

TEST_F(RegistryTest, InstanceDirectCallFindsItsArgumentsAfterTheInstance) {
    ASSERT_FALSE(registry.addDirectCall(
        "GameObject", "GetComponentInChildren", "object(object, bool)", [](Stack stack, int offset) {
            const Object* instance = stack[offset].refValue;
            const Object* type = stack[offset + 1].refValue;
            const bool includeInactive = stack[offset + 2].primitive.int32 != 0;
            storeRef(stack[offset], componentInChildren(stack.context(), instance, type, includeInactive));
        }));
    storeRef(at(0), context.string(u"Player"));
    storeRef(at(1), context.string(u"Light"));
    storeScalar(at(2), false);
    call();
    ASSERT_EQ(at(0).type, ObjectType::Ref);
    EXPECT_EQ(toUtf8(at(0).refValue->text), "Player: Light among active");
}

TEST_F(RegistryTest, KeepsAShortViewInsideItsArgument) {
    using View = Argument<std::string_view>;
    for (const std::size_t units : {View::kInlineUnits, View::kInlineUnits + 1}) {
        const std::u16string widest(units, u'\u20AC');
        storeRef(at(0), context.string(widest));
        View argument;
        ASSERT_TRUE(argument.load(at(0), context));
        EXPECT_EQ(argument.get(), toUtf8(widest));
        const auto distance =
            reinterpret_cast<std::uintptr_t>(argument.get().data()) - reinterpret_cast<std::uintptr_t>(&argument);
        EXPECT_EQ(distance < sizeof argument, units <= View::kInlineUnits);
    }
}

TEST_F(RegistryTest, MarshalsValuesForCallsIntoScripts) {
    Marshal<Team>::store(at(0), context, Team::Blue);
    EXPECT_EQ(at(0).type, ObjectType::UInt8);
    EXPECT_EQ(Marshal<Team>::load(at(0), context), Team::Blue);

    Marshal<std::string_view>::store(at(0), context, "caf\u00E9");
    EXPECT_EQ(Marshal<std::string>::load(at(0), context), "caf\u00E9");

    storeRef(at(0), nullptr);
    EXPECT_EQ(Marshal<std::string>::load(at(0), context), "");
    EXPECT_EQ(context.raised.size(), 1U);
}

class StringRouteTest : public RegistryTest, public testing::WithParamInterface<Route> {};

INSTANTIATE_TEST_SUITE_P(Routes, StringRouteTest, testing::Values(Route::Direct, Route::Reflective),
                         [](const auto& test) { return test.param == Route::Direct ? "Direct" : "Reflective"; });

TEST_P(StringRouteTest, PassesStringsInEveryForm) {
    ASSERT_FALSE(registry.addFunction("T", "Join", hostFunction<&join>(), GetParam()));
    // The sizes fall on both sides of std::string's own buffer and of the view's.
    for (const std::size_t size : {0, 1, 40, 500}) {
        const std::u16string text(size, u'\u00E9');
        storeRef(at(0), context.string(text + u"\xD800"));
        storeRef(at(1), context.string(text));
        storeRef(at(2), context.string(text + u"!"));
        call();
        ASSERT_EQ(at(0).type, ObjectType::Ref);
        EXPECT_EQ(toUtf8(at(0).refValue->text), toUtf8(text + u"\uFFFD|" + text + u"|" + text + u"!"));
    }
    EXPECT_TRUE(context.raised.empty());
}

TEST_P(StringRouteTest, PassesAViewPastTheRegisters) {
    ASSERT_FALSE(registry.addFunction("T", "F", hostFunction<&viewPastTheRegisters>(), GetParam()));
    for (int i = 0; i < 5; ++i) storeScalar(at(i), i);
    storeRef(at(5), context.string(u"four"));
    storeScalar(at(6), std::size_t{100});
    call();
    EXPECT_EQ(at(0).primitive.int64, 104);
}

TEST_P(StringRouteTest, RaisesOnceForNullAndDoesNotCall) {
    ASSERT_FALSE(registry.addFunction("T", "Join", hostFunction<&join>(), GetParam()));
    joinCalls = 0;
    for (int firstNull = 0; firstNull < 3; ++firstNull) {
        for (int i = 0; i < 3; ++i) storeRef(at(i), i < firstNull ? context.string(u"text") : nullptr);
        context.raised.clear();
        call();
        EXPECT_EQ(context.raised, std::vector<std::string>{"The host expects a string here, and got null."});
    }
    EXPECT_EQ(joinCalls, 0);
}

} // namespace
} // namespace codicil::binding
