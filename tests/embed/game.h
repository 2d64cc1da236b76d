// A small game that uses every kind of binding.
#pragma once

#include <codicil/api.h>

namespace game {

enum class Team : std::uint8_t { Red, Blue = 200 };

struct Vec3 {
    float x, y, z;
};

struct Stats {
    std::int16_t hp;
    Team team;
    double speed;

    [[nodiscard]] double score() const { return hp * speed; }
};

struct Entity {
    virtual ~Entity() = default;
    [[nodiscard]] virtual std::string kind() const { return "entity"; }
    [[nodiscard]] const Vec3& position() const { return where; }
    void setPosition(Vec3 value) { where = value; }

    Vec3 where = {};
    int health = 100;
    std::string name = "nameless";
    Entity* target = nullptr;
    codicil::Event<void(Entity*, int)> onHit;
};

struct Tagged {
    virtual ~Tagged() = default;
    std::int64_t tag = 7;
};

/// Its Entity does not lie at its start.
struct Player : Tagged, Entity {
    [[nodiscard]] std::string kind() const override { return "player"; }
    int level = 3;
};

/// Counts its instances.
struct Counted {
    Counted() { ++alive; }
    Counted(const Counted&) = delete;
    ~Counted() { --alive; }
    static inline thread_local int alive = 0;
};

struct Texture : Counted {
    explicit Texture(int size) : size(size) {}
    int size;
};

struct Path : Counted {
    std::array<int, 1000> points = {};
    int length = 0;
};

/// Neither is polymorphic, so the class of a Shape* cannot be told.
struct Shape {
    int corners = 0;
};
struct Square : Shape {};

struct Behaviour : Counted {
    explicit Behaviour(Entity* owner = nullptr) : owner(owner) {}
    [[nodiscard]] int priority(int bonus) const { return 10 + bonus; }
    Entity* owner;
};

/// What the bound functions act on. Each thread has its own.
struct State {
    Entity crate;
    Player player;
    Square square;
    std::shared_ptr<Texture> texture;
    std::vector<codicil::Callback<void()>> scheduled;
    /// What Host.Hook runs.
    std::function<codicil::Result<int>(int)> hook;
    std::function<void(Entity*)> invalidate;
};
inline thread_local State* state = nullptr;

void describe(codicil::Api& api);

} // namespace game
