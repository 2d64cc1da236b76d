#include "tests/embed/files.h"
#include "tests/embed/game.h"
#include "tests/embed/results.h"
#include "tests/embed/tier.h"

#include <codicil/codicil.h>

#include <ctime>

namespace codicil {
namespace {

std::filesystem::path buildIn(std::string_view folder, std::string_view file = "Mod.dll") {
    return std::filesystem::path(BUILDS) / folder / file;
}

/// The reason and the count; empty if the report has no such subject.
std::string lossOf(const ReloadReport& report, std::string_view subject) {
    for (const ReloadLoss& loss : report.losses)
        if (loss.subject.starts_with(subject)) return loss.reason + " x" + std::to_string(loss.count);
    return "";
}

const Runtime& sharedRuntime() {
    static const Runtime runtime = [] {
        Runtime made = must(Runtime::create());
        must(made.bind(game::describe));
        return made;
    }();
    return runtime;
}

class Reload : public testing::Test, public game::State {
protected:
    static constexpr DomainOptions::Tuning kStress = {.hotCalls = 2, .hotTurns = 20, .youngBytes = 16 << 10};

    explicit Reload(const DomainOptions& options = {.tuning = kStress})
        : domain(must(Domain::create(sharedRuntime(), withChosenTier(options)))), api(must(domain.loadFile(API))),
          mod(must(domain.loadFile(buildIn("before")))) {
        game::state = this;
    }

    template <class R = void, class... P>
    R call(const std::string& name, P... arguments) {
        return static_cast<R>(must(must(mod.function<R(P...)>(name))(arguments...)));
    }

    /// Has the first build fill in a class, and the second take over.
    ReloadReport fillAndReload(const std::string& type) {
        call(type + ".Fill");
        ReloadReport report = must(domain.reloadFile(buildIn("after")));
        must(domain.collectAll());
        return report;
    }

