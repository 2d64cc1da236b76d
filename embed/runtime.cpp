#include "embed/class_library_folder.h"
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
    if (options.readClassLibrary && !options.classLibrary.empty())
        return Error{ErrorKind::Misuse, "set RuntimeOptions::classLibrary or readClassLibrary, but not both"};
    vm::ClassLibrary::Source source = options.readClassLibrary;
    if (!options.readClassLibrary) source = embed::classLibraryFolder(options.classLibrary).string();
    auto state =
        std::make_shared<embed::RuntimeState>(std::move(source), std::move(trampolines), options.maxHostObjects);
    state->compilesMethods = options.jit;
    state->writesPerfMap = options.perfMap;
    return Runtime(std::move(state));
} catch (...) {
    return embed::currentError();
}

Result<> Runtime::bind(const Describe& describe) try { return state_->registry.add(describe); } catch (...) {
    return embed::currentError();
}

void Runtime::invalidate(const binding::TypeInfo& type, const void* object) const {
    const binding::TypeDeclaration* declaration = state_->registry.catalog().find(type);
    if (object && declaration && declaration->isClass())
        state_->registry.objects()->invalidate({*declaration, const_cast<void*>(object)});
}

BindingStatistics Runtime::bindingStatistics() const {
    BindingStatistics statistics{.trampolines = state_->trampolines ? state_->trampolines->trampolineCount() : 0};
    for (const auto& entry : state_->registry.bindings())
        ++statistics.functionsByRoute[static_cast<std::size_t>(entry.value->route)];
    return statistics;
}

} // namespace codicil
