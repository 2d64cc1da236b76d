#pragma once

#include "world.h"

#include <codicil/codicil.h>

namespace arena {

/// One assembly in a domain of its own. Its first error switches it off, and the game goes on without it.
class Mod {
public:
    /// Loads the file, and calls its `static void Mod.Start(Arena)`.
    Mod(const codicil::Runtime& runtime, World& world, const std::filesystem::path& file);
    Mod(const Mod&) = delete;
    ~Mod();

    /// If its file has changed, a running mod takes the new code and keeps its state, and one that is off starts again.
    void reloadIfRebuilt();

    /// Gives the actor a script, if this mod has a class for its kind.
    bool adopt(Actor& actor);
    /// Runs its coroutines, and then each of its actors.
    void update(float seconds);
    void touch(Actor& actor, Actor& other);
    void announceDeath(Actor& actor);
    void endFrame();

    [[nodiscard]] const std::string& name() const { return name_; }
    /// Why it is off; empty while it runs.
    [[nodiscard]] const std::string& failure() const { return failure_; }
    [[nodiscard]] double millisecondsPerFrame() const { return averageMilliseconds_; }
    [[nodiscard]] std::size_t memoryBytes() const { return domain_ ? domain_->heapStatistics().committedBytes : 0; }
    [[nodiscard]] std::size_t actorCount() const { return actors_.size(); }

private:
    void start();
    codicil::Result<> load();
    [[nodiscard]] std::filesystem::file_time_type buildTime() const;
    codicil::Result<> findScripts(const codicil::Assembly& assembly);
    /// Times a call into the domain, and switches the mod off if that fails.
    template <class Call>
    void run(const Call& call);
    /// If the actor is one of this mod's, it dies.
    void disown(Actor& actor);
    void switchOff(const codicil::Error& error);

    const codicil::Runtime& runtime_;
    Arena arena_;
    std::filesystem::path file_;
    std::filesystem::file_time_type loadedBuild_;
    std::string name_;
    std::string failure_;
    std::chrono::duration<double, std::milli> timeThisFrame_ = {};
    double averageMilliseconds_ = 0;

    std::optional<codicil::Domain> domain_;
    std::map<std::string, codicil::Subclass<Behaviour>> kinds_;
    std::optional<codicil::Method<void(float)>> update_;
    std::optional<codicil::Method<void(Actor*)>> touch_;
    std::vector<Actor*> actors_;
    std::vector<codicil::ScriptObject> scripts_; ///< One for each of `actors_`.
};

} // namespace arena
