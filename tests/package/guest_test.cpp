// Codicil leaves the process as it found it, and takes its output, memory and class library from the host.
#include "tests/package/guest.h"

#include <csignal>
#include <cstring>
#include <fstream>
#include <map>
#include <set>

namespace codicil {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kChurned = 3 * (6292 + 6);

std::vector<void (*)(int)> signalHandlers() {
    std::vector<void (*)(int)> handlers;
    for (int signal = 1; signal < NSIG; ++signal) {
        struct sigaction action {};
        sigaction(signal, nullptr, &action);
        handlers.push_back(action.sa_handler);
    }
    return handlers;
}

std::ptrdiff_t threadCount() { return std::distance(fs::directory_iterator("/proc/self/task"), {}); }

TEST(GoodGuest, AddsNoSignalHandlerOrThreadAndPrintsNothingItself) {
    const auto handlers = signalHandlers();
    const std::ptrdiff_t threads = threadCount();
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    Guest guest;
    const auto greeting = guest.call<std::string>("Greet");
    const auto churned = guest.call<std::int64_t>("Churn");
    EXPECT_EQ(testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr(), "");

    EXPECT_EQ(greeting, kGreeting);
    EXPECT_EQ(churned, kChurned);
    EXPECT_EQ(guest.output, "to the host");
    EXPECT_EQ(guest.errors, "and its log");
    EXPECT_EQ(signalHandlers(), handlers);
    EXPECT_EQ(threadCount(), threads);
}

struct Pages {
    PageAllocator allocator() {
        return {.reserve = [this](std::size_t size) -> void* {
                    if (requests++ >= granted) return nullptr;
                    return held.emplace(std::calloc(size, 1), size).first->first;
                },
                .release =
                    [this](void* pages, std::size_t size) {
                        EXPECT_EQ(held.extract(pages).mapped(), size);
                        std::free(pages);
                    }};
    }

    std::size_t granted = SIZE_MAX, requests = 0;
    std::map<void*, std::size_t> held = {};
};

TEST(HostPages, HoldTheHeapAndAllComeBack) {
    for (const bool discards : {false, true}) {
        Pages pages;
        DomainOptions options{.heapBytes = 10 << 20, .pages = pages.allocator()};
        std::size_t discarded = 0;
        if (discards)
            options.pages.discard = [&](void* start, std::size_t size) {
                const auto& [base, reserved] = *std::prev(pages.held.upper_bound(start));
                EXPECT_LE(static_cast<char*>(start) + size, static_cast<char*>(base) + reserved);
                std::memset(start, 0, size);
                discarded += size;
            };
        {
            Guest guest({}, options);
            EXPECT_EQ(guest.call<std::int64_t>("Churn"), kChurned);
            EXPECT_EQ(discarded > 0, discards);
            EXPECT_TRUE(std::ranges::any_of(pages.held, [&](auto& range) { return range.second > options.heapBytes; }));
        }
        EXPECT_TRUE(pages.held.empty());
    }
}

TEST(HostPages, AnyRefusalIsOutOfMemory) {
    const Runtime runtime = must(Runtime::create());
    const auto churn = [&](Pages& pages) -> Result<std::int64_t> {
        Result<Domain> domain = Domain::create(runtime, {.heapBytes = 10 << 20, .pages = pages.allocator()});
        if (!domain) return domain.error();
        return must(must(domain->loadFile(GUEST_DLL)).function<std::int64_t()>("Guest.Churn"))();
    };
    Pages all;
    ASSERT_EQ(must(churn(all)), kChurned);
    for (std::size_t granted = 0; granted < all.requests; ++granted) {
        Pages pages{granted};
        const Result<std::int64_t> result = churn(pages);
        ASSERT_FALSE(result) << granted;
        EXPECT_EQ(result.error().kind, ErrorKind::OutOfMemory) << result.error().message;
        EXPECT_TRUE(pages.held.empty());
    }
}

TEST(HostPages, NeedAWayBack) {
    const DomainOptions options{.pages = {.reserve = [](std::size_t) { return nullptr; }}};
    EXPECT_EQ(messageOf(Domain::create(must(Runtime::create()), options)),
              "DomainOptions::pages needs both reserve and release");
}

std::vector<std::byte> readFromFramework(std::string_view name) {
    const fs::path path = CODICIL_FRAMEWORK_DIR "/" + std::string(name) + ".dll";
    std::vector<std::byte> bytes(exists(path) ? file_size(path) : 0);
    std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes));
    return bytes;
}

TEST(ClassLibraryFromMemory, IsAskedOnceForEachAssemblyThatItHas) {
    std::multiset<std::string> supplied;
    Guest guest({.readClassLibrary = [&](std::string_view name) {
        std::vector<std::byte> bytes = name == "System.Text.Json" ? std::vector<std::byte>() : readFromFramework(name);
        if (!bytes.empty()) supplied.emplace(name);
        return bytes;
    }});
    EXPECT_EQ(guest.call<std::string>("Greet"), kGreeting);
    EXPECT_EQ(supplied.count("System.Linq"), 1);
    EXPECT_EQ(supplied.count("System.Private.CoreLib"), 1);
    EXPECT_TRUE(guest.call<bool>("Finds", "System.Text.RegularExpressions.Regex, System.Text.RegularExpressions"));
    EXPECT_FALSE(guest.call<bool>("Finds", "System.Text.Json.JsonDocument, System.Text.Json"));
    EXPECT_EQ(guest.domain.load(readFromFramework("System.Collections.Immutable"), "impostor.dll").error().kind,
              ErrorKind::Refused);
}

TEST(ClassLibraryFromMemory, MustBeOne) {
    const auto errorWith = [](std::size_t size) {
        return messageOf(
            Runtime::create({.readClassLibrary = [=](std::string_view) { return std::vector<std::byte>(size); }}));
    };
    EXPECT_PRED2(contains, errorWith(0), "wrong class library: the host has no System.Private.CoreLib.dll");
    EXPECT_PRED2(contains, errorWith(100), "wrong class library: System.Private.CoreLib.dll is not a .NET assembly");
    EXPECT_EQ(Runtime::create({.classLibrary = "folder", .readClassLibrary = readFromFramework}).error().kind,
              ErrorKind::Misuse);
}

} // namespace
} // namespace codicil
