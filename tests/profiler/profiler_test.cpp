#include "tests/embed/game.h"
#include "tests/embed/scripts.h"

#include <thread>

namespace codicil {
namespace {

using namespace std::chrono_literals;

/// With machine code, and without.
class Profiler : public testing::TestWithParam<Route>, public game::State, public Scripts {
protected:
    static constexpr auto kHostDelay = 2ms;

    Profiler() : Scripts(runtimeFor(game::describe, GetParam()), {.measureTime = true, .tuning = kStress}) {
        game::state = this;
        hook = [](int) { return std::this_thread::sleep_for(kHostDelay), 0; };
    }

    static Profile::Method costOf(const Profile& profile, std::string_view name) {
        for (const Profile::Method& method : profile.methods())
            if (profile.frames[method.frame].name.starts_with(name)) return method;
        return {};
    }
};

TEST_P(Profiler, BlamesHostCallsAndAllocationOnTheMethodsThatMakeThem) {
    constexpr int kCalls = 5, kKilobytes = 2000;
    // The code is hot before the profiler starts.
    for (int round = 0; round < kCalls; ++round) must(call<int>("Work.Mix", 100));
    must(domain->startProfiling());
    for (int round = 0; round < kCalls; ++round) must(call<int>("Work.Mix", kKilobytes));
    const Profile profile = must(domain->stopProfiling());

    EXPECT_GE(costOf(profile, "Work.Ask").hostTime, kCalls * kHostDelay);
    EXPECT_EQ(costOf(profile, "Work.Mix").hostTime, 0ns);
    EXPECT_GE(costOf(profile, "Work.Mix").totalTime, kCalls * kHostDelay);
    const Profile::Method allocate = costOf(profile, "Work.Allocate");
    EXPECT_NEAR(static_cast<double>(allocate.allocatedBytes) / 1024, kCalls * kKilobytes, 100);
    EXPECT_GT(allocate.collectorTime, 0ns);
    EXPECT_TRUE(profile.frames[allocate.frame].file.ends_with("Profiled.cs"));
    EXPECT_EQ(profile.frames[allocate.frame].line, 16);
}

TEST_P(Profiler, SeesIntoShortCallsAndThroughReloads) {
    const Function<int(int)> compute = must(dll.function<int(int)>("Work.Compute"));
    must(domain->startProfiling());
    must(call<int>("Work.Mix", 1));
    must(domain->reloadFile(SCRIPTS));
    for (int round = 0; round < 3000; ++round) must(compute(50));
    const Profile profile = must(domain->stopProfiling());
    EXPECT_GE(costOf(profile, "Work.Ask").hostTime, kHostDelay);
    EXPECT_GT(costOf(profile, "Work.Inlined").ownTime, 0ns);
    EXPECT_GE(costOf(profile, "Work.Compute").totalTime, costOf(profile, "Work.Inlined").ownTime);
}

TEST_P(Profiler, RefusesToStartOrStopOutOfTurn) {
    EXPECT_EQ(domain->stopProfiling().error().kind, ErrorKind::Misuse);
    hook = [&](int) { return static_cast<int>(domain->startProfiling().error().kind); };
    EXPECT_EQ(must(call<int>("Work.Mix", 0)), static_cast<int>(ErrorKind::Misuse) + 1);
    must(domain->startProfiling());
    EXPECT_EQ(domain->startProfiling().error().kind, ErrorKind::Misuse);
}

TEST_P(Profiler, CountsTheTimeFuelAndMemoryOfADomain) {
    const Function<int(int)> mix = must(dll.function<int(int)>("Work.Mix"));
    const Usage before = domain->usage();
    must(mix(20'000));
    const Usage after = domain->usage();
    EXPECT_EQ(after.calls, before.calls + 1);
    EXPECT_GE(after.time - before.time, kHostDelay);
    EXPECT_GE(after.fuel - before.fuel, 20'000);
    must(domain->reloadFile(SCRIPTS));
    EXPECT_GE(domain->usage().fuel, after.fuel);
    EXPECT_GE(domain->heapStatistics().allocatedBytes, 20'000 * 1024);
}

INSTANTIATE_TEST_SUITE_P(, Profiler, testing::Values(Route::Trampoline, Route::Direct), nameOfRoute);

} // namespace
} // namespace codicil
