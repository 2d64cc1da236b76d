#include "binding/registry.h"
#include "jit/trampolines.h"
#include "tests/binding/fake_context.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <random>
#include <stdexcept>
#include <utility>

namespace {
bool refuseExecutableMemory = false;
int executableRequests = 0;
} // namespace

extern "C" int __real_mprotect(void* address, std::size_t size, int protection);
extern "C" int __wrap_mprotect(void* address, std::size_t size, int protection) {
    if ((protection & PROT_EXEC) != 0) {
        ++executableRequests;
        if (refuseExecutableMemory) {
            errno = EACCES;
            return -1;
        }
    }
    return __real_mprotect(address, size, protection);
}

namespace codicil::binding {
namespace {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
using std::uint16_t, std::uint32_t, std::uint64_t, std::uint8_t;

enum class Tilt : int16_t {};

/// Widens by value, so that an argument that was extended wrongly gives other bits.
template <class T>
uint64_t bitsOf(T value) {
    uint64_t bits = 0;
    if constexpr (std::is_floating_point_v<T>) {
        std::memcpy(&bits, &value, sizeof value);
    } else {
        bits = static_cast<uint64_t>(value);
    }
    return bits;
}

template <class T>
T fromBits(uint64_t bits) {
    if constexpr (std::is_same_v<T, bool>) bits &= 1;
    T value{};
    std::memcpy(&value, &bits, sizeof value);
    return value;
}

/// What the last call of `record` saw.
struct Observation {
    std::vector<uint64_t> arguments;
    bool stackAligned = false;
    bool operator==(const Observation&) const = default;
} observed;

uint64_t nextResult = 0;

template <class R, class... P>
[[gnu::noinline]] R record(P... arguments) {
    observed = {{bitsOf(arguments)...}, reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) % 16 == 0};
    if constexpr (!std::is_void_v<R>) return fromBits<R>(nextResult);
}

/// A function, and a real C++ call of it to compare the routes with.
struct Subject {
    HostFunction function;
    /// Takes each argument's bits from its slot, and rewrites the slot as the VM would have it.
    void (*callNatively)(StackData* window, StackData& result, CallContext& context);
};

template <class T>
T takeArgument(StackData& slot, CallContext& context) {
    const T value = fromBits<T>(slot.primitive.int64);
    Marshal<T>::store(slot, context, value);
    return value;
}

template <class R, class... P>
void callNatively(StackData* window, StackData& result, CallContext& context) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
        if constexpr (std::is_void_v<R>) {
            record<R, P...>(takeArgument<P>(window[I], context)...);
        } else {
            Marshal<R>::store(result, context, record<R, P...>(takeArgument<P>(window[I], context)...));
        }
    }
    (std::index_sequence_for<P...>{});
}

template <class R, class... P>
Subject subject() {
    return {hostFunction<&record<R, P...>>(), &callNatively<R, P...>};
}

std::vector<Subject> subjects() {
    using D = double;
    using F = float;
    using L = int64_t;
    return {
        subject<void>(),
        subject<uint64_t>(),
        subject<void, int32_t, F>(),
        subject<bool, bool>(),
        subject<char16_t, char16_t, Tilt>(),
        subject<Tilt, uint32_t>(),
        subject<int8_t, int8_t, uint8_t, int16_t, uint16_t, bool, int8_t>(),
        subject<uint8_t, bool, bool, bool, bool, bool, bool, bool>(),
        subject<int16_t, L, L, L, L, L, L, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t>(),
        subject<uint16_t, F, F, F, F, F, F, F, F, F>(),
        subject<int32_t, int32_t, int32_t>(),
        subject<uint32_t, D, D, D, D, D, D, D, D, D, D, int32_t>(),
        subject<L, uint64_t, F, L, D>(),
        subject<F, F, int8_t, D>(),
        subject<D, int8_t, D, uint16_t, F, L, D, bool, F, uint32_t, D, Tilt, F, int16_t, D, uint8_t, F, uint64_t, D,
                char16_t, F>(),
    };
}

class TrampolineTest : public testing::Test {
protected:
    void TearDown() override { refuseExecutableMemory = false; }

    const Binding& bind(const HostFunction& function, std::optional<Route> route = std::nullopt) {
        const std::string name = std::string("F").append(std::to_string(registry.bindings().size()));
        if (const AddError error = registry.addFunction("T", name, function, route)) throw std::runtime_error(*error);
        return std::prev(registry.bindings().end())->value;
    }

    void call(const Binding& binding, int offset = 0) { binding.call(Stack(slots.data(), context), offset); }

    std::unique_ptr<TrampolineFactory> factory = jit::makeTrampolineFactory();
    Registry registry{factory.get()};
    FakeContext context;
    std::array<StackData, 32> slots{};
};

class RouteTest : public TrampolineTest, public testing::WithParamInterface<Route> {};

constexpr std::array kRouteNames = {"Trampoline", "Direct", "Reflective"};

INSTANTIATE_TEST_SUITE_P(Routes, RouteTest, testing::Values(Route::Trampoline, Route::Direct, Route::Reflective),
                         [](const auto& test) { return kRouteNames[test.index]; });

