// What no script language can be given. The rules are shared, so they are tried on one.
#include "tests/containers/shapes.h"

#include <gtest/gtest.h>

#include <future>

struct ccCArray {
    void** items;
};

namespace codicil {
namespace {

using namespace shapes;

std::string refusalOf(const Describe& describe) {
    const Result<std::string> source = generateCSharp([&](Api& api) {
        describeLeaves(api);
        describe(api);
    });
    return source ? "it was bound" : source.error().message.substr(std::strlen("cannot bind:\n  "));
}

/// The path and the reason, for a parameter of that type.
template <class T>
std::string refusalOf() {
    return refusalOf([](Api& api) {
               api.statics("T").function(
                   "F", [](const T&) {}, "x");
           })
        .substr(std::strlen("T.F: "));
}

#define EXPECT_REFUSAL(path, reason, ...)                              \
    do {                                                               \
        const std::string refusal = refusalOf<__VA_ARGS__>();          \
        EXPECT_EQ(refusal.substr(0, refusal.find(':')), path);         \
        EXPECT_NE(refusal.find(reason), std::string::npos) << refusal; \
    } while (false)

TEST(Rejects, PointersToContainers) {
    EXPECT_REFUSAL("x.value", "cannot hold a pointer to a container", std::map<int, std::vector<int>*>);
    EXPECT_REFUSAL("x.element", "bound with grid<>", gd::vector<gd::vector<int>*>);
    EXPECT_EQ(refusalOf([](Api& api) { api.statics("T").function("F", [](std::vector<int>**) {}); }),
              "T.F: arg0: a pointer to a pointer to a container cannot be bound");
}

TEST(Rejects, CompositeKeys) {
    EXPECT_REFUSAL("x.key", "a key must be", std::map<std::vector<int>, int>);
    EXPECT_REFUSAL("x.key", "a key must be", std::map<std::tuple<int>, int>);
    EXPECT_REFUSAL("x.key", "a key must be", std::map<Node*, int>);
    EXPECT_REFUSAL("x.key.second", "a pair that is a key cannot hold a container",
                   std::map<std::pair<int, std::pair<int, int>>, int>);
}

TEST(Rejects, UnsupportedLeaves) {
    EXPECT_REFUSAL("x.element", "ccCArray is not declared", std::vector<ccCArray*>);
    EXPECT_REFUSAL("x.second.element", "cannot be inside a container", std::pair<int, std::array<Callback<void()>, 1>>);
    EXPECT_REFUSAL("x.item1", "cannot cross", std::tuple<std::function<void()>>);
    EXPECT_REFUSAL("x.item1", "cannot cross", std::tuple<void (*)()>);
    EXPECT_REFUSAL("x.item1", "future<int> is not declared", std::tuple<std::shared_future<int>>);
    EXPECT_REFUSAL("x.item1", "cannot be inside a container", std::tuple<Result<>>);
    EXPECT_REFUSAL("x.item1", "cannot cross", std::tuple<char*>);
    EXPECT_REFUSAL("x.item1", "does not own its value", std::tuple<const char*>);
    EXPECT_REFUSAL("x.item2", "does not own its value", std::tuple<int, std::string_view>);
    EXPECT_REFUSAL("x.item1", "does not point at a host object", std::tuple<Cell*>);
    EXPECT_REFUSAL("x.item1", "crosses only by pointer", std::tuple<Node>);
}

struct Grids {
    std::vector<std::vector<int>*> rows;
    std::vector<std::set<int>*> sets;
};

TEST(Rejects, GridsThatDoNotOptInAndHooksWithContainers) {
    const std::string refusal = refusalOf([](Api& api) {
        api.base<Grids>("Grids")
            .field<&Grids::rows>("Rows")
            .grid<&Grids::sets>("Sets", Access::ReadOnly)
            .overridable<void(std::vector<int>)>("Hook", "list");
    });
    for (const char* line :
         {"Grids.Rows: Rows.element: a container cannot hold", "Grids.Sets: Sets.element: a container cannot hold",
          "Grids.Hook: list: a hook cannot take or return a container"})
        EXPECT_NE(refusal.find(line), std::string::npos) << refusal;
}

} // namespace
} // namespace codicil
