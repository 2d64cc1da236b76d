#include "vm/verify/verify.h"

#include "vm/types/casts.h"
#include "vm/types/dispatch.h"
#include "vm/verify/method_verifier.h"

namespace codicil::vm {
namespace {

/// What running the type's code would check on the way.
void checkType(Type* type) {
    complete(type);
    if (Type* base = parentOf(type)) Sandbox::checkInstantiation(base);
    for (Type* interface : declaredInterfacesOf(type)) {
        Sandbox::checkInstantiation(interface);
        for (const std::uint32_t row : type->isInterface() ? RowRange{} : methodRows(interface))
            findImplementation(type, typesOf(type).method(interface, row));
    }
}

} // namespace

const IlBody* verifiedBodyOf(Method* definition, std::uint32_t address) {
    Module& module = *definition->owner->module;
    IlBody* body = scanBody(module, address);
    body->zeroesLocals = true;
    std::vector<IlBody::Gap> gaps;
    for (const Refusal& refusal : MethodVerifier(definition, *body).run()) {
        const std::uint32_t offset = refusal.ilOffset.value_or(0);
        const std::string message =
            refusal.kind == FailureKind::Missing
                ? refusal.reason
                : fmt::format("{} is refused at IL_{:04x}: {}", nameOf(definition), offset, refusal.reason);
        if (!refusal.isLocal) fail(refusal.kind, "{}", message);
        gaps.push_back({offset, refusal.kind, module.types.arena().copy(message)});
    }
    body->gaps = module.types.arena().copy(gaps);
    return body;
}

std::vector<Refusal> findRefusals(Module& module) {
    std::vector<Refusal> refusals;
    std::size_t keptBytes = 0;
    const auto add = [&](Refusal refusal) {
        const std::size_t bytes = sizeof(refusal) + refusal.subject.size() + refusal.reason.size();
        module.types.charge(bytes);
        if ((keptBytes += bytes) > kMaxVerifierBytes)
            fail(FailureKind::OutOfMemory, "out of memory: {} has too many refusals to list", module.metadata.file());
        refusals.push_back(std::move(refusal));
    };
    const auto attempt = [&](const auto& subject, const auto& check) {
        try {
            check();
            return true;
        } catch (const Failure& failure) {
            if (!failure.isPermanent()) throw;
            add({subject(), std::nullopt, failure.kind, failure.message});
            return false;
        }
    };
    for (const std::uint32_t typeRow : module.isTrusted ? RowRange{} : module.metadata.rows(Table::TypeDef)) {
        Type* type = module.types.definition(module, typeRow);
        const auto typeName = [&] { return definitionNameOf(type); };
        if (!attempt(typeName, [&] { layOut(type); })) continue;
        attempt(typeName, [&] { checkType(type); });
        for (const std::uint32_t row : methodRows(type)) {
            Method* method = module.types.method(type, row);
            const auto methodName = [&] { return method->signature ? canonicalSignature(method) : nameOf(method); };
            attempt(methodName, [&] {
                signatureOf(method);
                if (inlineArrayHelperOf(method) != InlineArrayHelper::None) return;
                const std::uint32_t address = ilAddressOf(method);
                if (address == 0) return Sandbox::checkBodiless(method);
                for (Refusal& refusal : MethodVerifier(method, *scanBody(module, address)).run()) {
                    refusal.subject = methodName();
                    add(std::move(refusal));
                }
            });
        }
    }
    return refusals;
}

} // namespace codicil::vm
