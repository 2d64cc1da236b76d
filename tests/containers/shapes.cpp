#include "tests/containers/shapes.h"

#include <random>

namespace shapes {
namespace {

/// It uses the containers' own methods, and none of what is under test.
class Randomizer {
public:
    Randomizer(unsigned seed, bool isForLua) : random_(seed), isForLua_(isForLua) {}

    template <class T>
    void fill(T& value) {
        if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, Team>) {
            value = static_cast<T>(random_() % 2);
        } else if constexpr (std::is_integral_v<T>) {
            value = static_cast<T>(static_cast<std::int64_t>(random_()) >> (isForLua_ ? 11 : 0) >> random_() % 50);
        } else if constexpr (std::is_floating_point_v<T>) {
            value = static_cast<T>(static_cast<int>(random_())) / 1024;
        } else if constexpr (std::is_same_v<T, Node*>) {
            value = !isForLua_ && random_() % 4 == 0 ? nullptr : &nodes[random_() % nodes.size()];
        } else if constexpr (std::is_same_v<T, Point>) {
            fill(value.x), fill(value.y);
        } else if constexpr (std::is_same_v<T, Cell>) {
            fill(value.id), fill(value.at);
        } else if constexpr (std::is_base_of_v<std::string, T>) {
            const std::string_view pieces[] = {
                "a", "\u00E9", "\U0001F600", {"\0", 1}, "a piece that is long enough to need the heap"};
            value.clear();
            for (std::size_t count = random_() % 5; count != 0; --count)
                value.append(pieces[random_() % std::size(pieces)]);
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            std::apply([&](auto&... members) { (fill(members), ...); }, value);
        } else {
            value.clear();
            for (std::size_t count = random_() % 6; count != 0; --count) add(value);
        }
    }

private:
    template <class T>
    T make() {
        T value{};
        fill(value);
        return value;
    }

    template <class T>
    void add(T& container) {
        if constexpr (requires { typename T::mapped_type; }) fill(container[make<typename T::key_type>()]);
        else if constexpr (requires { typename T::key_type; }) container.insert(make<typename T::value_type>());
        else container.push_back(make<typename T::value_type>());
    }

    std::mt19937_64 random_;
    bool isForLua_;
};

template <class Grid>
void deleteRows(const Grid& grid) {
    for (const auto* row : grid) {
        if constexpr (requires { (*row->begin())->size(); })
            if (row) deleteRows(*row);
        delete row;
    }
}

using Groups = decltype(Layer::groups);

int sumOf(const std::vector<std::vector<int>>& rows) {
    int sum = 0;
    for (const std::vector<int>& row : rows)
        for (const int number : row) sum += number;
    return sum;
}

} // namespace

Layer::~Layer() {
    deleteRows(sizes);
    deleteRows(marks);
    deleteRows(sections);
}

void randomize(Layer& layer, unsigned seed, bool isForLua) {
    Randomizer randomizer(seed, isForLua);
    forEachSnapshot([&]<auto kField>(const char*) { randomizer.fill(layer.*kField); });
}

std::string firstDifference(const Layer& a, const Layer& b) {
    std::string difference;
    forEachSnapshot([&]<auto kField>(const char* name) {
        if (difference.empty() && !(a.*kField == b.*kField)) difference = name;
    });
    return difference;
}

void describeLeaves(codicil::Api& api) {
    api.enumeration<Team>("Team").value("Red", Team::Red).value("Blue", Team::Blue);
    api.alias<Point>("System.Numerics.Vector2");
    api.value<Cell>("Cell").field<&Cell::id>("Id").field<&Cell::at>("At");
    api.handle<Node>("Node").field<&Node::id>("Id");
    api.opaque<Sound>("Sound");
}

void describe(codicil::Api& api) {
    describeLeaves(api);
    auto layer = api.handle<Layer>("Layer");
    forEachSnapshot([&]<auto kField>(const char* name) { layer.field<kField>(name); });
    layer.field<&Layer::children>("Children")
        .view<&Layer::sounds>("Sounds")
        .grid<&Layer::sizes>("Sizes", codicil::Access::ReadOnly)
        .grid<&Layer::marks>("Marks", codicil::Access::Writable)
        .grid<&Layer::sections>("Sections", codicil::Access::Writable)
        .method(
            "Adopt",
            [](Layer& self, const std::vector<Node*>& more) {
                for (Node* node : more) self.children.push_back(node);
            },
            "more")
        .method("FindGroup",
                [](Layer& self, int key) { return self.groups.contains(key) ? &self.groups[key] : nullptr; });

    api.statics("Host")
        .function("Node", [](int index) { return &nodes.at(index); })
        .function("AllNodes",
                  [] {
                      return std::vector{&nodes[0], &nodes[1]};
                  })
        .function(
            "Echo", [](Groups groups) { return groups; }, "groups")
        .function("Echo", [](const decltype(Layer::wide)& wide) { return wide; })
        .function("Nest", [](const Nest& nest) { return nest; })
        .function<&sumOf>("Sum", "rows")
        .function(
            "Append",
            [](std::vector<int>* numbers, std::pair<int, gd::vector<double>>& last) {
                last.first = numbers->back();
                numbers->push_back(last.first + 1);
            },
            "numbers", "out last")
        .function("Garbled", [] {
            return std::map<std::string, int>{{"\xFE", 1}, {"\xFF", 2}};
        });
}

} // namespace shapes
