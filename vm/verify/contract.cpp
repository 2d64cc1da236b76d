#include "vm/verify/contract.h"

#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::uint32_t kParamIn = 0x1, kParamOut = 0x2, kMethodSpecialName = 0x800;
constexpr TypeName kUnscoped{"System.Diagnostics.CodeAnalysis", "UnscopedRefAttribute"};

bool hasAttribute(const Module& module, Token token, std::string_view name) {
    return module.image->findAttribute(token, {kCompilerServices, name}).has_value();
}

bool isByRef(const Type* type) { return type->kind == TypeKind::ByRef; }

bool hasUnscopedThis(Method* method) {
    const Module& module = *method->owner->module;
    if (module.image->findAttribute({Table::MethodDef, method->row}, kUnscoped)) return true;
    if ((method->flags & kMethodSpecialName) == 0 || !canLeak(signatureOf(method))) return false;
    module.types.charge(module.metadata.rowCount(Table::MethodSemantics) / 16);
    for (const std::uint32_t row : module.metadata.rows(Table::MethodSemantics))
        if (module.metadata.number(kSemanticsMethod, row) == method->row)
            return module.image->findAttribute(module.metadata.token(kSemanticsAssociation, row), kUnscoped)
                .has_value();
    return false;
}

Passing readPassing(const Module& module, std::uint32_t row, const Type* type, bool hasCurrentRules) {
    const Token token(Table::Param, row);
    const bool isOut =
        isByRef(type) && (module.metadata.number(kParamFlags, row) & (kParamIn | kParamOut)) == kParamOut;
    const bool isUnscoped = module.image->findAttribute(token, kUnscoped).has_value();
    const bool isScoped = hasAttribute(module, token, "ScopedRefAttribute") ||
                          (!isUnscoped && hasAttribute(module, token, "ParamCollectionAttribute"));
    if (!isByRef(type)) return {.content = isScoped ? Scope::Local : Scope::Anywhere};
    const Scope usual = isOut && hasCurrentRules ? Scope::Local : Scope::Return;
    return {isScoped     ? Scope::Local
            : isUnscoped ? (isOut ? Scope::Return : Scope::Anywhere)
                         : usual,
            isOut ? Scope::Return : Scope::Anywhere,
            !isOut &&
                (hasReadOnlyAttribute(module, token) || hasAttribute(module, token, "RequiresLocationAttribute"))};
}

} // namespace

bool hasReadOnlyAttribute(const Module& module, Token token) {
    return hasAttribute(module, token, "IsReadOnlyAttribute");
}

bool isRefLike(Type* type) {
    if (type->isParameter()) return (type->flags & flag::kAllowsRefStruct) != 0;
    return type->kind == TypeKind::Struct && layOut(type)->isByRefLike;
}

bool canLeak(const Signature& signature) {
    return isByRef(signature.result) || isRefLike(signature.result) ||
           std::ranges::any_of(signature.parameters,
                               [](Type* type) { return isByRef(type) && isRefLike(type->element); });
}

