#include "world.h"

#include <cmath>

namespace arena {

void World::move(float seconds) {
    for (Actor& actor : actors) {
        actor.position.x += actor.velocity.x * seconds;
        actor.position.y += actor.velocity.y * seconds;
    }
}

std::vector<std::pair<Actor*, Actor*>> World::contacts() {
    std::vector<std::pair<Actor*, Actor*>> found;
    for (Actor& a : actors)
        for (Actor& b : actors)
            if (a.team != b.team &&
                std::hypot(a.position.x - b.position.x, a.position.y - b.position.y) < a.radius + b.radius)
                found.emplace_back(&a, &b);
    return found;
}

std::map<std::string, std::vector<Actor*>> World::roster() {
    std::map<std::string, std::vector<Actor*>> byKind;
    for (Actor& actor : actors) byKind[actor.kind].push_back(&actor);
    return byKind;
}

} // namespace arena
