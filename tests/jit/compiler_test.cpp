// What the method compiler promises a host. tests/programs and tests/generator check what its code computes.
#include "tests/embed/results.h"

#include <codicil/codicil.h>

#include <fstream>
#include <sys/mman.h>
#include <unistd.h>

namespace {
bool refusesExecution = false;
std::size_t executableRequests = 0, writableAndExecutableRequests = 0;
} // namespace

// NOLINTBEGIN(readability-identifier-naming): the linker chooses these names.
extern "C" int __real_mprotect(void* address, std::size_t size, int protection);
extern "C" int __wrap_mprotect(void* address, std::size_t size, int protection) {
    const bool executes = (protection & PROT_EXEC) != 0;
    executableRequests += executes;
    writableAndExecutableRequests += executes && (protection & PROT_WRITE) != 0;
    return executes && refusesExecution ? (errno = EACCES, -1) : __real_mprotect(address, size, protection);
}
// NOLINTEND(readability-identifier-naming)

namespace codicil {
namespace {

constexpr int kSumOf70000 = 210'000;

struct Hot {
    explicit Hot(const RuntimeOptions& shared = {}, const DomainOptions& options = {})
        : domain(must(Domain::create(must(Runtime::create(shared)), options))), dll(must(domain.loadFile(HOT))) {}

    Result<int> call(const std::string& name, int argument) const {
        return must(dll.function<int(int)>("Hot." + name))(argument);
    }
    [[nodiscard]] bool compiles() const { return contains(must(dll.disassemble("Sum")), "machine code"); }

    Domain domain;
    Assembly dll;
};

/// The executable mappings that no file backs.
std::size_t anonymousCodeMappings() {
    std::ifstream maps("/proc/self/maps");
    std::size_t count = 0;
    for (std::string line; std::getline(maps, line);)
        count += contains(line, "xp ") && line.find_first_of("/[") == line.npos;
    return count;
}

class Compiler : public testing::Test {
    void SetUp() override {
        if (!Hot().compiles()) GTEST_SKIP() << "this processor has no method compiler";
        executableRequests = 0;
    }
};

TEST_F(Compiler, EntersAHotLoopInPlaceAndFreesItsPagesWithTheDomain) {
    const std::size_t before = anonymousCodeMappings();
    {
        const Hot hot;
        EXPECT_EQ(must(hot.call("Sum", 7)), 21);
        EXPECT_EQ(anonymousCodeMappings(), before);
        EXPECT_EQ(must(hot.call("Sum", 70'000)), kSumOf70000);
        EXPECT_EQ(anonymousCodeMappings(), before + 1);
    }
    EXPECT_EQ(anonymousCodeMappings(), before);
    EXPECT_EQ(writableAndExecutableRequests, 0U);
}

TEST_F(Compiler, MapsNothingWhenItIsOff) {
    EXPECT_EQ(must(Hot({.jit = false}).call("Sum", 70'000)), kSumOf70000);
    EXPECT_EQ(executableRequests, 0U);
}

TEST_F(Compiler, LeavesAllToTheInterpreterWhereExecutableMemoryIsRefused) {
    refusesExecution = true;
    const Hot hot;
    const Result<int> sum = hot.call("Sum", 70'000);
    const bool compiles = hot.compiles();
    refusesExecution = false;
    EXPECT_EQ(must(sum), kSumOf70000);
    EXPECT_FALSE(compiles);
    EXPECT_EQ(executableRequests, 1U);
}

TEST_F(Compiler, CompilesAheadAndCountsTheCode) {
    const Hot hot;
    const std::size_t before = hot.domain.heapStatistics().committedBytes;
    must(hot.dll.compileAhead());
    EXPECT_GT(hot.domain.heapStatistics().committedBytes, before);
    executableRequests = 0;
    for (int i = 0; i < 100; ++i) EXPECT_EQ(must(hot.call("Sum", 70'000)), kSumOf70000);
    EXPECT_EQ(executableRequests, 0U);
}

TEST_F(Compiler, EndsCallsAsTheInterpreterDoes) {
    const DomainOptions options{.fuelPerCall = 1'000'000};
    const Hot compiled({}, options), interpreted({.jit = false}, options);
    for (const auto& [name, kind] : {std::pair("Spin", ErrorKind::OutOfFuel),
                                     {"SpinAside", ErrorKind::OutOfFuel},
                                     {"Recurse", ErrorKind::StackOverflow},
                                     {"Overrun", ErrorKind::Exception}}) {
        const Error error = compiled.call(name, 5000).error();
        EXPECT_EQ(error.kind, kind);
        EXPECT_TRUE(contains(error.trace, std::string("Hot.") + name));
        if (kind == ErrorKind::Exception) {
            EXPECT_EQ(error.toString(), interpreted.call(name, 5000).error().toString());
        }
        EXPECT_EQ(must(compiled.call("Sum", 70'000)), kSumOf70000);
    }
}

TEST_F(Compiler, NamesItsMethodsForPerfOnRequest) {
    const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
    std::filesystem::remove(path);
    must(Hot().call("Sum", 70'000));
    EXPECT_FALSE(std::filesystem::exists(path));
    must(Hot({.perfMap = true}).call("Sum", 70'000));
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    std::filesystem::remove(path);
    EXPECT_TRUE(contains(text, " Hot.Sum\n"));
}

} // namespace
} // namespace codicil