Contract readContract(Method* method) {
    const Signature& signature = signatureOf(method);
    Contract contract{{}, std::vector<Passing>(signature.parameters.size(), {Scope::Return})};
    if (method->kind != MethodKind::Declared) return contract;
    if (inlineArrayHelperOf(method) != InlineArrayHelper::None) {
        contract.returnsReadOnly = contract.parameters[0].isReadOnly =
            method->name.find("ReadOnly") != method->name.npos;
        return contract;
    }

    const Module& module = *method->owner->module;
    const bool hasCurrentRules =
        module.isFramework || hasAttribute(module, {Table::Module, 1}, "RefSafetyRulesAttribute");
    for (const std::uint32_t row : module.metadata.list(kMethodParams, method->row)) {
        const std::size_t sequence = module.metadata.number(kParamSequence, row);
        if (sequence == 0) contract.returnsReadOnly = hasReadOnlyAttribute(module, {Table::Param, row});
        if (sequence - 1 >= signature.parameters.size()) continue;
        if (Type* type = signature.parameters[sequence - 1];
            isByRef(type) || type->kind == TypeKind::Struct || type->isParameter())
            contract.parameters[sequence - 1] = readPassing(module, row, type, hasCurrentRules);
    }
    for (Passing& passing : contract.parameters) {
        // Before C# 11, no ref struct could capture a byref.
        if (!hasCurrentRules && !isByRef(signature.result)) passing.reference = Scope::Local;
        // No body backs the promise that a script makes for a host function.
        if ((method->implFlags & flag::kImplInternalCall) != 0 && !module.isTrusted) passing = {Scope::Return};
    }

    if (method->isStatic()) return contract;
    if (method->name == ".ctor") contract.self.content = Scope::Return;
    else if (method->owner->kind != TypeKind::Class && hasUnscopedThis(method)) contract.self.reference = Scope::Return;
    // Compilers take the methods of Nullable to be read-only, though they are not marked.
    contract.self.isReadOnly =
        method->owner->isValueType() && method->name != ".ctor" &&
        (method->owner->isNullable || hasReadOnlyAttribute(module, {Table::MethodDef, method->row}) ||
         hasReadOnlyAttribute(module, {Table::TypeDef, method->owner->row}));
    // An `init` accessor writes to even a read-only struct.
    if (ByteReader blob = module.metadata.blob(kMethodSignature, method->row);
        contract.self.isReadOnly && method->name.starts_with("set_") &&
        ElementType{blob.seek(2).peek()} == ElementType::RequiredModifier)
        contract.self.isReadOnly = false;
    return contract;
}

bool keeps(Type* type, Passing actual, Passing promised, bool mayLeak) {
    if (isByRef(type) && promised.isReadOnly && !actual.isReadOnly) return false;
    if (!mayLeak) return true;
    if (isByRef(type) && actual.reference < promised.reference) return false;
    if (!isRefLike(isByRef(type) ? type->element : type)) return true;
    return isByRef(type) ? actual.content == promised.content : actual.content >= promised.content;
}

bool keeps(const Signature& signature, const Contract& actual, const Contract& promised, std::size_t skipped) {
    if (isByRef(signature.result) && actual.returnsReadOnly && !promised.returnsReadOnly) return false;
    const bool mayLeak = canLeak(signature);
    for (std::size_t i = 0; i < signature.parameters.size(); ++i)
        if (!keeps(signature.parameters[i], actual.parameters[i + skipped], promised.parameters[i], mayLeak))
            return false;
    return true;
}

InlineArrayHelper inlineArrayHelperOf(Method* method) {
    constexpr std::string_view kPrefix = "InlineArray";
    if (!method->name.starts_with(kPrefix) || method->kind != MethodKind::Declared ||
        method->owner->module->isTrusted || !method->isStatic() || method->arguments.size() != 2 ||
        !simpleNameOf(method->owner).starts_with("<PrivateImplementationDetails>"))
        return InlineArrayHelper::None;
    TypeSystem& types = typesOf(method->owner);
    const Signature& signature = signatureOf(method->definition);
    const TypeList generics = method->definition->arguments;
    const std::array<Type*, 2> parameters{types.byRefTo(generics[0]), types.primitive(ElementType::I4)};
    const auto is = [&](std::string_view name, std::size_t parameterCount, Type* result) {
        return method->name.substr(kPrefix.size()) == name && signature.result == result &&
               std::ranges::equal(signature.parameters, std::span(parameters).first(parameterCount));
    };
    const auto span = [&](std::string_view name) { return types.instantiate(types.core(name), generics.last(1)); };
    Type* element = types.byRefTo(generics[1]);
    if (is("FirstElementRef", 1, element) || is("FirstElementRefReadOnly", 1, element))
        return InlineArrayHelper::FirstElement;
    if (is("ElementRef", 2, element) || is("ElementRefReadOnly", 2, element)) return InlineArrayHelper::Element;
    return is("AsSpan", 2, span("System.Span`1")) || is("AsReadOnlySpan", 2, span("System.ReadOnlySpan`1"))
               ? InlineArrayHelper::Span
               : InlineArrayHelper::None;
}

} // namespace codicil::vm
