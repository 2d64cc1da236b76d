// The manual's samples of bindings. Generating the API from them shows that they are valid.
#include "tests/manual/game.h"

#include <cmath>

enum class Team { Red, Blue };

struct Stats {
    int hp;
    float speed;
};

int add(int a, int b) { return a + b; }
std::map<int, std::vector<int>> regroup(const std::map<int, std::vector<int>>& groups) { return groups; }

struct Plugin {
} plugin;
void* dlsym(Plugin, const char*) { return reinterpret_cast<void*>(&hypotf); }

namespace gd {
template <class E>
struct vector : std::vector<E> {};
template <class E>
struct set : std::set<E> {};
template <class K, class V>
struct map : std::map<K, V> {};
struct string : std::string {};
} // namespace gd

#include "describe.inc"
#include "divide.inc"
#include "engine_containers.inc"

void describeAll(codicil::Api& api) {
    describe(api);
    auto game = api.ns("Game");
    auto host = game.statics("Host");
    auto layer = game.handle<Layer>("Layer");
#include "declare_base.inc"
#include "declare_divide.inc"
#include "declare_grid.inc"
#include "declare_regroup.inc"
    host.function("Count", [](const gd::map<gd::string, gd::vector<gd::set<int>>>& tree) { return tree.size(); });
}
