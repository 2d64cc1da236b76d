#include "vm/types/names.h"

#include "vm/types/resolve.h"

namespace codicil::vm {
namespace {

using namespace column;

// Each level of generic arguments can double a name, so a short signature could otherwise exhaust memory.
constexpr std::size_t kMaxNameLength = std::size_t{1} << 16;

template <class Write>
std::string join(TypeList types, const Write& write) {
    std::string text;
    for (const Type* type : types) {
        if (text.size() > kMaxNameLength) return text + "...";
        text += (text.empty() ? "" : ",") + std::string(write(type));
    }
    return text;
}

std::string suffixOf(const Type* type) {
    switch (type->kind) {
    case TypeKind::Pointer: return "*";
    case TypeKind::ByRef: return "&";
    case TypeKind::SzArray: return "[]";
    default: return type->rank == 1 ? "[*]" : '[' + std::string(type->rank - 1, ',') + ']';
    }
}

std::string_view keywordOf(const Type* type) {
    // clang-format off
    constexpr std::string_view kKeywords[] = {
        "", "void", "bool", "char", "sbyte", "byte", "short", "ushort", "int", "uint", "long", "ulong", "float",
        "double", "string", "", "", "", "", "", "", "", "", "", "nint", "nuint", "", "", "object"};
    // clang-format on
    const auto index = static_cast<std::size_t>(type->elementType);
    return type->kind != TypeKind::Enum && index < std::size(kKeywords) ? kKeywords[index] : "";
}

std::string canonicalNameOf(const Type* type) {
    if (!keywordOf(type).empty()) return std::string(keywordOf(type));
    if (type->element) return canonicalNameOf(type->element) + suffixOf(type);
    if (type->isParameter()) return fmt::format("{}{}", type->kind == TypeKind::TypeParameter ? "!" : "!!", type->rank);
    const std::string name = type->isDeclared() ? definitionNameOf(type) : "delegate*";
    return type->arguments.empty() ? name : fmt::format("{}<{}>", name, join(type->arguments, canonicalNameOf));
}

/// The last eight bytes of the SHA-1 of each key that signs the framework.
std::string_view publicKeyToken(const Module& module) {
    ByteReader key = module.metadata.blob(kAssemblyKey, 1);
    if (!module.isFramework || key.remaining() == 0) return "null";
    if (key.remaining() == 16) return "b77a5c561934e089";
    switch (key.seek(32).read<std::uint32_t>()) {
    case 0x6FC7568D: return "7cec85d7bea7798e";
    case 0x57FAD107: return "b03f5f7f11d50a3a";
    case 0xCBC4864B: return "cc7b13ffcd2ddd51";
    default: return "31bf3856ad364e35";
    }
}

} // namespace

std::string_view simpleNameOf(const Type* type) {
    if (type->isParameter()) return type->module->metadata.string(kGenericParamName, type->row);
    return type->isDeclared() ? type->module->metadata.string(kTypeName, type->row) : "";
}

std::string definitionNameOf(const Type* type) {
    if (!type->isDeclared()) return nameOf(type);
    const Image& image = *type->module->image;
    std::string name = image.typeName({Table::TypeDef, type->row}).full();
    for (std::uint32_t row = type->row; (row = image.enclosingType(row)) != 0;)
        name = fmt::format("{}+{}", image.typeName({Table::TypeDef, row}).full(), name);
    typesOf(type).charge(1 + name.size() / 64);
    return name;
}

std::string nameOf(const Type* type) {
    const auto write = [](const Type* argument) { return nameOf(argument); };
    if (type->element) return nameOf(type->element) + suffixOf(type);
    if (type->isParameter()) return std::string(simpleNameOf(type));
    if (type->kind == TypeKind::FunctionPointer)
        return fmt::format("{}({})", nameOf(type->arguments[0]), join(type->arguments.subspan(1), write));
    if (type->arguments.empty()) return definitionNameOf(type);
    return fmt::format("{}[{}]", definitionNameOf(type), join(type->arguments, write));
}

std::string shortNameOf(const Type* type) {
    return type->element ? shortNameOf(type->element) + suffixOf(type) : std::string(simpleNameOf(type));
}

std::string fullNameOf(const Type* type) {
    if (type->element) return fullNameOf(type->element) + suffixOf(type);
    if (type->definition == type) return definitionNameOf(type);
    return fmt::format("{}[{}]", definitionNameOf(type), join(type->arguments, [](const Type* argument) {
                           return fmt::format("[{}, {}]", fullNameOf(argument), displayNameOf(*argument->module));
                       }));
}

std::string displayNameOf(const Module& module) {
    const auto part = [&](Column column) { return module.metadata.number(column, 1); };
    return fmt::format("{}, Version={}.{}.{}.{}, Culture=neutral, PublicKeyToken={}", module.image->name(),
                       part(kAssemblyMajor), part(kAssemblyMinor), part(kAssemblyBuild), part(kAssemblyRevision),
                       publicKeyToken(module));
}

std::string canonicalNamesOf(TypeList types) { return join(types, canonicalNameOf); }

std::string canonicalSignature(const Type* owner, std::string_view name, const Signature& signature) {
    return fmt::format("{} {}::{}({})", canonicalNameOf(signature.result), definitionNameOf(owner), name,
                       canonicalNamesOf(signature.parameters));
}

std::string canonicalSignature(Method* method) {
    if (method->kind == MethodKind::Declared)
        method = typesOf(method->owner).method(method->owner->definition, method->row);
    return canonicalSignature(method->owner, method->name, signatureOf(method));
}

std::string nameOf(const Method* method) { return fmt::format("{}.{}", nameOf(method->owner), method->name); }

std::string traceNameOf(Method* method) {
    if (method->kind != MethodKind::Declared) return nameOf(method);
    Module& module = *method->owner->module;
    method = module.types.method(method->owner->definition, method->row);
    std::string text = fmt::format("{}.{}", definitionNameOf(method->owner), method->name);
    std::ranges::replace(text, '+', '.');
    if (!method->arguments.empty()) text += fmt::format("[{}]", join(method->arguments, simpleNameOf));

    const TypeList types = signatureOf(method).parameters;
    std::vector<std::string_view> names(types.size());
    for (const std::uint32_t row : module.metadata.list(kMethodParams, method->row))
        if (const std::size_t index = module.metadata.number(kParamSequence, row) - 1; index < names.size())
            names[index] = module.metadata.string(kParamName, row);
    text += '(';
    for (std::size_t i = 0; i < types.size(); ++i)
        text +=
            fmt::format("{}{}{}{}", i == 0 ? "" : ", ", shortNameOf(types[i]), names[i].empty() ? "" : " ", names[i]);
    return text + ')';
}

} // namespace codicil::vm
