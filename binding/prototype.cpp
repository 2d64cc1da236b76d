#include "binding/prototype.h"

#include "binding/catalog.h"
#include "binding/type_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace codicil::binding {
namespace {

std::string_view trim(std::string_view text) {
    constexpr std::string_view kBlanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

const TypeInfo* parseType(Catalog& catalog, std::string_view text, std::string& problem) {
    const std::string_view name = trim(text);
    if (name == "void") return &kType<void>;
    if (name == "string") return &kType<const char*>;
    if (name == "object") return &kType<Object*>;
    for (auto code = TypeCode::Boolean; isScalar(code); code = static_cast<TypeCode>(static_cast<int>(code) + 1))
        if (name == keywordOf(code)) return catalog.keep({.kind = Kind::Scalar, .code = code, .size = widthOf(code)});
    if (const TypeDeclaration* declaration = catalog.find(name); declaration && declaration->facts.type)
        return declaration->facts.type;
    problem =
        name.empty() ? "a type is missing" : fmt::format("'{}' is neither a C# keyword nor a declared type", name);
    return nullptr;
}

const TypeInfo* parseParameter(Catalog& catalog, std::string_view text, std::string& problem) {
    const bool isByRef = text.starts_with("ref ") || text.starts_with("out ");
    const TypeInfo* type = parseType(catalog, text.substr(isByRef ? 4 : 0), problem);
    if (type && type->kind == Kind::Void) problem = "a parameter cannot be void";
    if (!problem.empty()) return nullptr;
    return isByRef ? catalog.keep({.kind = Kind::Pointer, .size = sizeof(void*), .elementType = type}) : type;
}

} // namespace

ObjectType Parameter::tag() const { return isByRef || isStruct ? ObjectType::ByRef : objectTypeOf(type->code); }

Parameter parameterOf(const Catalog& catalog, const TypeInfo& declared, bool isResult) {
    Parameter parameter{&declared, declared.kind == Kind::Result ? declared.elementType : &declared};
    const TypeInfo*& type = parameter.type;
    if (type->isIndirect() && !catalog.classBehind(*type)) {
        parameter.isByRef = !isResult && !type->isConst;
        type = type->elementType;
    }
    parameter.isStruct = isScriptStruct(*type);
    parameter.declaration = type->kind == Kind::Named ? catalog.find(*type) : catalog.classBehind(*type);

    const bool isAsDeclared = type == &declared;
    const bool isInPlace = !isResult && (type->kind == Kind::Named || (parameter.isByRef && type->isPlain()));
    if (isInPlace || (isAsDeclared && type->kind <= Kind::Object)) parameter.passing = Passing::Raw;
    else if (isResult) parameter.passing = Passing::Copy;
    else if (isAsDeclared && type->isIndirect()) parameter.passing = Passing::Handle;
    else if (type->kind == Kind::StringView || type->kind == Kind::CString) parameter.passing = Passing::Text;
    else parameter.passing = Passing::Copy;
    return parameter;
}

Prototype prototypeOf(const Catalog& catalog, std::span<const TypeInfo* const> types, bool hasInstance) {
    Prototype prototype{parameterOf(catalog, *types[0], true), {}, hasInstance};
    prototype.result.name = "result";
    for (const TypeInfo* type : types.subspan(1)) {
        const std::size_t index = prototype.parameters.size();
        prototype.parameters.push_back(parameterOf(catalog, *type, false));
        prototype.parameters.back().name =
            hasInstance && index == 0 ? "this" : fmt::format("arg{}", index - hasInstance);
    }
    return prototype;
}

std::string canonicalParameters(const Catalog& catalog, const Prototype& prototype) {
    std::vector<std::string> names;
    for (const Parameter& parameter : prototype.explicitParameters())
        names.push_back(canonicalNameOf(catalog, *parameter.type) + (parameter.isByRef ? "&" : ""));
    return fmt::format("({})", join(names, ","));
}

std::string canonicalSignature(const Catalog& catalog, std::string_view type, std::string_view method,
                               const Prototype& prototype) {
    return fmt::format("{} {}::{}{}", canonicalNameOf(catalog, *prototype.result.type), type, method,
                       canonicalParameters(catalog, prototype));
}

std::vector<const TypeInfo*> parseShape(Catalog& catalog, std::string_view text, std::vector<std::size_t>& outs,
                                        std::string& problem) {
    text = trim(text);
    const std::size_t open = text.find('(');
    if (open == std::string_view::npos || !text.ends_with(')')) {
        problem = "it should look like 'int(int, int)'";
        return {};
    }
    std::vector types{parseType(catalog, text.substr(0, open), problem)};
    const std::string_view list = trim(text.substr(open + 1, text.size() - open - 2));
    for (std::size_t start = 0; problem.empty() && !list.empty() && start <= list.size();) {
        const std::size_t end = std::min(list.find(',', start), list.size());
        const std::string_view parameter = trim(list.substr(start, end - start));
        if (parameter.starts_with("out ")) outs.push_back(types.size() - 1);
        types.push_back(parseParameter(catalog, parameter, problem));
        start = end + 1;
    }
    if (!problem.empty()) types.clear();
    return types;
}

} // namespace codicil::binding
