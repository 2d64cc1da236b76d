// Containers between C++ and Lua tables. It runs on each Lua.
#include "tests/containers/lua_host.h"
#include "tests/containers/shapes.h"
#include "tests/embed/results.h"

namespace codicil::lua {
namespace {

using namespace shapes;

class Tables : public testing::Test, public LuaHost {
protected:
    template <class T>
    Converter<T> converter(const T&) {
        return must(adapter.bind<T>("x"));
    }

    template <class T>
    std::string typeOf(const T& field) {
        return converter(field).luauType();
    }

    template <class T>
    std::string pushed(const T& field) {
        const Result<> outcome = converter(field).push(lua, field);
        EXPECT_EQ(top(), outcome ? 1 : 0);
        return outcome ? show() : outcome.error().message;
    }

    /// Assigns the expression, and gives the field as Lua then sees it; or else the error.
    template <class T>
    std::string assigned(T& field, const std::string& expression) {
        const std::string before = pushed(field);
        evaluate(expression);
        const Result<> outcome = converter(field).assign(lua, -1, field);
        EXPECT_EQ(top(), 1);
        clear();
        if (outcome) return pushed(field);
        EXPECT_EQ(pushed(field), before);
        return outcome.error().message;
    }

    Adapter adapter = must(Adapter::create(describe, options()));
    Layer layer{};
};

TEST_F(Tables, HaveTheirLuauTypes) {
    EXPECT_EQ(typeOf(layer.groups), "{ [number]: { number } }");
    EXPECT_EQ(typeOf(layer.flags), "{ { [number]: boolean } }");
    EXPECT_EQ(typeOf(layer.tags), "{ { string } }");
    EXPECT_EQ(typeOf(layer.pair), "{ first: number, second: { number } }");
    EXPECT_EQ(typeOf(layer.labels), "{ { first: number, second: number, value: string } }");
    EXPECT_EQ(typeOf(layer.empty), "{}");
    EXPECT_EQ(typeOf(layer.triple), "{ number }");
    EXPECT_EQ(typeOf(layer.mixed), "{ (number | string | boolean) }");
    EXPECT_EQ(typeOf(layer.placed), "{ { first: Vector2, second: Node?, value: { Cell } } }");
}

TEST_F(Tables, HaveTheirShapes) {
    EXPECT_EQ(assigned(layer.groups, "{[3] = {1, 2}, [-1] = {}}"), "{-1={} 3={1=1 2=2}}");
    EXPECT_TRUE(layer.groups == (gd::map<int, gd::vector<int>>{{-1, {}}, {3, {1, 2}}}));
    EXPECT_EQ(assigned(layer.flags, "{{[7] = false}, {}}"), "{1={7=false} 2={}}");
    EXPECT_EQ(assigned(layer.tags, "{{'b', 'a'}, {}, {}, {}}"), "{1={1=a 2=b} 2={} 3={} 4={}}");
    EXPECT_EQ(assigned(layer.pair, "{first = 1, second = {0.5}}"), "{first=1 second={1=0.5}}");
    EXPECT_EQ(assigned(layer.labels, "{{first = 2, second = 1, value = 'two'}}"), "{1={first=2 second=1 value=two}}");
    EXPECT_EQ(layer.labels.at({2, Team::Blue}), "two");
    EXPECT_EQ(assigned(layer.empty, "{}"), "{}");
    EXPECT_EQ(assigned(layer.triple, "{1, 2, 3, n = 3}"), "{1=1 2=2 3=3}");
    EXPECT_EQ(assigned(layer.mixed, "{4, 'four', true, 4.5}"), "{1=4 2=four 3=true 4=4.5}");
    EXPECT_EQ(assigned(layer.cells, "{{Id = 1, At = {X = 2, Y = 3}}}"), "{1={At={X=2 Y=3} Id=1}}");
    EXPECT_TRUE(layer.cells.at(0) == (Cell{1, {2, 3}}));
}

TEST_F(Tables, NestDeeply) {
    Nest nest;
    EXPECT_EQ(assigned(nest, "{{{{{{{{{{{{7}}}}}}}}}}}}"), "{1={1={1={1={1={1={1={1={1={1={1={1=7}}}}}}}}}}}}");
}

TEST_F(Tables, FollowLuasRulesForNil) {
    layer.links = {{&nodes[0], nullptr, &nodes[2]}, {&nodes[0], &nodes[1]}};
    must(converter(layer.links).push(lua, layer.links));
    EXPECT_TRUE(must(converter(layer.links).check(lua, 1)) == layer.links);
    EXPECT_EQ(show("(...).first"), "{1=object 3=object}");

    layer.byWeight = {{1, nullptr}, {2, &nodes[0]}};
    EXPECT_EQ(pushed(layer.byWeight), "{2=object}");
    layer.groups.emplace(1, 2);
    EXPECT_EQ(assigned(layer.groups, "{[1] = nil, [2] = {}}"), "{2={}}");
}

TEST_F(Tables, NeedExactSizes) {
    randomize(layer, 1, true);
    EXPECT_EQ(assigned(layer.quads, "{[3] = {{1, 2, 3, 4, 5}}}"), "x[3][1]: expected 4 elements, got 5");
    EXPECT_EQ(assigned(layer.tags, "{{}, {}, {}}"), "x: expected 4 elements, got 3");
    EXPECT_EQ(assigned(layer.tags, "{{}, nil, {}, {}}"), "x: there is a hole at position 2");
    EXPECT_EQ(assigned(layer.tags, "{{}, {}, {}, {}, [9] = {}}"), "x: expected 4 elements, got 9");
    EXPECT_EQ(assigned(layer.triple, "{1, nil, 3}"), "x: there is a hole at position 2");
    EXPECT_EQ(assigned(layer.triple, "{1, 2, 3, [0] = 0}"), "x: 0 is no position in a sequence");
    EXPECT_EQ(assigned(layer.triple, "{1, 2, 3, [1.5] = 0}"), "x: 1.5 is no position in a sequence");
    EXPECT_EQ(assigned(layer.empty, "{1}"), "x: expected 0 elements, got 1");
}

TEST_F(Tables, NameThePathToABadValue) {
    randomize(layer, 2, true);
    EXPECT_EQ(assigned(layer.groups, "nil"), "x: expected a table, got nil");
    EXPECT_EQ(assigned(layer.groups, "{[4] = {1, nil, 3}}"), "x[4][2]: expected a number, got nil");
    EXPECT_EQ(assigned(layer.groups, "{[4] = {'1'}}"), "x[4][1]: expected a number, got string");
    EXPECT_EQ(assigned(layer.groups, "{[4] = {1.5}}"), "x[4][1]: expected an integer, got 1.5");
    EXPECT_EQ(assigned(layer.groups, "{[4] = {2^31}}"), "x[4][1]: 2147483648 is out of range for int");
    EXPECT_EQ(assigned(layer.groups, "{name = {}}"), "x[key 1]: expected a number, got string");
    EXPECT_EQ(assigned(layer.paths, "{{-1}}"), "x[1][1]: -1 is out of range for byte");
    EXPECT_EQ(assigned(layer.mixed, "{1, 'a', 0, 1}"), "x[3]: expected a boolean, got number");
    EXPECT_EQ(assigned(layer.mixed, "{1, 'a', true, 1e39}"), "x[4]: 1e+39 is out of range for float");
    EXPECT_EQ(assigned(layer.pair, "{1, {}}"), "x.first: expected a number, got nil");
    EXPECT_EQ(assigned(layer.cells, "{{Id = 1, At = {X = 2}}}"), "x[1]: in At, in Y, expected a number, got nil");
    EXPECT_EQ(assigned(layer.byWeight, "{[1] = 'node'}"), "x[1]: expected a live Node, got string");
    EXPECT_EQ(assigned(layer.labels, "{7}"), "x[key 1]: expected a table, got number");
    EXPECT_EQ(assigned(layer.labels, "{{first = 1, second = 0}}"), "x[(1, 0)]: expected a string, got nil");
    EXPECT_EQ(assigned(layer.labels, "{{first = 1, second = 0, value = ''}, {first = 1, second = 0, value = ''}}"),
              "x[(1, 0)]: the key is a duplicate in C++");
    EXPECT_EQ(assigned(layer.ids, "{5, 5}"), "x[2]: the element is a duplicate in C++");
    EXPECT_EQ(assigned(layer.paths, "{[2^30] = {}}"), "x: the copy would take over 1048576 bytes");

    layer.ids.clear();
    layer.ids.insert((std::int64_t{1} << 53) + 1);
    EXPECT_EQ(pushed(layer.ids),
              hasIntegers() ? "{1=9007199254740992}" : "x[1]: 9007199254740993 is out of range for a Lua number");
}

TEST_F(Tables, RefuseKeysThatBecomeOne) {
    layer.byWeight = {{1, &nodes[0]}};
    must(converter(layer.byWeight).push(lua, layer.byWeight));
    evaluate("{[0.5] = (...)[1], [0.5 + 2^-40] = (...)[1]}");
    EXPECT_EQ(messageOf(converter(layer.byWeight).check(lua, -1)), "x[0.5]: the key is a duplicate in C++");
}

TEST_F(Tables, SurviveARoundTrip) {
    Layer copied{};
    for (unsigned seed = 0; seed < 40; ++seed) {
        randomize(layer, seed, true);
        forEachSnapshot([&]<auto kField>(const char*) {
            const auto convert = converter(layer.*kField);
            must(convert.push(lua, layer.*kField));
            evaluate("copy(...)");
            must(convert.assign(lua, 2, copied.*kField));
            clear();
        });
        ASSERT_EQ(firstDifference(layer, copied), "") << "seed " << seed;
    }
}

TEST_F(Tables, HaveReadOnlyViews) {
    const auto children = converter(layer.children);
    const auto pushBoth = [&] {
        options().pushObject(lua, "Layer", &layer);
        must(children.pushView<Layer>(lua, layer.children, 1));
        must(children.push(lua, layer.children));
        evaluate("rawset(_G, 'live', select(2, ...)) and rawset(_G, 'snapshot', select(3, ...)) and rawset(_G, "
                 "'owner', (...))");
        clear();
    };
    layer.children.insert(layer.children.end(), {&nodes[1], nullptr});
    pushBoth();
    layer.children.push_back(&nodes[3]);
    EXPECT_EQ(show("{#live, #snapshot, live[1], live[2], live[3], live[4], snapshot[1], snapshot[3], live.name}"),
              "{1=3 2=2 3=object 5=object 7=object}");
    EXPECT_EQ(show("(function() live[1] = nil end)()"), "test:1: the view is read-only");
    EXPECT_EQ(show("(function() snapshot[1] = nil end)()"), "test:1: the view is read-only");
    EXPECT_EQ(show("getmetatable(live)"), "false");

    evaluate("live");
    EXPECT_TRUE(must(children.check(lua, 1)) == layer.children);
    evaluate("owner");
    destroyObject(2);
    EXPECT_EQ(messageOf(children.check(lua, 1)), "x: the owner of the view no longer exists");
    EXPECT_EQ(show("#live"), "test:1: the owner of the view no longer exists");
    EXPECT_EQ(show("#snapshot"), "2");
}

TEST_F(Tables, KeepTheRowsOfAGrid) {
    EXPECT_PRED2(contains, messageOf(adapter.bind<decltype(layer.sizes)>("sizes")),
                 "sizes.element: a container cannot hold");
    const auto sizes = must(adapter.bindGrid<decltype(layer.sizes)>("sizes", Access::ReadOnly));
    layer.sizes.insert(layer.sizes.end(), {nullptr, new gd::vector<int>{4}});
    must(sizes.push(lua, layer.sizes));
    EXPECT_EQ(messageOf(sizes.assign(lua, 1, layer.sizes)), "sizes: it is read-only");
    EXPECT_EQ(show(), "{1={} 2={1=4}}");

    const auto sections = must(adapter.bindGrid<decltype(layer.sections)>("sections", Access::Writable));
    EXPECT_EQ(sections.luauType(), "{ { { Node? } } }");
    auto* const row = new gd::vector<gd::vector<Node*>*>{new gd::vector<Node*>{&nodes[1]}};
    layer.sections.insert(layer.sections.end(), {row, nullptr});
    evaluate("{{{}}, {{}, 5}}");
    EXPECT_EQ(messageOf(sections.assign(lua, -1, layer.sections)), "sections[2][2]: expected a table, got number");
    EXPECT_EQ(row->at(0)->size(), 1U);
    evaluate("{{}, {}, {{}}}");
    must(sections.assign(lua, -1, layer.sections));
    EXPECT_TRUE(layer.sections[0] == row && row->empty() && layer.sections[1] && layer.sections.at(2)->at(0));
}

TEST_F(Tables, AreRefusedWhenTheyAreBound) {
    EXPECT_PRED2(contains, messageOf(adapter.bind<std::tuple<int, std::string_view>>("x")), "x.item2: ");
    EXPECT_EQ(messageOf(adapter.bind<int>("x")), "x: int is no container");
    EXPECT_EQ(messageOf(must(Adapter::create(describeLeaves)).bind<decltype(layer.byWeight)>("x")),
              "x.value: an object needs Options::pushObject and Options::toObject");
}

} // namespace
} // namespace codicil::lua
