// Counts every instruction that programs run in hot code.
//
//     codicil_dispatch_profile show FILE.dll[:ARGUMENT]             the busiest methods, with a count on each line
//     codicil_dispatch_profile COUNT FILE.dll[:ARGUMENT]...         that many lines for vm/interp/fused_sequences.inc
#include "bench/fusions/choose_fusions.h"
#include "binding/registry.h"
#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"
#include "vm/interp/interpreter.h"
#include "vm/interp/program.h"
#include "vm/runtime/class_library.h"

#include <filesystem>
#include <sstream>

namespace codicil::vm::interp {
namespace {

/// The interpreter, with a handler that counts in front of each instruction.
class CountingBackend final : public Backend {
public:
    struct Listing {
        std::string text;
        std::size_t first, size;
    };

    struct Executed {
        Opcode opcode;
        FusionInput input;
        std::uint64_t count = 0, passes = 0;
    };

    static inline std::vector<Executed> profile;
    static inline std::vector<Listing> listings;

    const Code* generate(Domain& domain, ir::Graph& graph, const TranslationRequest& request) const override {
        Program program = selectInstructions(domain, graph);
        assignSlots(program);
        const Code* code = encode(domain, program, request);
        if (code->tier == Tier::Cold) return code;
        listings.push_back({disassemble(*code), profile.size(), 0});
        for (auto* ip = const_cast<std::byte*>(code->instructions()); ip < code->instructions() + code->size;
             ++listings.back().size) {
            const Opcode opcode = opcodeAt(ip);
            indexes[ip] = profile.size();
            profile.push_back({opcode, program.fusionInputs.at(listings.back().size)});
            writeAs<Handler>(ip, count);
            ip += infoOf(opcode).size;
        }
        return code;
    }
    void execute(Domain& domain) const override { interpreter().execute(domain); }
    [[nodiscard]] const std::byte* exit() const override { return interpreter().exit(); }

private:
    // Out of line, so that `count` keeps nothing on the stack and ends in a jump.
    [[gnu::noinline]] static Handler record(const std::byte* ip) {
        const std::size_t index = indexes[ip];
        if (std::exchange(previous, index) + 1 == index) ++profile[index - 1].passes;
        ++profile[index].count;
        return infoOf(profile[index].opcode).handler;
    }
    static void count(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown) {
        record(ip)(ip, frame, domain, countdown);
    }

    static inline std::unordered_map<const std::byte*, std::size_t> indexes;
    static inline std::size_t previous = 0;
};

ProgramProfile profileOf(ClassLibrary& library, std::string_view command) {
    const std::size_t colon = command.find(':');
    const std::filesystem::path file = command.substr(0, colon);
    const auto read = [](const std::filesystem::path& path) {
        return exists(path) ? loadImage(Mapping::file(path).bytes(), path) : nullptr;
    };
    DomainOptions options;
    options.heap.limitBytes = std::size_t{1} << 30;
    options.stackBytes = std::size_t{1} << 26;
    options.findAssembly = [&](std::string_view name) {
        return read(file.parent_path() / fmt::format("{}.dll", name));
    };
    if (!exists(file)) fail(FailureKind::Missing, "there is no {}", file.string());

    const CountingBackend backend;
    const binding::Registry noFunctions(nullptr);
    const auto domain = std::make_unique<Domain>(options, library, backend, noFunctions);
    domain->nativeStackTop = __builtin_frame_address(0);
    corelib::CoreLibrary::install(*domain);
    Module& module = *(domain->entryModule = &domain->types.add(read(file), Origin::Trusted));
    std::vector<std::string_view> arguments;
    if (colon != std::string_view::npos) arguments.push_back(command.substr(colon + 1));
    try {
        invoke(*domain, resolveMethod(module, module.image->pe().entryPoint(), {}),
               corelib::newReferences(*domain, domain->types.primitive(ElementType::String), arguments,
                                      [&](std::string_view text) { return stringFromUtf8(*domain, text); }));
    } catch (const Thrown& thrown) {
        fail(FailureKind::Fatal, "{}: {}", command, describeException(*domain, thrown.exception));
    }
    ProgramProfile result;
    for (auto [opcode, input, count, passes] : std::exchange(CountingBackend::profile, {})) {
        if (input.chanceOfPassing > 0)
            input.chanceOfPassing = static_cast<float>(passes) / static_cast<float>(std::max<std::uint64_t>(count, 1));
        result.code.push_back(input);
        result.counts.push_back(count);
    }
    return result;
}

void show(std::span<const std::uint64_t> profile) {
    constexpr std::size_t kMethodsShown = 30;
    const auto totalOf = [&](const CountingBackend::Listing& listing) {
        std::uint64_t total = 0;
        for (const std::uint64_t count : profile.subspan(listing.first, listing.size)) total += count;
        return total;
    };
    std::vector<CountingBackend::Listing>& listings = CountingBackend::listings;
    std::ranges::sort(listings, std::greater{}, totalOf);
    listings.resize(std::min(listings.size(), kMethodsShown));
    fmt::print("{} instructions\n", totalOf({"", 0, profile.size()}));
    for (const CountingBackend::Listing& listing : listings) {
        std::istringstream lines(listing.text);
        std::string line;
        std::getline(lines, line);
        fmt::print("\n== {} in {}\n", totalOf(listing), line);
        std::getline(lines, line);
        for (const std::uint64_t count : profile.subspan(listing.first, listing.size))
            if (std::getline(lines, line) && count != 0) fmt::print("{:>10} {}\n", count, line);
    }
}

void printFusions(std::span<const ProgramProfile> programs, std::size_t count) {
    fmt::print("// Written by bench/fusions/choose.sh; the most valuable come first.\n");
    for (auto [key, wirings] : chooseFusions(programs, count)) {
        std::string parts;
        for (std::size_t i = (std::bit_width(key) - 1) / kFusionKeyBits + 1; i-- > 0; key >>= kFusionKeyBits) {
            const char* name = infoOf(static_cast<Opcode>(key % (1 << kFusionKeyBits) - 1)).name;
            parts = fmt::format("{}Part{{{}{}}}", i == 0 ? "" : ", ", name,
                                wirings[i] == 0 ? "" : fmt::format(", {:#x}", wirings[i])) +
                    parts;
        }
        fmt::print("CODICIL_FUSE({})\n", parts);
    }
}

int run(std::span<char*> arguments) try {
    if (arguments.size() < 2)
        fail(FailureKind::Fatal, "usage: codicil_dispatch_profile show|COUNT FILE.dll[:ARGUMENT]...");
    ClassLibrary library(CODICIL_FRAMEWORK_DIR);
    std::vector<ProgramProfile> programs;
    for (const char* command : arguments.subspan(1)) {
        CountingBackend::listings.clear();
        programs.push_back(profileOf(library, command));
    }
    if (arguments[0] == std::string_view("show")) show(programs.back().counts);
    else printFusions(programs, std::stoul(arguments[0]));
    return 0;
} catch (const Failure& failure) {
    fmt::print(stderr, "{}\n{}\n", failure.message, failure.trace);
    return 1;
}

} // namespace
} // namespace codicil::vm::interp

int main(int count, char** arguments) { return codicil::vm::interp::run({arguments + 1, arguments + count}); }
