// Loads any bytes as a sandboxed mod, and runs what it can of it under small budgets. Any error is fine.
#include "vm/metadata/failure.h"
#include "vm/runtime/class_library.h"

#include <codicil/codicil.h>

namespace codicil {
namespace {

DomainOptions smallBudgets(std::size_t variant) {
    const auto ignore = [](std::string_view) {};
    return {.heapBytes = 16 << 20,
            .stackBytes = 64 << 10,
            .fuelPerCall = 50'000,
            .timePerCall = std::chrono::seconds(5),
            .graceFuel = 50'000,
            .writeOutput = ignore,
            .writeError = ignore,
            .fixedStartTime = std::chrono::system_clock::time_point(),
            .seed = 1,
            .tuning = {.hotCalls = variant % 4 == 0 ? 0U : 2U, .hotTurns = 2, .youngBytes = 16 << 10}};
}

/// Those that are static, and take and return nothing.
std::vector<std::string> actionsOf(std::span<const std::byte> bytes) try {
    using namespace vm::column;
    constexpr std::array kActionSignature{std::byte{0}, std::byte{0}, static_cast<std::byte>(vm::ElementType::Void)};
    const std::shared_ptr<const vm::Image> image = vm::loadImage(bytes, "input");
    const vm::Metadata& metadata = image->metadata();
    std::vector<std::string> names;
    for (const std::uint32_t row : metadata.rows(vm::Table::MethodDef)) {
        if (!std::ranges::equal(metadata.blob(kMethodSignature, row).rest(), kActionSignature)) continue;
        const vm::TypeName owner = image->typeName({vm::Table::TypeDef, metadata.ownerOf(kTypeMethods, row)});
        names.push_back(fmt::format("{}.{}", owner.full(), metadata.string(kMethodName, row)));
    }
    return names;
} catch (const vm::Failure&) {
    return {};
}

void run(std::span<const std::byte> bytes) {
    static const Runtime runtime = *Runtime::create();
    const std::size_t hash = std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    Domain domain = *Domain::create(runtime, smallBudgets(hash));
    const Result<Assembly> mod = domain.load(bytes, "input");
    if (!mod) return;
    // Running takes far longer than verifying, so most of the time goes to the mutants that the verifier accepts.
    constexpr std::size_t kRefusedOneIn = 17;
    if (const auto refusals = mod->check(); (!refusals || !refusals->empty()) && hash % kRefusedOneIn != 0) return;

    if (const Result<int> outcome = mod->runMain(); !outcome && outcome.error().kind == ErrorKind::Missing)
        for (const std::string& name : actionsOf(bytes))
            if (const auto action = mod->function<void()>(name)) std::ignore = (*action)();
    std::ignore = domain.tick(std::chrono::seconds(1));
    std::ignore = domain.collectAll();
}

} // namespace
} // namespace codicil

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    codicil::run(std::as_bytes(std::span(data, size)));
    return 0;
}
