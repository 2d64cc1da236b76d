#include "jit/method_compiler.h"

#include "binding/architecture.h"
#include "jit/compiler/code_space.h"
#include "jit/x86_64/target.h"
#include "vm/platform/platform.h"
#include "vm/types/names.h"

#include <fstream>

namespace codicil::jit {
namespace {

// A larger method would take too long for one frame, and is rarely hot all through.
constexpr std::uint32_t kMaxInstructions = 40'000;
constexpr std::size_t kMaxCodeBytes = std::size_t{256} << 20;

class Compiler final : public vm::MethodCompiler {
public:
    Compiler(vm::Domain& domain, const CompilerOptions& options)
        : domain_(domain), options_(options), registers_(x86_64::registerFile(options.maxRegisters)) {}

    bool accepts(const ir::Graph& graph) override {
        // Not asked sooner, as under a hypervisor the answer takes a tenth of a process's start-up.
        if (!x86_64::isSupported()) return false;
        if (!space_) {
            space_.emplace(std::min(domain_.options.heap.limitBytes, kMaxCodeBytes));
            isUsable_ = space_->next() && x86_64::emitStubs(domain_, *space_, stubs_);
            if (isUsable_) announce({static_cast<const std::byte*>(stubs_.resume), space_->next()}, "codicil stubs");
        }
        return isUsable_ && graph.instCount() <= kMaxInstructions;
    }

    const vm::Code* compile(ir::Graph& graph, const vm::TranslationRequest& request, std::string* listing) override {
        Function function = x86_64::select(domain_, graph);
        prepareLoops(function);
        const Allocation allocation = allocate(function, registers_);
        const vm::Code* code =
            x86_64::emit({domain_, request, function, allocation, registers_, stubs_, *space_, listing});
        isUsable_ = code != nullptr;
        if (code && options_.writesPerfMap) announce(code->machineCode, nameOf(request.method));
        return code;
    }

private:
    void announce(std::span<const std::byte> code, std::string name) const {
        if (!options_.writesPerfMap) return;
        std::ranges::replace(name, '\n', ' ');
        std::ofstream(fmt::format("/tmp/perf-{}.map", vm::processId()), std::ios::app)
            << fmt::format("{:x} {:x} {}\n", reinterpret_cast<std::uintptr_t>(code.data()), code.size(), name);
    }

    vm::Domain& domain_;
    const CompilerOptions options_;
    const RegisterFile registers_;
    std::optional<CodeSpace> space_;
    x86_64::Stubs stubs_{};
    bool isUsable_ = false;
};

} // namespace

std::unique_ptr<vm::MethodCompiler> makeMethodCompiler(vm::Domain& domain, const CompilerOptions& options) {
    if (binding::kHostArchitecture != binding::Architecture::X64) return nullptr;
    return std::make_unique<Compiler>(domain, options);
}

} // namespace codicil::jit
