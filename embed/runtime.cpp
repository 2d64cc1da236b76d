#include "embed/state.h"

#if CODICIL_JIT
#include "jit/trampolines.h"
#endif

namespace codicil {

Result<Runtime> Runtime::create(const RuntimeOptions& options) try {
    std::unique_ptr<binding::TrampolineFactory> trampolines;
#if CODICIL_JIT
    if (options.jit) trampolines = jit::makeTrampolineFactory();
#endif
    const std::string directory = options.classLibrary.empty() ? CODICIL_FRAMEWORK_DIR : options.classLibrary.string();
    return Runtime(std::make_shared<embed::RuntimeState>(directory, std::move(trampolines)));
} catch (...) {
    return embed::currentError();
}

Result<> Runtime::bind(std::string_view type, std::string_view method, const HostFunction& function) try {
    if (binding::AddError error = state_->registry.addFunction(type, method, function))
        return Error{ErrorKind::Misuse, *std::move(error)};
    return {};
} catch (...) {
    return embed::currentError();
}

} // namespace codicil
