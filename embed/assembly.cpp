#include "embed/state.h"
#include "vm/interp/interpreter.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/strings.h"
#include "vm/runtime/tiering.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil {
namespace {

using vm::FailureKind;

/// Splits "Game.Rules.Score", and "Game.Rules..ctor", before the method's name.
std::pair<std::string_view, std::string_view> splitName(std::string_view name) {
    std::size_t dot = name.rfind('.');
    if (dot != std::string_view::npos && dot > 0 && name[dot - 1] == '.') --dot;
    if (dot == std::string_view::npos || dot == 0) return {{}, name};
    return {name.substr(0, dot), name.substr(dot + 1)};
}

/// The methods of that name, in any type if it names none. Fails with Missing if there are none.
std::vector<vm::Method*> methodsNamed(vm::Module& module, std::string_view name) {
    const auto [typeName, methodName] = splitName(name);
    vm::Type* type = typeName.empty() ? nullptr : module.types.findType(module, typeName);
    if (!typeName.empty() && (!type || type->module != &module))
        vm::fail(FailureKind::Missing, "{} has no type {}", module.image->name(), typeName);

    std::vector<vm::Method*> methods;
    for (const std::uint32_t row : type ? methodRows(type) : module.metadata.rows(vm::Table::MethodDef))
        if (module.metadata.string(vm::column::kMethodName, row) == methodName)
            methods.push_back(resolveMethod(module, {vm::Table::MethodDef, row}, {}));
    if (methods.empty()) vm::fail(FailureKind::Missing, "{} has no method {}", module.image->name(), name);
    return methods;
}

bool isGeneric(const vm::Method* method) { return method->owner->isOpen || !method->arguments.empty(); }

/// Takes up what marshalling has raised.
void checkMarshalling(vm::Domain& domain) {
    if (domain.pendingFailure) throw *std::exchange(domain.pendingFailure, std::nullopt);
    if (domain.pendingError) throw Error{ErrorKind::Misuse, *std::exchange(domain.pendingError, std::nullopt)};
}

vm::Method* entryPointOf(vm::Module& module) {
    const vm::Token token = module.image->pe().entryPoint();
    if (!token) vm::fail(FailureKind::Missing, "{} is a library: it has no Main to run", module.metadata.file());
    vm::Method* main = resolveMethod(module, token, {});
    const vm::Signature& signature = signatureOf(main);
    const std::string parameters = vm::canonicalNamesOf(signature.parameters);
    const vm::Storage result = storageOf(signature.result);
    if (signature.hasThis || (!parameters.empty() && parameters != "string[]") ||
        (result != vm::Storage::Void && result != vm::Storage::I32))
        module.metadata.malformed("its entry point has the wrong signature");
    return main;
}

} // namespace

std::optional<Error> embed::MethodHandle::call(Transfer storeArguments, void* arguments, Transfer loadResult,
                                               void* result) const {
    const auto run = [&, method = static_cast<vm::Method*>(method_)](vm::Domain& domain) {
        vm::Invocation invocation(domain,
                                  static_cast<std::uint32_t>(method->signature->parameters.size() * sizeof(StackData)));
        storeArguments({&invocation.argument(0), domain}, arguments);
        checkMarshalling(domain);
        invocation.run(method);
        loadResult({&invocation.result(), domain}, result);
        checkMarshalling(domain);
    };
    // The call may destroy this handle.
    const std::shared_ptr<DomainState> state = domain_;
    return enter(
        *state, [](vm::Domain& domain, const void* context) { (*static_cast<decltype(&run)>(context))(domain); }, &run);
}

Result<embed::MethodHandle> Assembly::findMethod(std::string_view name, const TypeInfo& result,
                                                 std::span<const TypeInfo> parameters) const {
    return embed::enter(*domain_, [&](vm::Domain&) {
        std::string wanted, others;
        for (vm::Method* method : methodsNamed(*static_cast<vm::Module*>(module_), name)) {
            wanted = binding::canonicalSignature(fmt::format("{}::{}", definitionNameOf(method->owner), method->name),
                                                 result, parameters);
            const std::string actual = canonicalSignature(method);
            if (method->isStatic() && !isGeneric(method) && actual == wanted)
                return embed::MethodHandle(domain_, method);
            others += fmt::format("\n  {}{}{}", method->isStatic() ? "static " : "",
                                  isGeneric(method) ? "generic " : "", actual);
        }
        vm::fail(FailureKind::Missing, "there is no static {}; there is only:{}", wanted, others);
    });
}

Result<int> Assembly::runMain(std::span<const std::string> arguments) const {
    const std::shared_ptr<embed::DomainState> state = domain_;
    return embed::enter(*state, [&](vm::Domain& domain) {
        domain.entryModule = static_cast<vm::Module*>(module_);
        vm::Method* main = entryPointOf(*domain.entryModule);
        Object* array = newArray(domain, domain.types.arrayOf(domain.types.primitive(vm::ElementType::String)),
                                 std::ssize(arguments));
        for (std::size_t i = 0; i < arguments.size(); ++i)
            domain.heap.store(&vm::elementsOf<Object*>(array)[i], stringFromUtf8(domain, arguments[i]));
        try {
            const StackData result = invoke(domain, main, array);
            if (storageOf(main->signature->result) != vm::Storage::Void) domain.exitCode = result.primitive.int32;
        } catch (const vm::Failure& failure) {
            if (failure.kind != FailureKind::Exit) throw;
        }
        return domain.exitCode;
    });
}

Result<std::string> Assembly::disassemble(std::string_view name) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        std::string text;
        for (vm::Method* method : methodsNamed(*static_cast<vm::Module*>(module_), name)) {
            if (!text.empty()) text += '\n';
            if (isGeneric(method))
                text += canonicalSignature(method) + "\n; generic: only its instantiations have code\n";
            else text += vm::interp::disassemble(*hotCodeFor(domain, method));
        }
        return text;
    });
}

} // namespace codicil