TEST_P(RouteTest, AgreesWithANativeCallAndTouchesOnlyTheResultSlot) {
    constexpr std::array<uint64_t, 8> kEdges = {0, 1, ~uint64_t{0}, 0x7F, 0x80, 0x8000, 0x80000000, uint64_t{1} << 63};
    std::mt19937_64 random(1);
    const auto draw = [&] { return random() % 4 == 0 ? kEdges[random() % kEdges.size()] : random(); };

    for (const Subject& subject : subjects()) {
        const Binding& binding = bind(subject.function, GetParam());
        SCOPED_TRACE(binding.signature);
        ASSERT_EQ(binding.route, GetParam());
        for (int round = 0; round < 200; ++round) {
            const int offset = round % 8;
            for (StackData& slot : slots) slot = {{{static_cast<int64_t>(draw())}}, ObjectType::ByRef, 0xC0D1C11};
            nextResult = draw();

            StackData result = slots[offset];
            subject.callNatively(&slots[offset], result, context);
            const Observation native = std::exchange(observed, {});
            auto expected = slots;
            if (subject.function.result.code() != TypeCode::Void) expected[offset] = result;

            call(binding, offset);
            ASSERT_TRUE(observed == native) << "round " << round;
            ASSERT_EQ(std::memcmp(slots.data(), expected.data(), sizeof slots), 0) << "round " << round;
        }
    }
    EXPECT_TRUE(context.raised.empty());
}

int32_t identity(int32_t value) { return value; }
int32_t negate(int32_t value) { return -value; }
int32_t countTrue(bool flag) { return flag ? 1 : 0; }
int32_t lengthOf(std::string_view text) { return static_cast<int32_t>(text.size()); }

TEST_P(RouteTest, TakesAnyNonZeroBoolAsTrue) {
    storeScalar(slots[0], 0x100);
    call(bind(hostFunction<&countTrue>(), GetParam()));
    EXPECT_EQ(slots[0].primitive.int32, 1);
}

void failWithLast(int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t last) {
    throw std::runtime_error(std::to_string(last));
}

TEST_P(RouteTest, LetsAnExceptionThrough) {
    const Binding& binding = bind(hostFunction<&failWithLast>(), GetParam());
    std::string messages;
    // The loop's state lives in callee-saved registers, which unwinding must restore.
    for (int64_t round = 0; round < 3; ++round) {
        for (StackData& slot : slots) storeScalar(slot, round);
        try {
            call(binding);
        } catch (const std::runtime_error& error) {
            messages += error.what();
        }
    }
    EXPECT_EQ(messages, "012");
}

// Sees the whole register, whatever the compiler would assume about a narrow type.
[[gnu::naked]] void echoFirstRegister() { asm("mov %rdi, %rax; ret"); }

TEST_F(TrampolineTest, ExtendsNarrowArgumentsAndResults) {
    const auto echo = [&](const std::string& result, const std::string& parameter) {
        const std::string list = '(' + parameter + ')';
        EXPECT_FALSE(registry.addFunctionPointer("T", "Echo", result + list,
                                                 reinterpret_cast<void*>(&echoFirstRegister), Route::Trampoline));
        storeScalar(slots[0], int64_t{0x1122334455668081});
        call(*registry.find(result + " T::Echo" + list));
        return slots[0].primitive.int32;
    };
    const std::pair<const char*, int32_t> cases[] = {
        {"sbyte", -0x7F}, {"byte", 0x81}, {"short", -0x7F7F}, {"ushort", 0x8081}};
    for (const auto& [type, widened] : cases) {
        EXPECT_EQ(echo("int", type), widened) << type;
        EXPECT_EQ(echo(type, "long"), widened) << type;
    }
}

TEST_F(TrampolineTest, IsTheDefaultForScalarShapesAndIsShared) {
    const Binding& same = bind(hostFunction<&identity>());
    const Binding& opposite = bind(hostFunction<&negate>());
    EXPECT_EQ(same.route, Route::Trampoline);
    EXPECT_EQ(bind(hostFunction<&lengthOf>()).route, Route::Direct);
    EXPECT_EQ(factory->trampolineCount(), 1U);

    storeScalar(slots[0], 5);
    call(same);
    EXPECT_EQ(slots[0].primitive.int32, 5);
    call(opposite);
    EXPECT_EQ(slots[0].primitive.int32, -5);

    bind(hostFunction<&countTrue>());
    EXPECT_EQ(factory->trampolineCount(), 2U);
}

TEST_F(TrampolineTest, GivesWayWhenExecutableMemoryIsRefused) {
    refuseExecutableMemory = true;
    executableRequests = 0;
    EXPECT_EQ(bind(hostFunction<&negate>()).route, Route::Direct);
    ASSERT_FALSE(registry.addFunctionPointer("T", "Late", "int(int)", reinterpret_cast<void*>(&negate)));
    EXPECT_EQ(registry.find("int T::Late(int)")->route, Route::Reflective);
    EXPECT_EQ(executableRequests, 1);
}

/// The permissions of each executable mapping that has no file or name behind it.
std::vector<std::string> anonymousCode() {
    std::vector<std::string> mappings;
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        const std::string permissions = line.substr(line.find(' ') + 1, 3);
        if (permissions[2] == 'x' && line.find_first_of("/[") == std::string::npos) mappings.push_back(permissions);
    }
    return mappings;
}

TEST(TrampolineMemory, IsMappedOnDemandNeverWritableAndFreed) {
    auto factory = jit::makeTrampolineFactory();
    EXPECT_TRUE(anonymousCode().empty());
    ASSERT_NE(factory->trampolineFor({builtinType(TypeCode::Void), {}}), nullptr);
    EXPECT_EQ(anonymousCode(), std::vector<std::string>{"r-x"});
    factory.reset();
    EXPECT_TRUE(anonymousCode().empty());
}

} // namespace
} // namespace codicil::binding
