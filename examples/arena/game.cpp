#include "game.h"

namespace arena {

Game::Game(codicil::Runtime runtime, std::span<const std::filesystem::path> modFiles) : runtime_(std::move(runtime)) {
    for (const std::filesystem::path& file : modFiles) mods_.emplace_back(runtime_, world_, file);
}

void Game::step(Vec2 input) {
    constexpr float kSeconds = 1.0F / kFramesPerSecond;
    if (!watcher_ || !watcher_->poll())
        for (Mod& mod : mods_) mod.reloadIfRebuilt();
    world_.input = input;
    admitArrivals();
    for (Mod& mod : mods_) mod.update(kSeconds);
    world_.move(kSeconds);
    for (const auto& [actor, other] : world_.contacts())
        for (Mod& mod : mods_) mod.touch(*actor, *other);
    removeTheDead();
    for (Mod& mod : mods_) mod.endFrame();
}

void Game::admitArrivals() {
    // A constructor may spawn more, and those wait for the next frame.
    for (std::size_t count = world_.arrivals.size(); count > 0; --count) {
        Actor& actor = world_.arrivals.front();
        if (std::ranges::any_of(mods_, [&](Mod& mod) { return mod.adopt(actor); })) {
            world_.actors.splice(world_.actors.end(), world_.arrivals, world_.arrivals.begin());
        } else {
            runtime_.invalidate(&actor);
            world_.arrivals.pop_front();
        }
    }
}

void Game::removeTheDead() {
    world_.actors.remove_if([&](Actor& actor) {
        if (actor.health > 0) return false;
        for (Mod& mod : mods_) mod.announceDeath(actor);
        // From here on, a script that still holds it finds IsAlive false.
        runtime_.invalidate(&actor);
        return true;
    });
}

} // namespace arena
