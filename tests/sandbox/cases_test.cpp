// Holds each assembly that Assembler.cs has made to the heading of its case.
#include "tests/sandbox/mod.h"

namespace codicil {
namespace {

using namespace std::chrono_literals;

struct Case {
    std::string verb, text, file;
};

template <class Test>
void forEachCase(const std::string& table, const Test& test) {
    const std::string path = CASES_DIR "/" + table + ".cases";
    std::ifstream lines(path);
    ASSERT_TRUE(lines);
    int number = 0;
    for (std::string line; ++number, std::getline(lines, line);) {
        if (line.empty() || line[0] == ' ' || line[0] == '#') continue;
        const testing::ScopedTrace trace(path.c_str(), number, line);
        const std::size_t colon = line.find(": ");
        test(Case{line.substr(0, colon), line.substr(colon + 2), table + "/" + std::to_string(number) + ".dll"});
    }
}

void expectOutcome(const Case& item, std::uint32_t hotCalls) {
    Domain domain = newDomain({.tuning = {.hotCalls = hotCalls}});
    const Result<Assembly> assembly = domain.loadFile(ASSEMBLY_DIR "/" + item.file);
    if (!assembly) {
        EXPECT_TRUE(failsWith(assembly, ErrorKind::BadImage, item.text));
        return;
    }
    // Running comes first, as a host need not call check().
    if (const auto run = assembly->function<void()>("Mod.Run")) {
        const Result<> outcome = (*run)();
        if (item.verb == "runs") EXPECT_TRUE(outcome) << messageOf(outcome);
        else EXPECT_PRED2(contains, outcome ? "no error" : outcome.error().toString(), item.text);
    }
    const std::vector<Refusal> refusals = must(assembly->check());
    EXPECT_EQ(refusals.empty(), item.verb != "refused") << (refusals.empty() ? "" : refusals[0].reason);
    for (const Refusal& refusal : refusals) EXPECT_PRED2(contains, refusal.reason, item.text);
}

TEST(Rules, EachRefusesItsOwnCase) {
    forEachCase("rules", [](const Case& item) {
        expectOutcome(item, 40);
        if (item.verb != "refused") expectOutcome(item, 0);
    });
}

std::vector<std::byte> readFile(const std::string& path) {
    std::vector<std::byte> bytes(std::filesystem::file_size(path));
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
}

TEST(Rules, RefuseDamagedHeaders) {
    struct Damage {
        std::string_view landmark;
        std::ptrdiff_t distance;
        std::uint8_t value;
        std::string_view message;
    };
    using namespace std::string_view_literals;
    constexpr Damage kDamages[] = {
        {"MZ", 0, 0, "it has no PE header"},
        {"PE\0\0"sv, 0, 0, "it has no PE header"},
        {"PE\0\0"sv, 6, 97, "it has over 96 sections"},
        {".text", 18, 0x7F, "is truncated"},
        {".text", 15, 0x7F, "an address lies in no section"},
        {".text", -12, 0, "it holds only native code"},
        {"BSJB", 0, 0, "its metadata has no signature"},
        {"#~", 1, '-', "it has no compressed metadata tables"},
        {"#Strings", 1, 's', "its string heap is not terminated"},
    };
    const std::vector<std::byte> intact = readFile(ASSEMBLY_DIR "/Helper.dll");
    const std::string_view text(reinterpret_cast<const char*>(intact.data()), intact.size());
    Domain domain = newDomain();
    for (const auto& [landmark, distance, value, message] : kDamages) {
        std::vector<std::byte> bytes = intact;
        bytes.at(text.find(landmark) + distance) = std::byte{value};
        EXPECT_TRUE(failsWith(domain.load(bytes, "damaged"), ErrorKind::BadImage, message)) << message;
    }
    EXPECT_TRUE(domain.load(intact, "intact"));
}

void expectEndInTranslation(const Case& item, ErrorKind kind, DomainOptions options) {
    Mod mod(std::move(options));
    const auto run = must(must(mod.domain.loadFile(ASSEMBLY_DIR "/" + item.file)).function<void()>("Mod.Run"));
    onArrival = [&] {
        if (kind == ErrorKind::Interrupted) interruptFromAnotherThread(mod.domain);
        EXPECT_TRUE(failsWith(run(), kind));
    };
    EXPECT_TRUE(failsWith(mod.call("Places.Arrive"), kind));
    EXPECT_FALSE(mod.domain.isPoisoned());
    // Types are never freed.
    if (kind != ErrorKind::OutOfMemory) {
        EXPECT_TRUE(mod.works());
    }
}

void onSmallStack(std::function<void()> work) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    const auto start = [](void* function) -> void* {
        return (*static_cast<std::function<void()>*>(function))(), nullptr;
    };
    pthread_t thread{};
    ASSERT_EQ(pthread_create(&thread, &attributes, start, &work), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
}

TEST(LargeInputs, EndWithinEachBudget) {
    forEachCase("large", [](const Case& item) {
        if (item.verb == "stack") return expectEndInTranslation(item, ErrorKind::StackOverflow, {});
        if (item.verb == "native")
            return onSmallStack([&] { expectEndInTranslation(item, ErrorKind::StackOverflow, {}); });
        if (item.verb == "heap") return expectEndInTranslation(item, ErrorKind::OutOfMemory, {.heapBytes = 2 << 20});
        expectEndInTranslation(item, ErrorKind::OutOfFuel, {.fuelPerCall = 2000});
        expectEndInTranslation(item, ErrorKind::Timeout, {.timePerCall = 1ns});
        expectEndInTranslation(item, ErrorKind::Interrupted, {});
    });
}

} // namespace
} // namespace codicil
