#include "binding/type_names.h"

#include "binding/catalog.h"
#include "binding/type_walk.h"

#include <fmt/core.h>

namespace codicil::binding {
namespace {

using Parts = std::span<const std::string>;

class Speller {
public:
    Speller(const Catalog& catalog, bool isSource) : catalog_(catalog), isSource_(isSource) {}

    std::string operator()(const Position& at, Parts parts) const {
        const TypeInfo& type = at.type;
        switch (type.kind) {
        case Kind::Enum:
        case Kind::Named:
            if (const TypeDeclaration* declaration = catalog_.find(type)) return named(declaration->name);
            return type.kind == Kind::Enum ? std::string(keywordOf(type.code)) : cppNameOf(type);
        case Kind::CString:
        case Kind::String:
        case Kind::StringView: return "string";
        case Kind::Pointer:
        case Kind::Shared:
        case Kind::Unique: return isSource_ && catalog_.classBehind(type) ? parts[0] + '?' : parts[0];
        case Kind::Reference:
        case Kind::Result: return parts[0];
        case Kind::Span: return generic(type.isConst ? "System.ReadOnlySpan" : "System.Span", parts);
        case Kind::Callback: return delegate(type, parts);
        case Kind::Optional:
            if (isSource_) return parts[0] + '?';
            return isScriptStruct(type) ? generic("System.Nullable", parts) : parts[0];
        case Kind::View: return generic("System.Collections.Generic.IReadOnlyList", parts);
        case Kind::Vector: return generic("System.Collections.Generic.List", parts);
        case Kind::Set: return generic("System.Collections.Generic.HashSet", parts);
        case Kind::Map: return generic("System.Collections.Generic.Dictionary", parts);
        case Kind::Array: return parts[0] + "[]";
        case Kind::Pair: return isSource_ ? fmt::format("({} first, {} second)", parts[0], parts[1]) : tuple(parts);
        case Kind::Tuple: return tuple(parts);
        default: return std::string(keywordOf(type.code));
        }
    }

private:
    [[nodiscard]] std::string named(std::string_view name) const {
        return isSource_ ? "global::" + escapeKeywords(name) : std::string(name);
    }

    [[nodiscard]] std::string generic(std::string_view name, Parts arguments) const {
        if (arguments.empty()) return named(name);
        if (isSource_) return fmt::format("{}<{}>", named(name), join(arguments, ", "));
        return fmt::format("{}`{}<{}>", name, arguments.size(), join(arguments, ","));
    }

    [[nodiscard]] std::string delegate(const TypeInfo& type, Parts parts) const {
        std::vector<std::string> arguments(parts.begin() + 1, parts.end());
        if (type.tupleTypes[0]->kind == Kind::Void) return generic("System.Action", arguments);
        arguments.push_back(parts[0]);
        return generic("System.Func", arguments);
    }

    /// The eighth member of a ValueTuple is a tuple of all the rest.
    [[nodiscard]] std::string tuple(Parts parts) const {
        constexpr std::size_t kMostItems = 7;
        if (parts.size() <= kMostItems) return generic("System.ValueTuple", parts);
        std::vector<std::string> arguments(parts.begin(), parts.begin() + kMostItems);
        arguments.push_back(tuple(parts.subspan(kMostItems)));
        return generic("System.ValueTuple", arguments);
    }

    const Catalog& catalog_;
    bool isSource_;
};

} // namespace

std::string canonicalNameOf(const Catalog& catalog, const TypeInfo& type) {
    return walkType(type, Speller(catalog, false));
}

std::string csharpNameOf(const Catalog& catalog, const TypeInfo& type) {
    return walkType(type, Speller(catalog, true));
}

std::string cppNameOf(const TypeInfo& type) {
    if (type.isIndirect()) return cppNameOf(*type.elementType) + (type.kind == Kind::Pointer ? '*' : '&');
    if (!type.mention) return type.isContainer() ? "a container" : std::string(keywordOf(type.code));
    // GCC and Clang both end it with "T = the name]".
    const std::string_view text = type.mention();
    const std::size_t start = text.find("T = ") + 4;
    return std::string(text.substr(start, text.rfind(']') - start));
}

std::string_view keywordOf(TypeCode code) {
#define CODICIL_AS_KEYWORD(name, Native, tag, keyword) keyword,
    static constexpr std::string_view kKeywords[] = {CODICIL_SCALAR_TYPES(CODICIL_AS_KEYWORD) "void", "string",
                                                     "object"};
#undef CODICIL_AS_KEYWORD
    return kKeywords[static_cast<std::size_t>(code)];
}

std::uint32_t widthOf(TypeCode code) {
    std::uint32_t width = sizeof(void*);
    visitScalar(code, [&](auto scalar) { width = sizeof scalar; });
    return width;
}

std::string escapeKeywords(std::string_view name) {
    std::string text;
    for (const char c : name) {
        if ((text.empty() || text.back() == '.') && ((c >= 'a' && c <= 'z') || c == '_')) text += '@';
        text += c;
    }
    return text;
}

std::string join(Parts parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
    return text;
}

bool isScriptStruct(const TypeInfo& type) {
    if (type.kind == Kind::Optional) return type.elementType->isPlain() || isScriptStruct(*type.elementType);
    return type.kind == Kind::Named || type.kind == Kind::Span || type.kind >= Kind::Pair;
}

} // namespace codicil::binding
