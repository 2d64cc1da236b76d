// Every shape of container, in a game with containers of its own.
#pragma once

#include <codicil/api.h>

namespace gd {

/// As with containers from another binary, assigning one whole would corrupt it.
template <class Standard>
struct Unassignable : Standard {
    using Standard::Standard;
    Unassignable(const Unassignable&) = default;
    Unassignable(Unassignable&&) noexcept = default;
    Unassignable& operator=(const Unassignable&) = delete;
};

template <class E>
using vector = Unassignable<std::vector<E>>;
template <class E>
using set = Unassignable<std::set<E>>;
template <class E>
using unordered_set = Unassignable<std::unordered_set<E>>;
template <class K, class V>
using map = Unassignable<std::map<K, V>>;
template <class K, class V>
using unordered_map = Unassignable<std::unordered_map<K, V>>;
using string = Unassignable<std::string>;

} // namespace gd

template <class E>
struct codicil::TypeTraits<gd::vector<E>> : codicil::VectorOf<E> {};
template <class E>
struct codicil::TypeTraits<gd::set<E>> : codicil::SetOf<E> {};
template <class E>
struct codicil::TypeTraits<gd::unordered_set<E>> : codicil::SetOf<E> {};
template <class K, class V>
struct codicil::TypeTraits<gd::map<K, V>> : codicil::MapOf<K, V> {};
template <class K, class V>
struct codicil::TypeTraits<gd::unordered_map<K, V>> : codicil::MapOf<K, V> {};
template <>
struct codicil::TypeTraits<gd::string> : codicil::Utf8String {};

namespace shapes {

enum class Team : std::uint8_t { Red, Blue };

struct Point {
    float x, y;
    auto operator<=>(const Point&) const = default;
};

struct Cell {
    std::int16_t id;
    Point at;
    bool operator==(const Cell&) const = default;
};

struct Node {
    int id;
};
struct Sound;

inline std::array<Node, 4> nodes = {{{0}, {1}, {2}, {3}}};

template <class T>
using Boxed3 = std::array<std::array<std::array<T, 1>, 1>, 1>;
using Nest = Boxed3<Boxed3<Boxed3<std::vector<std::vector<std::vector<int>>>>>>;

struct Layer {
    // The spec's examples.
    gd::map<int, gd::vector<int>> groups;
    gd::vector<gd::unordered_map<int, bool>> flags;
    std::array<gd::set<gd::string>, 4> tags;
    std::pair<int, gd::vector<double>> pair;
    gd::map<std::pair<int, Team>, gd::string> labels;
    std::tuple<> empty;
    std::tuple<int, int, int> triple;
    std::tuple<int, std::string, bool, float> mixed;

    std::map<int, std::vector<std::array<int, 4>>> quads;
    std::unordered_map<std::string, std::vector<std::vector<bool>>> deep;
    std::map<std::pair<Point, Node*>, std::tuple<Cell>> placed;
    std::map<float, Node*> byWeight;
    gd::unordered_set<std::int64_t> ids;
    std::set<std::vector<std::uint8_t>> paths;
    std::vector<Cell> cells;
    std::pair<std::vector<Node*>, std::array<Node*, 2>> links;
    std::tuple<std::int8_t, std::uint16_t, char16_t, unsigned, double, Team, Point, std::string, std::set<int>> wide;

    gd::vector<Node*> children;
    std::vector<Sound*> sounds;

    gd::vector<gd::vector<int>*> sizes;
    gd::vector<gd::vector<bool>*> marks;
    gd::vector<gd::vector<gd::vector<Node*>*>*> sections;

    ~Layer();
};

/// Calls `visit` with the name of each field that is a snapshot, and the pointer to it.
template <class Visit>
void forEachSnapshot(const Visit& visit) {
#define SHAPES_VISIT(name, member) visit.template operator()<&Layer::member>(name)
    SHAPES_VISIT("Groups", groups), SHAPES_VISIT("Flags", flags), SHAPES_VISIT("Tags", tags),
        SHAPES_VISIT("Pair", pair);
    SHAPES_VISIT("Labels", labels), SHAPES_VISIT("Empty", empty), SHAPES_VISIT("Triple", triple),
        SHAPES_VISIT("Mixed", mixed);
    SHAPES_VISIT("Quads", quads), SHAPES_VISIT("Deep", deep), SHAPES_VISIT("Placed", placed),
        SHAPES_VISIT("ByWeight", byWeight);
    SHAPES_VISIT("Ids", ids), SHAPES_VISIT("Paths", paths), SHAPES_VISIT("Cells", cells), SHAPES_VISIT("Links", links);
    SHAPES_VISIT("Wide", wide);
#undef SHAPES_VISIT
}

/// Gives each snapshot field a value that depends only on the seed. Lua holds no null in a map, and no wide integer.
void randomize(Layer& layer, unsigned seed, bool isForLua);
/// The name of the first snapshot field that differs, or nothing.
std::string firstDifference(const Layer& a, const Layer& b);

void describeLeaves(codicil::Api& api);
void describe(codicil::Api& api);

} // namespace shapes
