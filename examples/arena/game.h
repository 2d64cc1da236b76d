#pragma once

#include "mod.h"
#include "watcher.h"

namespace arena {

inline constexpr int kFramesPerSecond = 60;

/// The world and its mods, and the order of a frame.
class Game {
public:
    /// The runtime has the bindings of `describe`.
    Game(codicil::Runtime runtime, std::span<const std::filesystem::path> modFiles);

    /// From now on, saving a C# file in the folder runs the command. A mod is reloaded whenever its DLL changes.
    void watch(const std::filesystem::path& folder, const std::string& command) { watcher_.emplace(folder, command); }

    void step(Vec2 input);

    [[nodiscard]] const World& world() const { return world_; }
    [[nodiscard]] const std::list<Mod>& mods() const { return mods_; }

private:
    void admitArrivals();
    void removeTheDead();

    codicil::Runtime runtime_;
    World world_;
    std::list<Mod> mods_;
    std::optional<SourceWatcher> watcher_;
};

} // namespace arena
