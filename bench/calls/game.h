// What every side of the call benchmarks calls. It is compiled apart, so that none of them can inline it.
#pragma once

#include <map>
#include <string_view>
#include <vector>

namespace codicil {
class Api;
}

namespace bench {

/// Each iteration of a call benchmark is one loop of this many calls.
constexpr int kCalls = 10'000;
constexpr const char* kText = "a name of some twenty bytes";

struct Vec3 {
    float x, y, z;
};

struct Entity {
    [[nodiscard]] Vec3 position() const;
    void setPosition(Vec3 value);

    Vec3 where = {};
};

struct Behaviour {};

int add(int a, int b);
int length(std::string_view text);

using Groups = std::map<int, std::vector<int>>;
Groups regroup(Groups groups);
std::vector<int> echo(std::vector<int> numbers);

void describe(codicil::Api& api);

} // namespace bench
