// The state of the game, and the part of it that mods can reach. It has no rules: those are all in mods/.
#pragma once

#include <codicil/api.h>

#include <list>
#include <map>

namespace arena {

struct Vec2 {
    float x, y;
};

inline constexpr Vec2 kFieldSize = {640, 560};

enum class Team { Players, Enemies };

struct Actor {
    const std::string kind; ///< The name of the C# class that drives it.
    Vec2 position;
    Vec2 velocity;
    Team team = Team::Enemies;
    float radius = 8;
    int health = 1; ///< At zero it dies, when the frame ends.
    std::uint32_t colour = 0xFFFFFF;
};

struct World {
    void move(float seconds);
    /// Each two actors of opposite teams that overlap, both ways round.
    [[nodiscard]] std::vector<std::pair<Actor*, Actor*>> contacts();
    [[nodiscard]] std::map<std::string, std::vector<Actor*>> roster();

    std::list<Actor> actors;   ///< A list, since scripts refer to them by address.
    std::list<Actor> arrivals; ///< They wait here until a mod takes them on.
    Vec2 input = {};
    int score = 0;
    std::string banner;
};

/// One mod's way into the world. Each has its own, so that the time in its event handlers is counted as its own.
struct Arena {
    World& world;
    codicil::Event<void(Actor*)> died = {};
};

struct Behaviour {
    Actor* const self;
    Arena* const arena;
};

void describe(codicil::Api& api);

} // namespace arena
