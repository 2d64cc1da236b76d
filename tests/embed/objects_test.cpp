// Host objects in scripts. Most of the assertions are in Objects.cs.
#include "tests/embed/world.h"

namespace codicil {
namespace {

using game::Counted;

using Objects = WorldTest;
INSTANTIATE_TEST_SUITE_P(Routes, Objects, kRoutes, nameOfRoute);

TEST_P(Objects, HaveMembersBasesAndOwners) {
    for (const char* name : {"Objects.Members", "Objects.Hierarchies", "Objects.Invalidation", "Objects.Ownership"})
        check(name);
    EXPECT_EQ(crate.name, "cr\u00E2te");
    EXPECT_EQ(crate.target, &player);
    EXPECT_EQ(player.health, 42);
}

TEST_P(Objects, DieInEveryDomainAtOnce) {
    Scripts other(runtime);
    for (Scripts* scripts : {static_cast<Scripts*>(this), &other}) must(scripts->call("Objects.Hold"));
    EXPECT_EQ(must(other.call<int>("Objects.HeldHealth")), 100);
    runtime.invalidate(&crate);
    EXPECT_FALSE(must(call<bool>("Objects.HeldIsAlive")));
    EXPECT_EQ(other.call<int>("Objects.HeldHealth").error().exceptionType, "System.ObjectDisposedException");
}

TEST_P(Objects, OutliveTheCallThatDisposesThem) {
    hook = [&](int) { return must(call("Objects.DisposeWalked")), 0; };
    EXPECT_EQ(must(call<int>("Objects.Walk")), 1);
    EXPECT_EQ(Counted::alive, 0);
}

TEST_P(Objects, RunEveryHandlerOfAnEventUntilTheDomainGoes) {
    must(call("Objects.Subscribe"));
    EXPECT_EQ(messageOf(crate.onHit(&player, 9)), "first");
    EXPECT_EQ(must(call<std::string>("Objects.Hits")), "player:9 ");
    domain.reset();
    EXPECT_EQ(crate.onHit.size(), 0U);
    must(crate.onHit(&player, 9));
}

TEST(OwnedObjects, AreDestroyedAsTheScriptDropsThem) {
    // Together they would take four times the heap.
    World world(runtimeFor(game::describe, Route::Trampoline), {.heapBytes = 8 << 20});
    EXPECT_LT(must(world.call<int>("Objects.MostAlive", 8000)), 1000);
    must(world.domain->collectAll());
    EXPECT_LT(Counted::alive, 10);
    world.domain.reset();
    EXPECT_EQ(Counted::alive, 0);
}

TEST(HostObjects, AreLimitedInNumber) {
    World world(runtimeFor(game::describe, Route::Trampoline, {.maxHostObjects = 1}));
    EXPECT_EQ(messageOf(world.call("Objects.TakeThree")), "result: scripts refer to too many host objects");
}

TEST(AnotherApi, IsRefusedWithEveryMismatch) {
    Domain domain = must(Domain::create(runtimeFor(game::describe, Route::Trampoline)));
    const Error api = domain.loadFile(OLD_API).error();
    EXPECT_EQ(api.kind, ErrorKind::Missing);
    for (const char* part :
         {"does not bind long Game.Host::Negate(long)", "Game.Team.Blue", "Game.Team.Green", "Game.Host.Gravity",
          "Value should be a float at byte 0", "Game.Bytes is not as the host", "Game.Behaviour is not as the host"})
        EXPECT_PRED2(contains, api.message, part);
    EXPECT_FALSE(contains(api.message, "Add") || contains(api.message, "Team.Red"));

    const std::string scripts = messageOf(domain.loadFile(SCRIPTS));
    for (const char* part : {"Game.Entity", "Game.World", "Join", "Priority(int) overrides nothing"})
        EXPECT_PRED2(contains, scripts, part);
}

} // namespace
} // namespace codicil
