// Runs the manual's samples, each among the names that it takes for granted.
#include "tests/embed/results.h"
#include "tests/manual/game.h"

#include <codicil/codicil.h>
#if CODICIL_TOOLS
#include <codicil/tools.h>
#endif

#include <fstream>
#include <sstream>

namespace {

namespace fs = std::filesystem;
using codicil::must;
using namespace std::chrono_literals;

constexpr auto describe = describeAll;

void log(const std::string& problem) { ADD_FAILURE() << problem; }

/// The samples load their scripts from the working folder.
class Manual : public testing::Test {
protected:
    Manual() {
        current_path(fs::path(SCRIPTS).parent_path());
        fs::copy_file(SCRIPTS, "Turrets.dll", fs::copy_options::overwrite_existing);
        fs::create_directory("mods");
        fs::copy_file(SCRIPTS, "mods/Turrets.dll", fs::copy_options::overwrite_existing);
        fs::copy_file("ManualApi.dll", "mods/ManualApi.dll", fs::copy_options::overwrite_existing);
        console.text.clear();
    }

    static codicil::Result<codicil::Domain> makeDomain(const codicil::DomainOptions& options = {},
                                                       codicil::Runtime runtime = must(codicil::Runtime::create())) {
        must(runtime.bind(describe));
        return codicil::Domain::create(runtime, options);
    }
};

TEST_F(Manual, TheReadmeScoresAnItem) {
    testing::internal::CaptureStdout();
    fs::current_path("../readme");
#include "readme.inc"
    EXPECT_EQ(testing::internal::GetCapturedStdout(), "42\n");
}

TEST_F(Manual, EmbeddingScoresAnItem) {
    int used = 0;
    const auto use = [&](int points) { used = points; };
#include "first_call.inc"
    EXPECT_EQ(used, 42);
}

TEST_F(Manual, TheTurretChasesItsAttacker) {
    Entity entity, attacker;
    attacker.setPosition({10, 0, 0});
    auto mod = makeDomain();
    const auto dll = mod->loadFile(SCRIPTS);
    EXPECT_TRUE(must(dll->check()).empty());
    std::vector<codicil::ScriptObject> scripts;
    const float dt = 0.5F;
#include "update_scripts.inc"
    must(entity.onHit(&attacker, 1));
    must((*update)(scripts.at(0), dt));
    EXPECT_EQ(entity.position().x, 1);
}

TEST_F(Manual, TheAlarmFollowsTheGamesClock) {
    auto mod = makeDomain();
    must(must(must(mod->loadFile(SCRIPTS)).function<void(int)>("Alarm.Start"))(2));
    must(mod->tick(1s));
    EXPECT_EQ(console.text, "2...\n1...\n");
    must(mod->tick(1s));
    EXPECT_EQ(console.text, "2...\n1...\nIntruder!\n");
}

struct {
    void* reserveZeroed(std::size_t size) { return reserved += size, std::calloc(size, 1); }
    void release(void* pages, std::size_t size) { reserved -= size, std::free(pages); }

    std::size_t reserved = 0;
} memory;

TEST_F(Manual, TheHostSuppliesOutputAndMemory) {
#include "host_services.inc"
    {
        auto mod = makeDomain(options);
        must(must(must(mod->loadFile(SCRIPTS)).function<void()>("Rules.Print"))());
        EXPECT_GT(memory.reserved, options.heapBytes);
    }
    EXPECT_EQ(memory.reserved, 0);
    EXPECT_EQ(console.text, "printed\n");
}

int scoreOfAxe(const codicil::Assembly& dll) {
    return must(must(dll.function<int(std::string_view)>("Rules.Score"))("axe"));
}

TEST_F(Manual, TheSandboxAdmitsTheTurrets) {
    using codicil::Domain, codicil::Refusal;
    auto runtime = codicil::Runtime::create();
    must(runtime->bind(describe));
    const auto log = [](const std::string& subject, const std::string& reason) { ADD_FAILURE() << subject << reason; };
#include "sandbox.inc"
    EXPECT_TRUE(must(mod->check()).empty());
}

TEST_F(Manual, AReloadKeepsTheHostsHandles) {
    using codicil::Trust;
    codicil::Domain domain = must(makeDomain());
    const codicil::Assembly dll = must(domain.loadFile(SCRIPTS));
    int shown = 0;
    const auto show = [&](const std::string&) { ++shown; };
#include "reload.inc"
    EXPECT_EQ(shown, 1);
    EXPECT_EQ(scoreOfAxe(dll), 42);
}

#if CODICIL_TOOLS
TEST_F(Manual, TheProfilerSeesTheRules) {
    codicil::Domain domain = must(makeDomain());
    const codicil::Assembly dll = must(domain.loadFile(SCRIPTS));
    const auto playSomeFrames = [&] { must(must(dll.function<int()>("Rules.Think"))()); };
    struct {
        void add(const std::string& name, std::chrono::nanoseconds, std::chrono::nanoseconds, std::uint64_t) {
            names += name;
        }
        std::string names;
    } overlay;
    std::ostringstream file;
#include "profiling.inc"
    EXPECT_TRUE(codicil::contains(overlay.names, "Rules.Think"));
    EXPECT_TRUE(codicil::contains(file.str(), "level 3"));
}

TEST_F(Manual, TheGamePlaysWhileNoEditorIsAttached) {
    codicil::Domain domain = must(makeDomain());
    const codicil::Assembly dll = must(domain.loadFile(SCRIPTS));
    const std::uint16_t port = 0;
    bool waitForEditor = false, playing = true;
    const auto playFrame = [&] { playing = scoreOfAxe(dll) != 42; };
#include "debugging.inc"
    EXPECT_NE(debugger->port(), 0);
}
#endif

TEST_F(Manual, TheClassLibraryComesFromAnArchive) {
    struct {
        std::vector<std::byte> read(const fs::path& name) {
            const fs::path path = CODICIL_FRAMEWORK_DIR / name.filename();
            std::vector<std::byte> bytes(exists(path) ? file_size(path) : 0);
            std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
            return bytes;
        }
    } archive;
#include "from_archive.inc"
    auto mod = makeDomain({}, must(runtime));
    EXPECT_EQ(scoreOfAxe(must(mod->loadFile(SCRIPTS))), 42);
}

} // namespace
