// Fails each `operator new` of a domain's life in turn.
#include "tests/sandbox/mod.h"

namespace {

// Of this thread. Nothing fails while the countdown is negative.
thread_local std::int64_t allocationsUntilFailure = -1, liveAllocations = 0;

} // namespace

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
    void* memory = allocationsUntilFailure-- == 0 ? nullptr : std::malloc(size);
    liveAllocations += memory ? 1 : 0;
    return memory;
}

void* operator new(std::size_t size) {
    if (void* memory = operator new(size, std::nothrow)) return memory;
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    liveAllocations -= memory ? 1 : 0;
    std::free(memory);
}

void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }

namespace codicil {
namespace {

/// The error that ends it, if any.
std::optional<ErrorKind> liveOnce(std::string_view method) {
    static const std::filesystem::path helperPath = ASSEMBLY_DIR "/Helper.dll", modPath = ASSEMBLY_DIR "/Mod.dll";
    Result<Domain> domain = Domain::create(sharedRuntime(), {.timePerCall = std::nullopt});
    if (!domain) return domain.error().kind;
    const Result<Assembly> helper = domain->loadFile(helperPath);
    if (!helper) return helper.error().kind;
    if (const auto refusals = helper->check(); !refusals) return refusals.error().kind;
    const Result<Assembly> mod = domain->loadFile(modPath);
    if (!mod) return mod.error().kind;
    const auto function = mod->function<int()>(method);
    if (!function) return function.error().kind;
    if (const Result<int> result = (*function)(); !result) return result.error().kind;
    const Result<> collected = domain->collectAll();
    return collected ? std::nullopt : std::optional(collected.error().kind);
}

struct Attempt {
    std::optional<ErrorKind> error;
    bool hasFailed;
    std::int64_t leaked;
};

Attempt liveWithFailure(std::string_view method, std::int64_t index) {
    const std::int64_t liveBefore = liveAllocations;
    allocationsUntilFailure = index;
    const std::optional<ErrorKind> error = liveOnce(method);
    return {error, std::exchange(allocationsUntilFailure, -1) < 0, liveAllocations - liveBefore};
}

void failEach(std::string_view method, std::int64_t stride) {
    ASSERT_FALSE(liveOnce(method));
    std::int64_t index = 0;
    for (;; index += stride) {
        Attempt attempt = liveWithFailure(method, index);
        // A table that the process builds once is no leak.
        if (attempt.leaked != 0) attempt = liveWithFailure(method, index);
        ASSERT_EQ(attempt.leaked, 0) << "at allocation " << index;
        if (!attempt.hasFailed) break;
        // Some algorithms of the standard library can do without their buffer.
        ASSERT_EQ(attempt.error.value_or(ErrorKind::OutOfMemory), ErrorKind::OutOfMemory) << "at allocation " << index;
    }
    EXPECT_GT(index, 1000);
    testing::Test::RecordProperty("allocations", static_cast<int>(index));
}

// Each attempt repeats all before it, so the slower builds and the longer life take a sample.
#ifdef NDEBUG
constexpr std::int64_t kStride = 1;
#else
constexpr std::int64_t kStride = 23;
#endif

TEST(FailedAllocation, IsAnErrorAndLeaksNothing) { failEach("Health.Sum", kStride); }

TEST(FailedAllocation, InReflectionAndExceptionsToo) { failEach("Health.WorkLength", 499 * kStride); }

} // namespace
} // namespace codicil
