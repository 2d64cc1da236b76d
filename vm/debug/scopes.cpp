#include "vm/debug/scopes.h"

#include "vm/debug/generated_code.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"
#include "vm/verify/il.h"

#include <charconv>
#include <unordered_set>

namespace codicil::vm {
namespace {

class Locals {
public:
    Locals(const Inspector& inspector, const MethodSymbols& symbols, std::uint32_t ilOffset)
        : inspector_(inspector), symbols_(symbols), ilOffset_(ilOffset) {}

    std::vector<Variable> list;

    /// The fields of a closure or a state machine take its place.
    void add(Variable variable, int depth = 0) {
        constexpr int kDeepestClosure = 16;
        const bool mayBeHolder = variable.name.empty() || variable.name == "this";
        const Content content = mayBeHolder ? inspector_.contentOf(variable) : Content{Content::Kind::Null};
        if (content.type && isGenerated(content.type) &&
            (simpleNameOf(content.type).starts_with("<>c") || isStateMachine(content.type))) {
            if (depth == kDeepestClosure || !opened_.insert(content.data).second) return;
            for (Field& field : layOut(content.type)->fields)
                if (!field.isStatic() && isInScope(field.name))
                    add({std::string(writtenNameOf(field.name)), typeOf(&field), content.data + field.offset},
                        depth + 1);
        } else if (!variable.name.empty()) {
            // A captured parameter is still there, but only its copy changes.
            const auto same = std::ranges::find(list, variable.name, &Variable::name);
            if (same != list.end()) *same = std::move(variable);
            else list.insert(variable.name == "this" ? list.begin() : list.end(), std::move(variable));
        }
    }

private:
    [[nodiscard]] bool isInScope(std::string_view field) const {
        if (!isHoistedLocal(field)) return true;
        const std::string_view digits = field.substr(field.rfind('_') + 1);
        std::size_t number = 0;
        std::from_chars(digits.data(), digits.data() + digits.size(), number);
        const bool isNamedOrClosure = !writtenNameOf(field).empty() || field.starts_with("<>8__");
        return isNamedOrClosure && number - 1 < symbols_.hoistedScopes.size() &&
               symbols_.hoistedScopes[number - 1].contains(ilOffset_);
    }

    const Inspector& inspector_;
    const MethodSymbols& symbols_;
    std::uint32_t ilOffset_;
    std::unordered_set<const std::byte*> opened_;
};

} // namespace

std::vector<Variable> localsOf(const Inspector& inspector, const DebugFrame& frame) {
    Method* method = frame.place.method;
    const std::uint32_t address = frame.memory.empty() ? 0 : ilAddressOf(method);
    if (address == 0) return {};
    Module& module = *method->owner->module;
    const auto ilOffset = static_cast<std::uint32_t>(frame.place.ilOffset);
    const MethodBody body = module.image->methodBody(address);
    // A filter runs in a frame of its own.
    for (const ExceptionClause& clause : body.clauses)
        if (ilOffset >= clause.filterBegin && ilOffset < clause.handlerBegin) return {};

    const Signature& signature = signatureOf(method);
    const TypeList types = readLocals(module, body.locals, contextOf(method));
    const std::vector<std::uint32_t> offsets = variableOffsets(signature, types);
    if (offsets.back() > frame.memory.size()) return {};
    const MethodSymbols& symbols = module.image->pdb()->method(method->row);
    Locals locals(inspector, symbols, ilOffset);
    const auto add = [&](std::string_view name, Type* type, std::size_t index) {
        locals.add({std::string(writtenNameOf(name)), type, frame.memory.data() + offsets[index]});
    };

    const std::size_t firstParameter = signature.hasThis ? 1 : 0, parameterCount = signature.parameters.size();
    if (signature.hasThis)
        add("this", method->owner->isValueType() ? module.types.byRefTo(method->owner) : method->owner, 0);
    std::vector<std::string_view> names(parameterCount);
    for (const std::uint32_t row : module.metadata.list(column::kMethodParams, method->row))
        if (const std::size_t index = module.metadata.number(column::kParamSequence, row) - 1; index < parameterCount)
            names[index] = module.metadata.string(column::kParamName, row);
    for (std::size_t i = 0; i < parameterCount; ++i) add(names[i], signature.parameters[i], firstParameter + i);
    for (const LocalName& local : symbols.locals)
        if (local.index < types.size() && local.scope.contains(ilOffset))
            add(local.name, types[local.index], firstParameter + parameterCount + local.index);
    return std::move(locals.list);
}

std::vector<Type*> enclosingClassesOf(Method* method) {
    Module& module = *method->owner->module;
    const TypeList arguments = method->owner->arguments;
    std::vector<Type*> classes;
    for (std::uint32_t row = method->owner->row; row != 0; row = module.image->enclosingType(row)) {
        // A nested class repeats the generic parameters of those around it.
        Type* type = module.types.definition(module, row);
        if (isGenerated(type) || type->arguments.size() > arguments.size()) continue;
        classes.push_back(
            type->arguments.empty() ? type : module.types.instantiate(type, arguments.first(type->arguments.size())));
    }
    return classes;
}

} // namespace codicil::vm
