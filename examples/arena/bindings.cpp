// All that a mod can reach. The build generates ArenaApi.dll from this.
#include "world.h"

namespace arena {
namespace {

// Codicil limits what a mod takes of its own heap. What it takes of the game's is for the game to limit.
constexpr std::size_t kMaxActors = 1000, kMaxText = 64;

bool spawn(Arena& arena, std::string_view kind, Vec2 position, Vec2 velocity) {
    World& world = arena.world;
    if (world.actors.size() + world.arrivals.size() >= kMaxActors) return false;
    world.arrivals.push_back({std::string(kind.substr(0, kMaxText)), position, velocity});
    return true;
}

void announce(Arena& arena, std::string_view text) { arena.world.banner = text.substr(0, kMaxText); }
Vec2 fieldSize(Arena&) { return kFieldSize; }
Vec2 input(Arena& arena) { return arena.world.input; }
int score(Arena& arena) { return arena.world.score; }
void setScore(Arena& arena, int value) { arena.world.score = value; }

} // namespace

void describe(codicil::Api& api) {
    api.alias<Vec2>("System.Numerics.Vector2");
    auto game = api.ns("Game");
    game.enumeration<Team>("Team").value("Players", Team::Players).value("Enemies", Team::Enemies);
    game.handle<Actor>("Actor")
        .field<&Actor::kind>("Kind")
        .field<&Actor::position>("Position")
        .field<&Actor::velocity>("Velocity")
        .field<&Actor::team>("Team")
        .field<&Actor::radius>("Radius")
        .field<&Actor::colour>("Colour")
        .field<&Actor::health>("Health")
        .doc("At zero it dies, when the frame ends.");
    game.handle<Arena>("Arena")
        .property<&fieldSize>("Size")
        .property<&input>("Input")
        .property<&score, &setScore>("Score")
        .event<&Arena::died>("Died")
        .method<&announce>("Announce", "text")
        .method<&spawn>("Spawn", "kind", "position", "velocity")
        .doc("Adds an actor, driven by the Behaviour of that name in any mod. False if the arena is full.")
        .method("Roster", [](Arena& arena) { return arena.world.roster(); })
        .doc("The living actors, by their kind.");
    game.base<Behaviour>("Behaviour")
        .field<&Behaviour::self>("Self")
        .field<&Behaviour::arena>("Arena")
        .overridable<void(float)>("Update", "seconds")
        .overridable<void(Actor*)>("Touch", "other");
}

} // namespace arena
