#include "embed/root.h"
#include "embed/script_call.h"
#include "vm/corelib/managed.h"
#include "vm/interp/interpreter.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/strings.h"
#include "vm/runtime/tiering.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/verify.h"

namespace codicil {
namespace {

using vm::FailureKind;

template <class Run>
void untilExit(vm::Domain& domain, const Run& run) {
    try {
        run();
    } catch (const vm::Failure& failure) {
        if (failure.kind != FailureKind::Exit || domain.isPoisoned) throw;
        domain.abort.reset();
    }
}

/// Splits "Game.Rules.Score", and "Game.Rules..ctor", before the method's name.
std::pair<std::string_view, std::string_view> splitName(std::string_view name) {
    std::size_t dot = name.rfind('.');
    if (dot != std::string_view::npos && dot > 0 && name[dot - 1] == '.') --dot;
    if (dot == std::string_view::npos || dot == 0) return {{}, name};
    return {name.substr(0, dot), name.substr(dot + 1)};
}

vm::Type* typeNamed(vm::Module& module, std::string_view name) {
    vm::Type* type = module.types.findType(module, name);
    if (!type || type->module != &module)
        vm::fail(FailureKind::Missing, "{} has no type {}", module.image->name(), name);
    return type;
}

/// The types that the host can make something of.
std::vector<vm::Type*> plainTypesOf(vm::Module& module) {
    std::vector<vm::Type*> types;
    for (const std::uint32_t row : module.metadata.rows(vm::Table::TypeDef)) {
        vm::Type* type = module.types.definition(module, row);
        if (type->arguments.empty() && definitionNameOf(type).find('<') == std::string::npos) types.push_back(type);
    }
    return types;
}

/// The methods of that name, in any type if it names none. Fails with Missing if there are none.
std::vector<vm::Method*> methodsNamed(vm::Module& module, std::string_view name) {
    const auto [typeName, methodName] = splitName(name);
    vm::Type* type = typeName.empty() ? nullptr : typeNamed(module, typeName);
    std::vector<vm::Method*> methods;
    for (const std::uint32_t row : type ? methodRows(type) : module.metadata.rows(vm::Table::MethodDef))
        if (module.metadata.string(vm::column::kMethodName, row) == methodName)
            methods.push_back(resolveMethod(module, {vm::Table::MethodDef, row}, {}));
    if (methods.empty()) vm::fail(FailureKind::Missing, "{} has no method {}", module.image->name(), name);
    return methods;
}

std::string listingOf(vm::Domain& domain, vm::Method* method) {
    std::string listing;
    const vm::Code* code = compile(domain, {method, vm::Tier::Hot, std::nullopt}, &listing);
    if (code->machineCode.empty()) return vm::interp::disassemble(*code);
    return fmt::format("{}\n; {} bytes of machine code, a frame of {}\n{}", canonicalSignature(method),
                       code->machineCode.size(), code->frameSize, listing);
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

Result<embed::MethodHandle> Assembly::findMethod(std::string_view name, embed::Signature signature) const {
    return embed::enter(*domain_, [&](vm::Domain&) {
        const std::vector<vm::Method*> methods = methodsNamed(*domain_->follow<vm::Module>(*module_), name);
        return embed::Internals::wrap(*domain_, embed::selectCall(*domain_->bridge, methods, signature, true));
    });
}

Result<ScriptType> Assembly::type(std::string_view name) const {
    return embed::enter(*domain_, [&](vm::Domain&) {
        vm::Type* type = typeNamed(*domain_->follow<vm::Module>(*module_), name);
        if (!type->arguments.empty())
            vm::fail(FailureKind::Missing, "{} is generic, and the host cannot instantiate it", name);
        return embed::Internals::wrap(*domain_, type);
    });
}

Result<std::vector<ScriptType>> Assembly::types() const {
    return embed::enter(*domain_, [&](vm::Domain&) {
        std::vector<ScriptType> types;
        for (vm::Type* type : plainTypesOf(*domain_->follow<vm::Module>(*module_)))
            types.push_back(embed::Internals::wrap(*domain_, type));
        return types;
    });
}

Result<std::vector<ScriptType>> Assembly::findSubclasses(const binding::TypeInfo& base) const {
    return embed::enter(*domain_, [&](vm::Domain&) {
        vm::Type* ancestor = domain_->bridge->types.ofClass(base);
        std::vector<ScriptType> types;
        for (vm::Type* type : plainTypesOf(*domain_->follow<vm::Module>(*module_)))
            if (type != ancestor && (type->flags & vm::flag::kTypeAbstract) == 0 && isAssignable(type, ancestor))
                types.push_back(embed::Internals::wrap(*domain_, type));
        return types;
    });
}

Result<int> Assembly::runMain(std::span<const std::string> arguments) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        domain.entryModule = domain_->follow<vm::Module>(*module_);
        vm::Method* main = entryPointOf(*domain.entryModule);
        std::vector<std::string> line{std::string(domain.entryModule->metadata.file())};
        line.insert(line.end(), arguments.begin(), arguments.end());
        const auto newStrings = [&](std::span<const std::string> texts) {
            return vm::corelib::newReferences(domain, domain.types.primitive(vm::ElementType::String), texts,
                                              [&](const std::string& text) { return stringFromUtf8(domain, text); });
        };
        domain.heap.store(vm::corelib::staticOf(domain, "System.Environment", "s_commandLineArgs"), newStrings(line));
        Object* array = newStrings(arguments);
        untilExit(domain, [&] {
            const StackData result = invoke(domain, main, array);
            if (storageOf(main->signature->result) != vm::Storage::Void) domain.exitCode = result.primitive.int32;
        });
        untilExit(domain,
                  [&] { invoke(domain, requireMethod(domain.types.core("System.AppDomain"), "OnProcessExit")); });
        return domain.exitCode;
    });
}

Result<std::vector<Refusal>> Assembly::check() const {
    return embed::enter(*domain_, [&](vm::Domain&) {
        std::vector<Refusal> refusals;
        for (auto& [subject, ilOffset, kind, reason, isLocal] : findRefusals(*domain_->follow<vm::Module>(*module_)))
            refusals.push_back({std::move(subject), ilOffset, static_cast<ErrorKind>(kind), std::move(reason)});
        return refusals;
    });
}

Result<> Assembly::compileAhead() const {
    for (std::uint32_t row = 1, isLast = 0; isLast == 0; ++row) {
        // Each method gets the limits of one call.
        Result<> outcome = embed::enter(*domain_, [&](vm::Domain& domain) {
            vm::Module& module = *domain_->follow<vm::Module>(*module_);
            isLast = row >= module.metadata.rowCount(vm::Table::MethodDef);
            if (!module.metadata.rows(vm::Table::MethodDef).contains(row)) return;
            vm::Method* method = resolveMethod(module, {vm::Table::MethodDef, row}, {});
            if (embed::isGeneric(method) || method->isAbstract() || method->name == ".cctor") return;
            const std::uint64_t owed = domain.optimizedUntil;
            hotCodeFor(domain, method);
            domain.optimizedUntil = owed;
        });
        if (!outcome && outcome.error().kind > ErrorKind::Refused) return outcome;
    }
    return {};
}

Result<std::string> Assembly::disassemble(std::string_view name) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        std::string text;
        for (vm::Method* method : methodsNamed(*domain_->follow<vm::Module>(*module_), name)) {
            if (!text.empty()) text += '\n';
            if (embed::isGeneric(method))
                text += canonicalSignature(method) + "\n; generic: only its instantiations have code\n";
            else text += listingOf(domain, method);
        }
        return text;
    });
}

} // namespace codicil
