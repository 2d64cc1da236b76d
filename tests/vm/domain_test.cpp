// Time, entropy, assemblies and garbage, as a host sees them.
#include <codicil/codicil.h>

#include <gtest/gtest.h>

#include <fstream>

namespace codicil {
namespace {

using namespace std::chrono_literals;

std::vector<std::byte> readAssembly(std::string_view name) {
    std::ifstream file(ASSEMBLY_DIR "/" + std::string(name) + ".dll", std::ios::binary);
    std::vector<std::byte> bytes;
    for (char byte = 0; file.get(byte);) bytes.push_back(static_cast<std::byte>(byte));
    return bytes;
}

struct World {
    explicit World(DomainOptions options = {})
        : domain(*Domain::create(*Runtime::create(), std::move(options))),
          assembly(*domain.load(readAssembly("World"), "World.dll")) {}

    template <class R = void, class... Arguments>
    Result<R> call(const std::string& name, Arguments... arguments) {
        return (*assembly.function<R(Arguments...)>("World." + name))(arguments...);
    }

    Domain domain;
    Assembly assembly;
};

TEST(DomainAssemblies, ComeFromTheHostsResolver) {
    EXPECT_EQ(*World({.findAssembly = readAssembly}).call<int>("AskLibrary"), 42);
    const Error error = World().call<int>("AskLibrary").error();
    EXPECT_EQ(error.kind, ErrorKind::Missing);
    EXPECT_EQ(error.message, "World needs the assembly Library, which was not found");
}

TEST(DomainTime, DelayFollowsTicks) {
    World world;
    ASSERT_TRUE(world.call("StepEverySecond"));
    ASSERT_TRUE(world.domain.tick(999ms));
    EXPECT_EQ(*world.call<int>("Steps"), 0);
    ASSERT_TRUE(world.domain.tick(1ms));
    EXPECT_EQ(*world.call<int>("Steps"), 1);
    for (int frame = 0; frame < 20; ++frame) ASSERT_TRUE(world.domain.tick(250ms));
    EXPECT_EQ(*world.call<int>("Steps"), 6);
    EXPECT_EQ(world.domain.tick(-1s).error().kind, ErrorKind::Misuse);
}

TEST(DomainTime, YieldWaitsForTheNextTick) {
    World world;
    ASSERT_TRUE(world.call("StepEveryTick"));
    for (int frame = 0; frame < 5; ++frame) ASSERT_TRUE(world.domain.tick(0s));
    EXPECT_EQ(*world.call<int>("Steps"), 5);
}

TEST(DomainTime, BlockingWaitLeapsAhead) { EXPECT_EQ(*World().call<std::int64_t>("WaitAnHour"), 3'600'000); }

TEST(DomainTime, EndlessWaitIsADeadlockAndTheDomainGoesOn) {
    World world;
    const Error error = world.call("WaitForever").error();
    EXPECT_EQ(error.kind, ErrorKind::Fatal);
    EXPECT_TRUE(error.message.starts_with("deadlock")) << error.message;
    EXPECT_EQ(*world.call<std::int64_t>("WaitAnHour"), 3'600'000);
}

TEST(DomainDeterminism, SeedAndClockFixARun) {
    const auto observe = [](std::uint64_t seed) {
        World world({.fixedStartTime = std::chrono::system_clock::time_point(24h), .seed = seed});
        EXPECT_TRUE(world.domain.tick(1500ms));
        return *world.call<std::string>("Observe");
    };
    EXPECT_TRUE(observe(1).starts_with("1970-01-02T00:00:01.5000000Z 1500000000 ")) << observe(1);
    EXPECT_EQ(observe(1), observe(1));
    EXPECT_NE(observe(1), observe(2));
}

TEST(DomainGarbage, FinalizersRunThoughTheHostNeverTicks) {
    World world({.heapBytes = 4 << 20, .tuning = {.youngBytes = 64 << 10}});
    const auto abandon = *world.assembly.function<void()>("World.Abandon");
    constexpr int kMoreThanFit = 60'000;
    for (int i = 0; i < kMoreThanFit; ++i) ASSERT_TRUE(abandon());
    ASSERT_TRUE(world.domain.collectAll());
    // The stack may still hold the last few.
    EXPECT_NEAR(*world.call<int>("Finalized"), kMoreThanFit, 5);
}

TEST(DomainGarbage, StepsInAnyOrderKeepWhatIsLive) {
    World never({.tuning = {.youngBytes = 1 << 30}});
    World paced({.tuning = {.youngBytes = 16 << 10}});
    World driven({.tuning = {.youngBytes = 64 << 10}});
    for (int frame = 0; frame < 40; ++frame) {
        const std::int64_t expected = *never.call<std::int64_t>("Churn", 1500 + frame);
        ASSERT_EQ(*paced.call<std::int64_t>("Churn", 1500 + frame), expected);
        ASSERT_EQ(*driven.call<std::int64_t>("Churn", 1500 + frame), expected);
        ASSERT_TRUE(driven.domain.collect(frame * 1us));
    }
    EXPECT_EQ(never.domain.heapStatistics().collections, 0U);
    EXPECT_GT(paced.domain.heapStatistics().fullCollections, 0U);

    const HeapStatistics before = never.domain.heapStatistics();
    ASSERT_TRUE(never.domain.collectAll());
    EXPECT_LT(never.domain.heapStatistics().objectBytes, before.objectBytes / 2);
    EXPECT_EQ(never.domain.heapStatistics().allocatedBytes, before.allocatedBytes);
}

} // namespace
} // namespace codicil
