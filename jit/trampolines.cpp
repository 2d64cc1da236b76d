#include "jit/trampolines.h"

#include "jit/code_pages.h"
#include "jit/trampoline_emitter.h"

#include <mutex>

namespace codicil::jit {
namespace {

using binding::InstructionLayout;
using binding::kHostArchitecture;
using binding::Shape;

class AsmjitTrampolineFactory final : public binding::TrampolineFactory {
public:
    binding::SharedCall trampolineFor(const Shape& shape) override {
        return reinterpret_cast<binding::SharedCall>(find(trampolines_, shape, nullptr));
    }

    void* handlerFor(const Shape& shape, const InstructionLayout& layout) override {
        return find(handlers_, shape, &layout);
    }

    [[nodiscard]] std::size_t trampolineCount() const override {
        const std::lock_guard lock(mutex_);
        return trampolines_.size();
    }

private:
    using Cache = std::unordered_map<std::string, std::unique_ptr<CodePages>>;

    void* find(Cache& cache, const Shape& shape, const InstructionLayout* layout) {
        const std::string key = shape.key();
        const std::lock_guard lock(mutex_);
        if (const auto known = cache.find(key); known != cache.end()) return known->second->entry();
        if (!kHostArchitecture || isRefused_) return nullptr;
        const std::vector<std::byte> code = emitTrampoline(*kHostArchitecture, shape, layout);
        if (code.empty()) return nullptr;
        std::unique_ptr<CodePages> pages = CodePages::install(code);
        // A system that refuses executable memory may log each attempt, so ask only once.
        isRefused_ = pages == nullptr;
        return isRefused_ ? nullptr : (cache[key] = std::move(pages))->entry();
    }

    mutable std::mutex mutex_;
    Cache trampolines_;
    Cache handlers_;
    bool isRefused_ = false;
};

} // namespace

std::unique_ptr<binding::TrampolineFactory> makeTrampolineFactory() {
    return std::make_unique<AsmjitTrampolineFactory>();
}

} // namespace codicil::jit
