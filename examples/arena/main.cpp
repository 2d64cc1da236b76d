#include "window.h"

#include <cstdio>

namespace {

constexpr const char* kUsage = R"(usage: arena [--headless] [--watch FOLDER COMMAND] MOD.dll...
  --headless   plays half a minute with no window, and prints what happened
  --watch      runs COMMAND when a .cs file in FOLDER is saved; a mod whose DLL changes is reloaded)";

/// Half a minute of play, as fast as it will go. With no input, the rules steer the player.
int playHeadless(arena::Game& game) {
    std::string banner;
    for (int frame = 0; frame < 30 * arena::kFramesPerSecond; ++frame) {
        game.step({});
        if (game.world().banner != banner) std::puts((banner = game.world().banner).c_str());
    }
    std::printf("score %d\n", game.world().score);
    for (const arena::Mod& mod : game.mods())
        if (mod.failure().empty())
            std::printf("%s: %.3f ms a frame, %zu KB\n", mod.name().c_str(), mod.millisecondsPerFrame(),
                        mod.memoryBytes() >> 10);
    return 0;
}

int report(const std::string& problem) {
    std::fprintf(stderr, "%s\n", problem.c_str());
    return 1;
}

} // namespace

int main(int count, char** arguments) {
    std::vector<std::filesystem::path> mods;
    bool isHeadless = false;
    const char *sources = nullptr, *buildCommand = nullptr;
    for (int index = 1; index < count; ++index) {
        const std::string_view argument = arguments[index];
        if (argument == "--headless") isHeadless = true;
        else if (argument.ends_with(".dll")) mods.emplace_back(argument);
        else if (argument == "--watch" && index + 2 < count && std::filesystem::is_directory(arguments[index + 1])) {
            sources = arguments[++index];
            buildCommand = arguments[++index];
        } else return report(kUsage);
    }
    if (mods.empty()) return report(kUsage);

    codicil::Result<codicil::Runtime> runtime = codicil::Runtime::create();
    if (!runtime) return report(runtime.error().toString());
    if (const codicil::Result<> bound = runtime->bind(arena::describe); !bound) return report(bound.error().toString());

    arena::Game game(*runtime, mods);
    if (sources) game.watch(sources, buildCommand);
    if (isHeadless) return playHeadless(game);
#if ARENA_HAS_WINDOW
    return arena::playInWindow(game);
#else
    return report("this build has only --headless: install SDL2 and SDL2_gfx, and run CMake again");
#endif
}
