// Containers between C++ and C#. Many of the assertions are in Containers.cs.
#include "tests/containers/shapes.h"
#include "tests/embed/scripts.h"

namespace codicil {
namespace {

using namespace shapes;

class Containers : public testing::TestWithParam<Route>, public Scripts {
protected:
    Containers() : Scripts(runtimeFor(describe, GetParam())) {}

    Layer layer{};
};
INSTANTIATE_TEST_SUITE_P(Routes, Containers, kRoutes, nameOfRoute);

TEST_P(Containers, HaveTheirCSharpShapes) {
    layer.pair.second.reserve(64);
    const double* const storage = layer.pair.second.data();
    must(call("Containers.Write", &layer));
    EXPECT_TRUE(layer.groups == (gd::map<int, gd::vector<int>>{{-1, {}}, {3, {1, 2}}}));
    EXPECT_TRUE(layer.flags.size() == 2 && layer.flags[0].at(7) && layer.tags[3].contains("\u00E9") &&
                layer.pair.second.at(0) == 0.5);
    EXPECT_EQ(layer.labels.at({2, Team::Blue}), "two");
    EXPECT_TRUE(layer.triple == std::tuple(1, 2, 3) && std::get<1>(layer.mixed) == "four");
    EXPECT_EQ(layer.pair.second.data(), storage) << "a pair is updated in place";
    EXPECT_TRUE(layer.links == (decltype(layer.links){{nullptr, &nodes[1]}, {&nodes[2], nullptr}}));
    EXPECT_TRUE(layer.wide == (decltype(layer.wide){-1, 2, u'c', 4, 5, Team::Blue, {0, 1}, "eight", {9}}));
    EXPECT_EQ(must(call<std::string>("Containers.Read", &layer)),
              "[{-1:[] 3:[1 2]} [{7:True} {}] [[a b] [] [] [\u00E9]] [0.5] {(2, Blue):two} () (1, 2, 3) (4, four, "
              "True, 4.5) 9 [null #1] [#2 null] eight [9]]");
}

TEST_P(Containers, SurviveARoundTripWhileTheCollectorRuns) {
    Scripts stressed(runtime, {.tuning = {.hotCalls = 5, .youngBytes = 1 << 10}});
    const auto copy = must(stressed.dll.function<void(Layer&, Layer&)>("Containers.Copy"));
    Layer copied{};
    for (unsigned seed = 0; seed < 40; ++seed) {
        randomize(layer, seed + 100 * static_cast<unsigned>(GetParam()), false);
        must(copy(layer, copied));
        ASSERT_EQ(firstDifference(layer, copied), "") << "seed " << seed;
    }
    EXPECT_GT(stressed.domain->heapStatistics().collections, 10U);
}

TEST_P(Containers, AreSnapshotsThatRootPointersWriteBack) {
    must(call("Containers.Snapshots", &layer));
    must(call("Containers.WriteBack", &layer));
    using Groups = std::map<int, std::vector<int>>;
    EXPECT_TRUE(must(call<Groups>("Containers.Regroup", Groups{{7, {1, 1}}, {8, {}}})) == (Groups{{0, {8}}, {2, {7}}}));
}

TEST_P(Containers, NestDeeply) { EXPECT_EQ(must(call<std::string>("Containers.Nest")), "[[[[[[[[[[[[7]]]]]]]]]]]]"); }

TEST_P(Containers, LeaveAFieldAsItWasAfterABadValue) {
    Layer before{};
    randomize(before, 5, false);
    randomize(layer, 5, false);
    must(call("Containers.BadValues", &layer));
    EXPECT_EQ(firstDifference(layer, before), "");
}

TEST_P(Containers, HaveLiveViewsThatDieWithTheirOwner) {
    layer.sounds = {reinterpret_cast<Sound*>(&layer.ids)};
    must(call("Containers.Views", &layer));
    layer.children.pop_back();
    EXPECT_EQ(must(call<int>("Containers.ViewCount")), 7);
    runtime.invalidate(&layer);
    EXPECT_EQ(call<int>("Containers.ViewCount").error().exceptionType, "System.ObjectDisposedException");
}

TEST_P(Containers, KeepTheRowsOfAGrid) {
    layer.sizes.insert(layer.sizes.end(), {nullptr, new gd::vector<int>{4, 5}});
    auto* const row = new gd::vector<gd::vector<Node*>*>{nullptr, new gd::vector<Node*>{&nodes[1]}};
    layer.sections.insert(layer.sections.end(), {row, nullptr});
    EXPECT_EQ(must(call<std::string>("Containers.ReadGrids", &layer)), "[[[] [4 5]] [[[] [#1]] []] False]");

    must(call("Containers.WriteGrids", &layer));
    ASSERT_EQ(layer.sections.size(), 3U);
    EXPECT_TRUE(layer.sections[0] == row && row->empty());
    EXPECT_TRUE(layer.sections[1]->at(0)->empty() && layer.sections[1]->at(1)->at(0) == &nodes[2] &&
                layer.sections[2]->at(0));
    EXPECT_TRUE(layer.marks.size() == 1 && *layer.marks[0] == (gd::vector<bool>{false, true}));
}

TEST(Copies, CountAgainstTheBudgets) {
    const Runtime runtime = runtimeFor(describe, Route::Trampoline);
    Scripts scripts(runtime, {.heapBytes = 8 << 20, .fuelPerCall = 300'000});
    // In C# it is one row of 400 kB.
    EXPECT_EQ(scripts.call<int>("Containers.SumOfOneRow", 100'000, 100).error().kind, ErrorKind::OutOfMemory);
    EXPECT_EQ(must(scripts.call<int>("Containers.SumOfOneRow", 100'000, 10)), 1'000'000);
    must(scripts.call("Containers.SumOften", 50));
    EXPECT_EQ(scripts.call("Containers.SumOften", 1000).error().kind, ErrorKind::OutOfFuel);
}

} // namespace
} // namespace codicil
