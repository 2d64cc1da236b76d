#include "bench/calls/game.h"

#include <codicil/api.h>

namespace bench {

Vec3 Entity::position() const { return where; }
void Entity::setPosition(Vec3 value) { where = value; }
int add(int a, int b) { return a + b; }
int length(std::string_view text) { return static_cast<int>(text.size()); }

Groups regroup(Groups groups) {
    ++groups.begin()->second.front();
    return groups;
}

std::vector<int> echo(std::vector<int> numbers) { return numbers; }

void describe(codicil::Api& api) {
    api.alias<Vec3>("System.Numerics.Vector3");
    api.statics("Host")
        .function<&add>("Add")
        .function<&length>("Length")
        .function<&regroup>("Regroup")
        .function<&echo>("Echo")
        .function("Echo", [](std::vector<std::string> words) { return words; });
    api.handle<Entity>("Entity").property<&Entity::position, &Entity::setPosition>("Position");
    api.base<Behaviour>("Behaviour").overridable<void(float)>("Update");
}

} // namespace bench