    Domain domain;
    Assembly api, mod;
};

TEST_F(Reload, CarriesFieldsByName) {
    const ReloadReport report = fillAndReload("Fields");
    EXPECT_EQ(call<std::string>("Fields.Show"), "7 4 0 ann 1,2,inn 9 Calm Shield, Sword 6 bob True False 2 3 1 True");
    EXPECT_EQ(lossOf(report, "Unit.Ammo"), "the field has another type x1");
    EXPECT_EQ(lossOf(report, "Unit.Removed"), "the field no longer exists x1");
    EXPECT_TRUE(contains(lossOf(report, "Mood"), "no longer one of its members"));
    EXPECT_EQ(report.losses.size(), 3) << report.toString();
    EXPECT_EQ(report.newFields, (std::vector<std::string>{"Spot.Z", "Unit.Added"}));
}

TEST_F(Reload, RehashesCollections) {
    const ReloadReport report = fillAndReload("Tables");
    EXPECT_EQ(call<std::string>("Tables.Show"), "49 1 2 2 2 True True Angry 8 55 True 1 42");
    EXPECT_NE(lossOf(report, "Doomed"), "");
    EXPECT_TRUE(contains(lossOf(report, "System.Collections.Frozen"), "cannot be rehashed")) << report.toString();
}

TEST_F(Reload, SortsByEditedComparers) {
    fillAndReload("Sorted");
    EXPECT_EQ(call<std::string>("Sorted.Show"), "4321 True cba a a 2 3 True x 1");
}

TEST_F(Reload, FailsRatherThanDropAnItemThatNowTies) {
    call("Tied.Fill");
    EXPECT_PRED2(contains, messageOf(domain.reloadFile(buildIn("after"))), "are now equal");
    EXPECT_EQ(call<int>("Tied.Count"), 2);
}

TEST_F(Reload, RebindsDelegatesAndEvents) {
    const ReloadReport report = fillAndReload("Delegates");
    EXPECT_EQ(call<std::string>("Delegates.Show"), "kept10 lambda15 lambda15 15 10 2003 12 101") << report.toString();
    EXPECT_TRUE(contains(lossOf(report, "Delegates.Retired"), "no longer exists"));
    EXPECT_EQ(report.losses.size(), 1) << report.toString();
}

TEST_F(Reload, ResumesUnchangedCoroutinesAndReportsTheRest) {
    using namespace std::chrono_literals;
    must(domain.tick(10s));
    const ReloadReport report = fillAndReload("Coroutines");
    must(domain.tick(400ms));
    EXPECT_EQ(call<std::string>("Coroutines.Log"), "yielded ");
    for (int tick = 0; tick < 3; ++tick) must(domain.tick(400ms));
    EXPECT_EQ(call<std::string>("Coroutines.Show"), "yielded timer waited8 1 False 15 1 True");
    EXPECT_TRUE(contains(lossOf(report, "Coroutines+<Edited>"), "iterator was suspended"));
    EXPECT_TRUE(contains(lossOf(report, "Coroutines+<EditedYield>"), "async method was suspended"));
    EXPECT_EQ(report.losses.size(), 2) << report.toString();
}

TEST_F(Reload, RunsOnlyTheStaticConstructorsThatHaveChanged) {
    const ReloadReport report = fillAndReload("Statics");
    EXPECT_EQ(call<std::string>("Statics.Show"), "20 11 4 1 6 True True True kept True 2");
    EXPECT_EQ(scheduled.size(), 1);
    EXPECT_EQ(lossOf(report, "System.Reflection.RuntimeMethodInfo"), "it describes the old code x1")
        << report.toString();
}

TEST_F(Reload, CarriesNothingThatWouldBreakTypeSafety) {
    const ReloadReport report = fillAndReload("Safety");
    EXPECT_EQ(call<std::string>("Safety.Show"), "True True animal True 0 True True True");
    for (const char* subject :
         {"Safety.animal", "Animal[]", "Safety.covariant", "System.ReadOnlyMemory", "Safety.Make", "Bag", "Shifty"})
        EXPECT_NE(lossOf(report, subject), "") << subject << " in " << report.toString();
}

TEST_F(Reload, KeepsTheHostsHandles) {
    const int aliveBefore = game::Counted::alive;
    const Subclass<game::Behaviour> type = must(mod.derivedFrom<game::Behaviour>()).at(0);
    std::vector<ScriptObject> turrets{must(type.create(&crate))};
    game::Behaviour* const native = must(turrets[0].native<game::Behaviour>());
    const Method<void(float)> update = must(domain.method<game::Behaviour, void(float)>("Update"));
    const Function<int()> version = must(mod.function<int()>("Rules.Version"));
    must(update(turrets[0], 0));

    const std::vector<std::byte> image = bytesOf(buildIn("after")), pdb = bytesOf(buildIn("after", "Mod.pdb"));
    const ReloadReport report = must(domain.reload(image, pdb));
    EXPECT_TRUE(report.losses.empty()) << report.toString();
    must(domain.collectAll());
    must(update.each(turrets, 0, [](const ScriptObject&, const Error& error) { ADD_FAILURE() << error.toString(); }));
    must(crate.onHit(&player, 5));
    EXPECT_EQ(must(turrets[0].get<int>("Shots")), 1 + 10 + 50);
    EXPECT_EQ(must(version()), 2);
    EXPECT_EQ(must(turrets[0].invoke("IsIntact", {})), ScriptValue(true));
    EXPECT_EQ(must(turrets[0].native<game::Behaviour>()), native);
    EXPECT_EQ(must(domain.objectFor(native)), turrets[0]);
    EXPECT_EQ(must(turrets[0].type()), type);
    EXPECT_EQ(must(report.assemblies.at(0).type("Turret")), type);
    EXPECT_EQ(game::Counted::alive, aliveBefore + 2);

    turrets.clear();
    crate.onHit = {};
    must(domain.reloadFile(buildIn("after")));
    EXPECT_EQ(game::Counted::alive, aliveBefore);
}

TEST_F(Reload, ReportsHandlesToWhatIsGone) {
    const Function<void()> retired = must(mod.function<void()>("Rules.Retired"));
    const ScriptType type = must(mod.type("Doomed"));
    const ScriptObject doomed = must(type.create());
    const ReloadReport report = must(domain.reloadFile(buildIn("after")));
    EXPECT_TRUE(contains(lossOf(report, "Rules.Retired"), "the host has a handle"));
    EXPECT_EQ(report.losses.size(), 3) << report.toString();
    EXPECT_FALSE(doomed);
    EXPECT_EQ(retired().error().kind, ErrorKind::Missing);
    EXPECT_EQ(type.create().error().kind, ErrorKind::Missing);
    EXPECT_EQ(doomed.read("x").error().kind, ErrorKind::Missing);
}

TEST_F(Reload, AddsAndDropsAssemblies) {
    const Assembly addon = must(domain.reloadFile(buildIn("before", "Addon.dll"))).assemblies.at(0);
    const Function<int()> use = must(addon.function<int()>("Addon.Use"));
    EXPECT_EQ(must(use()), 11);
    must(domain.reloadFile(buildIn("after")));
    EXPECT_EQ(must(use()), 22);
    // This build lacks what the addon calls.
    EXPECT_TRUE(contains(messageOf(domain.reloadFile(buildIn("throwing"))), "Addon::Use"));

    const ReloadReport report = must(domain.reload({.drop = {"Addon"}}));
    EXPECT_NE(lossOf(report, "Addon.uses"), "") << report.toString();
    EXPECT_EQ(addon.types().error().kind, ErrorKind::Missing);
    EXPECT_EQ(domain.reload({.drop = {"Addon"}}).error().kind, ErrorKind::Misuse);
}

TEST_F(Reload, LeavesTheOldCodeRunningAfterAFailure) {
    const ScriptObject unit = must(must(mod.type("Unit")).create());
    const Function<int()> count = must(mod.function<int()>("Rules.Count"));
    call("Churn.Subscribe");
    EXPECT_EQ(must(count()), 101);

    std::vector<std::byte> truncated = bytesOf(buildIn("after"));
    truncated.resize(truncated.size() / 2);
    EXPECT_EQ(domain.reload(truncated).error().kind, ErrorKind::BadImage);
    EXPECT_EQ(domain.reloadFile(buildIn("nowhere")).error().kind, ErrorKind::BadImage);
    const Error refused = domain.reloadFile(buildIn("refused")).error();
    EXPECT_EQ(refused.kind, ErrorKind::Refused);
    EXPECT_TRUE(contains(refused.message, "NeverCalled"));
    EXPECT_TRUE(contains(domain.reloadFile(buildIn("throwing")).error().toString(), "bad start"));
    EXPECT_FALSE(scheduled.at(0));
    hook = [&](int) { return static_cast<int>(domain.reloadFile(buildIn("after")).error().kind); };
    EXPECT_EQ(call<int>("Rules.CallHost"), static_cast<int>(ErrorKind::Misuse));

    EXPECT_EQ(must(count()), 102);
    EXPECT_EQ(must(unit.invoke("Describe", {})), ScriptValue(std::int64_t{1000}));
    must(crate.onHit(&player, 1));
    EXPECT_EQ(call<int>("Churn.Hits"), 1);
}

class ManyReloads : public Reload {
protected:
    ManyReloads() : Reload(DomainOptions()) {}

