#include "tests/debugger/debuggee.h"

namespace codicil {
namespace {

std::string placeOf(const std::string& method, const std::string& source, const std::string& mark) {
    return "   at Debuggee." + method + "(Int32 by) in " + source + ":line " + std::to_string(lineOf(mark));
}

class Pdb : public testing::Test {
protected:
    Domain makeDomain(std::uint32_t hotCalls = 40) {
        const auto warn = [this](std::string_view message) { warnings.emplace_back(message); };
        return must(Domain::create(sharedRuntime(), {.warn = warn, .tuning = {.hotCalls = hotCalls}}));
    }

    static std::string traceOf(const Assembly& assembly, std::string_view method) {
        return must(assembly.function<int(int)>(method))(0).error().trace;
    }

    const std::vector<std::byte> image = bytesOf(built("Debuggee.dll")), pdb = bytesOf(built("Debuggee.pdb"));
    std::vector<std::string> warnings;
};

TEST_F(Pdb, GivesLinesThroughInlinedAndAsyncFrames) {
    for (const auto& [file, source] : {std::pair<std::string, std::string>{"Debuggee.dll", SOURCE},
                                       {"embedded/Debuggee.dll", "/compiled/elsewhere/Debuggee.cs"}}) {
        for (const std::uint32_t hotCalls : {0, 40}) {
            Domain domain = makeDomain(hotCalls);
            const Assembly assembly = must(domain.loadFile(built(file)));
            const std::string innermost = placeOf("Divide", source, "divide") + '\n';
            EXPECT_EQ(traceOf(assembly, "Debuggee.Fail"), innermost + placeOf("Fail", source, "fail"));
            EXPECT_PRED2(contains, traceOf(assembly, "Debuggee.Wait"),
                         innermost + placeOf("Later", source, "resumed") + '\n');
        }
    }
    EXPECT_TRUE(warnings.empty());
}

TEST_F(Pdb, GivesTheLineOfASpentBudget) {
    Domain domain = must(Domain::create(sharedRuntime(), {.fuelPerCall = 100'000}));
    const Error error = must(must(domain.load(image, pdb, "Debuggee")).function<void()>("Debuggee.Spin"))().error();
    EXPECT_EQ(error.trace, "   at Debuggee.Spin() in " SOURCE ":line " + std::to_string(lineOf("spin")));
}

TEST_F(Pdb, IsReportedOnceIfItIsStale) {
    Domain domain = makeDomain();
    const Assembly assembly = must(domain.load(bytesOf(built("embedded/Debuggee.dll")), pdb, "Debuggee"));
    for (int call = 0; call < 2; ++call)
        EXPECT_EQ(traceOf(assembly, "Debuggee.Fail"), "   at Debuggee.Divide(Int32 by)\n   at Debuggee.Fail(Int32 by)");
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_PRED2(contains, warnings[0], "is stale");
}

TEST_F(Pdb, NeverStopsAScriptHoweverItIsDamaged) {
    // Only the file's own tables and sequence points, which come before its long list of references.
    constexpr std::size_t kDamagedPart = 2400, kStride = 13;
    std::size_t reported = 0;
    for (std::size_t at = 0; at < std::min(kDamagedPart, pdb.size()); at += kStride) {
        std::vector<std::byte> damaged = pdb;
        if (at % 10 == 9) damaged.resize(at);
        else damaged[at] ^= std::byte{0xFF};
        warnings.clear();
        Domain domain = makeDomain();
        const Assembly assembly = must(domain.load(image, damaged, "Debuggee"));
        EXPECT_PRED2(contains, traceOf(assembly, "Debuggee.Fail"), "   at Debuggee.");
        EXPECT_LE(warnings.size(), 1);
        reported += warnings.size();
    }
    EXPECT_GT(reported, 20);
}

TEST_F(Pdb, IsReportedIfItCannotBeDecompressed) {
    std::vector<std::byte> damaged = bytesOf(built("embedded/Debuggee.dll"));
    const std::size_t start = std::string_view(reinterpret_cast<char*>(damaged.data()), damaged.size()).find("MPDB");
    damaged.at(start + 4) ^= std::byte{1};
    Domain domain = makeDomain();
    EXPECT_EQ(must(must(must(domain.load(damaged, "Debuggee")).function<int(int)>("Debuggee.Sum"))(3)), 5);
    ASSERT_EQ(warnings.size(), 1);
    EXPECT_PRED2(contains, warnings[0], "cannot be decompressed");
}

} // namespace
} // namespace codicil
