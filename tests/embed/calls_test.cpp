// Calls from scripts to the host. Most of the assertions are in Calls.cs.
#include "tests/embed/world.h"

#include <thread>

namespace {
thread_local std::size_t allocations = 0;
}

// Sanitizers have their own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__clang__)
void* operator new(std::size_t size) { return ++allocations, std::malloc(size); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
#endif

namespace codicil {
namespace {

using Calls = WorldTest;
INSTANTIATE_TEST_SUITE_P(Routes, Calls, kRoutes, nameOfRoute);

TEST_P(Calls, TakeTheRouteThatWasAskedFor) {
    const BindingStatistics statistics = runtime.bindingStatistics();
    const bool isEmitted = CODICIL_JIT && GetParam() == Route::Trampoline;
    const Route route = GetParam() == Route::Trampoline && !isEmitted ? Route::Direct : GetParam();
    EXPECT_GT(statistics.functionsByRoute[static_cast<std::size_t>(route)], 60U);
    EXPECT_EQ(statistics.trampolines != 0, isEmitted);
}

TEST_P(Calls, PassEveryKindOfValue) {
    for (const char* name : {"Calls.Scalars", "Calls.Constants", "Calls.Structs", "Calls.References", "Calls.Strings",
                             "Calls.SpansAndOptionals", "Calls.DirectCalls"})
        check(name);
}

TEST_P(Calls, CarryExceptionsAndDelegatesBothWays) {
    check("Calls.Exceptions");
    check("Calls.Delegates");
    domain.reset();
    EXPECT_EQ(game::Counted::alive, 0);
}

TEST_P(Calls, KeepReferencesThroughACollection) {
    hook = [&](int) { return must(domain->collectAll()), call<int>("Calls.Churn"); };
    check("Calls.SurvivesCollection");
}

TEST_P(Calls, ReenterUntilAStackIsFull) {
    const auto descend = must(dll.function<int(int)>("Calls.Descend"));
    hook = [&](int depth) { return descend(depth); };
    EXPECT_EQ(must(descend(200)), 200);
    EXPECT_EQ(descend(100'000'000).error().kind, ErrorKind::StackOverflow);
    EXPECT_EQ(must(descend(3)), 3);
}

TEST_P(Calls, EndTheCallerOfANestedCallThatRunsOut) {
    World limited(runtime, {.fuelPerCall = 200'000});
    limited.hook = [&](int) { return limited.call("Calls.Spin") ? 1 : 0; };
    EXPECT_EQ(limited.call<int>("Calls.SwallowsErrors").error().kind, ErrorKind::OutOfFuel);
    must(limited.call("Calls.Scalars"));
}

TEST_P(Calls, LetTheHostDestroyTheDomain) {
    hook = [&](int) { return domain.reset(), 7; };
    EXPECT_EQ(must(call<int>("Calls.Descend", 1)), 8);
    EXPECT_EQ(dll.types().error().kind, ErrorKind::Misuse);
}

TEST_P(Calls, RootACallbackUntilItsDomainGoes) {
    must(call("Calls.Schedule"));
    must(domain->collectAll());
    must(scheduled.at(0)());
    EXPECT_EQ(must(call<int>("Calls.ScheduledRuns")), 1);
    domain.reset();
    EXPECT_FALSE(scheduled[0]);
    EXPECT_EQ(scheduled[0]().error().kind, ErrorKind::Misuse);
}

TEST(Callbacks, CountAgainstTheHeap) {
    World world(runtimeFor(game::describe, Route::Trampoline), {.heapBytes = 4 << 20});
    EXPECT_EQ(world.call("Calls.ScheduleForever").error().kind, ErrorKind::OutOfMemory);
    world.scheduled.clear();
    must(world.call("Calls.Schedule"));
}

TEST(FastRoutes, AllocateNothing) {
    for (const Route route : {Route::Trampoline, Route::Direct}) {
        World world(runtimeFor(game::describe, route), {.tuning = {.hotCalls = 0, .youngBytes = 1 << 30}});
        const auto callMany = must(world.dll.function<float(int)>("Calls.CallMany"));
        for (int round = 0; round < 3; ++round) must(callMany(10));
        const std::pair before(allocations, world.domain->heapStatistics().allocatedBytes);
        must(callMany(5000));
        EXPECT_EQ(std::pair(allocations, world.domain->heapStatistics().allocatedBytes), before);
        EXPECT_EQ(world.crate.where.x, 5030);
    }
}

TEST(Threads, ShareOneRuntime) {
    const Runtime runtime = runtimeFor(game::describe, Route::Trampoline);
    const auto play = [&] {
        World world(runtime);
        for (int round = 0; round < 50; ++round)
            for (const char* name : {"Objects.Invalidation", "Objects.Ownership", "Calls.Structs"})
                EXPECT_EQ(messageOf(world.call(name)), "no error");
    };
    const std::jthread threads[] = {std::jthread(play), std::jthread(play), std::jthread(play)};
}

} // namespace
} // namespace codicil