    static std::size_t residentPages() {
        std::size_t total = 0, resident = 0;
        std::ifstream("/proc/self/statm") >> total >> resident;
        return resident;
    }
};

TEST_F(ManyReloads, LeaveMemoryFlat) {
    constexpr int kRounds = 1000, kWarmRounds = 100;
    call("Churn.Subscribe");
    std::size_t committed = 0;
    [[maybe_unused]] std::size_t resident = 0;
    for (int round = 1; round <= kRounds; ++round) {
        call("Churn.Leave");
        ASSERT_EQ(must(domain.reloadFile(buildIn(round % 2 == 1 ? "after" : "before"))).losses.size(), 1);
        must(crate.onHit(&player, 1));
        if (round != kWarmRounds) continue;
        committed = domain.heapStatistics().committedBytes;
        resident = residentPages();
    }
    EXPECT_EQ(domain.heapStatistics().committedBytes, committed);
    EXPECT_EQ(call<int>("Churn.Hits"), kRounds);
    EXPECT_EQ(crate.onHit.size(), 1);
    // A sanitizer holds freed memory back.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__clang__)
    EXPECT_LE(residentPages(), resident + 256);
#endif
}

/// It also prints the figures of docs/reload.md.
TEST_F(ManyReloads, CarryLongChains) {
    int length = 0;
    for (const int wanted : {0, 100'000, 200'000, 400'000}) {
        call("Churn.Grow", wanted - std::exchange(length, wanted));
        const std::clock_t start = std::clock();
        EXPECT_GE(must(domain.reloadFile(buildIn("after"))).objectCount, length);
        std::printf("%d objects: %.0f ms of processor time\n", length,
                    1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
        EXPECT_EQ(call<int>("Churn.Sum"), length);
    }
}

} // namespace
} // namespace codicil
