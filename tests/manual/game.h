// The game that the manual's samples take for granted.
#pragma once

#include <codicil/api.h>

#include <map>
#include <set>

namespace glm {
struct vec3 {
    float x, y, z;
};
} // namespace glm

class Entity {
public:
    [[nodiscard]] glm::vec3 position() const { return position_; }
    void setPosition(glm::vec3 position) { position_ = position; }

    codicil::Event<void(Entity*, int)> onHit;

private:
    glm::vec3 position_ = {};
};

struct Behaviour {
    Entity* const owner;
};

struct Layer {
    std::map<int, std::vector<int>> groups;
    std::vector<std::vector<std::vector<Entity*>*>*> sections;
};

struct Console {
    void print(std::string_view line) { text.append(line).append("\n"); }

    std::string text;
};

inline Console console;

/// What every page binds.
void describeAll(codicil::Api& api);
