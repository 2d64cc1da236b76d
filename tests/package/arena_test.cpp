// The sample game reloads a mod when its source is saved.
#include "examples/arena/game.h"
#include "tests/embed/results.h"

#include <fstream>

namespace arena {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

class ArenaReload : public testing::Test {
protected:
    ArenaReload() {
        copy(fs::path(ORACLE).parent_path(), folder);
        std::ofstream(folder / "Oracle.cs") << "// The command below stands for a compiler.";
        codicil::Runtime runtime = codicil::must(codicil::Runtime::create());
        codicil::must(runtime.bind(describe));
        game.emplace(runtime, std::vector{folder / "Oracle.dll"});
    }
    ~ArenaReload() override { remove_all(folder); }

    void play(int seconds) {
        for (int frame = 0; frame < seconds * kFramesPerSecond; ++frame) game->step({});
    }

    /// Saves the source, of which the "compiler" makes `build`, and plays the frame that starts it.
    void save(const std::string& build) {
        game->watch(folder, "cp '" + build + "' '" + (folder / "Oracle.dll").string() + "'");
        last_write_time(folder / "Oracle.cs", fs::file_time_type::clock::now() + 1h);
        game->step({});
        // A new watcher waits for the command of the one that it replaces.
        game->watch(folder, "false");
    }

    [[nodiscard]] const Mod& oracle() const { return game->mods().front(); }

    const fs::path folder = mkdtemp((testing::TempDir() + "codicil arena XXXXXX").data());
    std::optional<Game> game;
};

TEST_F(ArenaReload, ARunningModTakesTheNewCodeAndKeepsItsActors) {
    play(1);
    const Actor* actor = &game->world().actors.front();
    save(MENDED_ORACLE);
    play(6);
    EXPECT_EQ(oracle().failure(), "");
    ASSERT_EQ(game->world().actors.size(), 1);
    EXPECT_EQ(&game->world().actors.front(), actor);
}

TEST_F(ArenaReload, AModThatIsOffStartsAgain) {
    play(6);
    EXPECT_TRUE(codicil::contains(oracle().failure(), "out of fuel"));
    EXPECT_TRUE(game->world().actors.empty());
    save(MENDED_ORACLE);
    play(6);
    EXPECT_EQ(oracle().failure(), "");
    EXPECT_EQ(oracle().actorCount(), 1);
}

TEST_F(ArenaReload, ABrokenBuildLeavesTheOldCodeRunning) {
    play(1);
    save((folder / "Oracle.cs").string());
    play(1);
    EXPECT_EQ(oracle().failure(), "");
    EXPECT_EQ(oracle().actorCount(), 1);
    play(4);
    EXPECT_TRUE(codicil::contains(oracle().failure(), "out of fuel"));
}

} // namespace
} // namespace arena
