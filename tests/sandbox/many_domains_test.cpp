#include "tests/sandbox/mod.h"

#include <malloc.h>

namespace codicil {
namespace {

/// The tsan preset runs this one.
TEST(ManyDomains, RunOnSeveralThreads) {
    constexpr int kThreads = 8, kDomainsEach = 8;
    // A new runtime, so that the threads also race to fill what it shares.
    const Runtime runtime = must(Runtime::create());
    const auto work = [&](int thread) {
        std::vector<Domain> domains;
        for (int seed = thread * kDomainsEach; std::ssize(domains) < kDomainsEach; ++seed) {
            Domain& domain = domains.emplace_back(must(Domain::create(runtime, {.timePerCall = std::nullopt})));
            const Assembly mod = must(domain.loadFile(ASSEMBLY_DIR "/Mod.dll"));
            EXPECT_EQ(must(must(mod.function<std::string(int)>("Health.Work"))(seed)),
                      "Work " + std::to_string(seed) + " 2 1");
            std::atomic<bool> hasEnded = false;
            const std::jthread watchdog([&] {
                for (; !hasEnded; std::this_thread::yield()) domain.interrupt();
            });
            const auto spin = mod.function<void()>("Loops.ListCount");
            EXPECT_TRUE(failsWith(spin ? (*spin)() : spin.error(), ErrorKind::Interrupted));
            hasEnded = true;
        }
    };
    std::vector<std::jthread> threads;
    threads.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
}

#ifdef NDEBUG
// The other builds are several times slower, and ASan looks for leaks by itself.
TEST(ManyDomains, LeaveMemoryFlat) {
    const auto bytesAfter = [](int domains) {
        for (int i = 0; i < domains; ++i) EXPECT_TRUE(Mod().works());
        std::size_t mappedPages = 0, residentPages = 0;
        std::ifstream("/proc/self/statm") >> mappedPages >> residentPages;
        const std::size_t page = getpagesize();
        return std::array{mappedPages * page, residentPages * page, mallinfo2().uordblks};
    };
    const std::array before = bytesAfter(100), after = bytesAfter(10'000);
    constexpr std::size_t kSlack = 256 << 10;
    for (std::size_t i = 0; i < before.size(); ++i) {
        EXPECT_LT(after[i], before[i] + kSlack);
        RecordProperty("growth" + std::to_string(i), static_cast<int>(after[i] - before[i]));
    }
}
#endif

} // namespace
} // namespace codicil
