// All that scripts can reach. The build generates GameApi.dll from this.
#include "game.h"

#include <cstdio>

void describe(codicil::Api& api) {
    api.alias<Vec3>("System.Numerics.Vector3");
    auto game = api.ns("Game");
    game.statics("Host")
        .function(
            "Log", [](const char* text) { std::puts(text); }, "text")
        .doc("Prints a line.");
    game.handle<Entity>("Entity")
        .field<&Entity::name>("Name")
        .field<&Entity::position>("Position")
        .event<&Entity::onHit>("Hit");
    game.base<Behaviour>("Behaviour").field<&Behaviour::owner>("Owner").overridable<void(float)>("Update", "dt");
}
