#pragma once

#include <codicil/api.h>

struct Vec3 {
    float x, y, z;
};

struct Entity {
    const std::string name;
    Vec3 position = {};
    codicil::Event<void(Entity*, int)> onHit = {};
};

struct Behaviour {
    Entity* const owner;
};

void describe(codicil::Api& api);
