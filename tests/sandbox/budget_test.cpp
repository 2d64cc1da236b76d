// Each budget, in each place where a script can run away.
#include "tests/sandbox/mod.h"

namespace codicil {
namespace {

using namespace std::chrono_literals;

/// As in Budgets.cs.
enum Runaway { kSpin, kHoard, kRecurse };

struct Place {
    std::string name;
    /// It stays in the class library, where a call may have to be ended at the price of the domain.
    bool mayPoison = false;
};

std::ostream& operator<<(std::ostream& stream, const Place& place) { return stream << place.name; }

class Budget : public testing::TestWithParam<Place> {
protected:
    /// Returns false if the budget ran out on the way to the place.
    static bool expectEnd(ErrorKind kind, Runaway how, DomainOptions options) {
        options.graceFuel = 50'000;
        Mod mod(std::move(options));
        bool hasArrived = false;
        onArrival = [&] {
            hasArrived = true;
            if (kind == ErrorKind::Interrupted) interruptFromAnotherThread(mod.domain);
        };
        Result<> outcome = mod.call("Places." + GetParam().name, static_cast<int>(how));
        if (outcome) outcome = mod.domain.tick(0s);
        if (outcome) outcome = mod.domain.collectAll();
        EXPECT_TRUE(failsWith(outcome, kind));
        if (!hasArrived) return false;

        EXPECT_EQ(mod.domain.isPoisoned(), contains(messageOf(outcome), "poisoned"));
        if (mod.domain.isPoisoned()) {
            EXPECT_TRUE(GetParam().mayPoison);
            EXPECT_TRUE(failsWith(mod.domain.tick(0s), ErrorKind::Poisoned));
            EXPECT_TRUE(Mod().works());
        } else if (GetParam().name == "GenericExpansion" && how == kHoard) {
            // Types are never freed.
            EXPECT_TRUE(failsWith(mod.call("Places.GenericExpansion", static_cast<int>(how)), kind));
            EXPECT_TRUE(Mod().works());
        } else {
            EXPECT_TRUE(mod.works());
            EXPECT_FALSE(must(mod.call<bool>("Places.HasSurvived")));
        }
        return true;
    }
};

// These two grow until they are enough to reach the place.
TEST_P(Budget, Fuel) {
    for (std::uint64_t fuel = 20'000; !HasFailure(); fuel *= 4)
        if (expectEnd(ErrorKind::OutOfFuel, kSpin, {.fuelPerCall = fuel})) break;
}

TEST_P(Budget, Deadline) {
    for (auto time = 10ms; !HasFailure(); time *= 4)
        if (expectEnd(ErrorKind::Timeout, kSpin, {.fuelPerCall = std::nullopt, .timePerCall = time})) break;
}

TEST_P(Budget, Interrupt) { EXPECT_TRUE(expectEnd(ErrorKind::Interrupted, kSpin, {})); }

TEST_P(Budget, Heap) { EXPECT_TRUE(expectEnd(ErrorKind::OutOfMemory, kHoard, {.heapBytes = 4 << 20})); }

// Optimised frames are not cleared, so they can show the collector what the aborted call left on the stack.
TEST_P(Budget, HeapInTheOptimisedInterpreter) {
    EXPECT_TRUE(expectEnd(ErrorKind::OutOfMemory, kHoard,
                          {.heapBytes = 4 << 20, .tuning = {.hotCalls = 0, .compilesMethods = false}}));
}

TEST_P(Budget, Stack) { EXPECT_TRUE(expectEnd(ErrorKind::StackOverflow, kRecurse, {.stackBytes = 64 << 10})); }

INSTANTIATE_TEST_SUITE_P(In, Budget,
                         testing::Values(Place{"Catch"}, Place{"Finally"}, Place{"Unwinding"}, Place{"Filter"},
                                         Place{"StaticConstructor"}, Place{"Finalizer"}, Place{"Continuation"},
                                         Place{"Comparer"}, Place{"Reflection"}, Place{"GenericExpansion"},
                                         Place{"Natives"}, Place{"RegexMatch", true}, Place{"BigIntegers", true},
                                         Place{"Linq", true}),
                         testing::PrintToStringParamName());

TEST(Abort, SurvivesAHostThatIgnoresIt) {
    const Mod mod({.fuelPerCall = 100'000});
    bool isNested = false;
    onArrival = [&] {
        if (std::exchange(isNested, true)) return;
        EXPECT_TRUE(failsWith(mod.call("Places.Catch", static_cast<int>(kSpin)), ErrorKind::OutOfFuel));
    };
    EXPECT_TRUE(failsWith(mod.call("Places.Catch", static_cast<int>(kRecurse)), ErrorKind::OutOfFuel));
    EXPECT_TRUE(mod.works());
}

void expectNoPoison(std::initializer_list<std::string> loops) {
    constexpr std::uint32_t kNever = ~0U;
    for (const DomainOptions::Tuning tuning : {DomainOptions::Tuning{kNever, kNever}, {0, 0}, {}}) {
        const DomainOptions options{.fuelPerCall = 30'000, .graceFuel = 200'000, .tuning = tuning};
        std::optional<Mod> mod(options);
        for (const std::string& loop : loops) {
            SCOPED_TRACE(loop + " with hotCalls " + std::to_string(tuning.hotCalls));
            EXPECT_TRUE(failsWith(mod->call("Loops." + loop), ErrorKind::OutOfFuel));
            EXPECT_FALSE(mod->domain.isPoisoned());
            if (mod->domain.isPoisoned()) mod.emplace(options);
        }
        EXPECT_TRUE(mod->works());
    }
}

TEST(Abort, OfAnOrdinaryLoopLeavesTheDomainUsable) {
    expectNoPoison({"DictionaryStore", "DictionaryLookup", "SetAddAndRemove", "ListAddAndClear", "ListCount",
                    "ListContains", "QueueRotate", "StackPeek", "Interpolate", "RandomNext", "MathMax", "LinqSum",
                    "EndlessSequence", "Lock", "Throw"});
}

// Nothing of the mod's own is left in these loops but the point at which to abort.
TEST(Abort, OfAWhollyInlinedLoopLeavesTheDomainUsable) {
    expectNoPoison({"ListStore", "ListSort", "ListEnumerate", "BuilderAppend", "ListPeek", "ListStoreOrSkip",
                    "ArrayFill", "SpanReverse"});
}

} // namespace
} // namespace codicil
