#include "binding/shape.h"

#include <fmt/core.h>

#include <algorithm>

namespace codicil::binding {
namespace {

std::string_view trim(std::string_view text) {
    constexpr std::string_view kBlanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::optional<TypeInfo> parseType(std::string_view text, std::string& problem) {
    const std::string_view keyword = trim(text);
    for (int code = 0; code <= static_cast<int>(TypeCode::Object); ++code) {
        const TypeInfo type = builtinType(static_cast<TypeCode>(code));
        if (type.name == keyword) {
            return type;
        }
    }
    problem = keyword.empty() ? "a type is missing" : fmt::format("'{}' is not a C# type keyword", keyword);
    return std::nullopt;
}

} // namespace

bool Shape::isScalar() const {
    const auto scalar = [](const TypeInfo& type) { return codicil::isScalar(type.code()); };
    return (result.code() == TypeCode::Void || scalar(result)) &&
           std::all_of(parameters.begin(), parameters.end(), scalar);
}

std::optional<Shape> parseShape(std::string_view text, std::string& problem) {
    text = trim(text);
    const std::size_t open = text.find('(');
    if (open == std::string_view::npos || !text.ends_with(')')) {
        problem = "it should look like 'int(int, int)'";
        return std::nullopt;
    }
    const auto result = parseType(text.substr(0, open), problem);
    if (!result) {
        return std::nullopt;
    }
    Shape shape{*result, {}};
    const std::string_view list = trim(text.substr(open + 1, text.size() - open - 2));
    for (std::size_t start = 0; !list.empty() && start <= list.size();) {
        const std::size_t end = std::min(list.find(',', start), list.size());
        const auto parameter = parseType(list.substr(start, end - start), problem);
        if (!parameter) {
            return std::nullopt;
        }
        if (parameter->code() == TypeCode::Void) {
            problem = "a parameter cannot be void";
            return std::nullopt;
        }
        shape.parameters.push_back(*parameter);
        start = end + 1;
    }
    return shape;
}

std::string canonicalSignature(std::string_view qualifiedName, const TypeInfo& result,
                               std::span<const TypeInfo> parameters) {
    std::string list;
    for (const TypeInfo& parameter : parameters) {
        list.append(list.empty() ? "" : ",").append(parameter.name);
    }
    return fmt::format("{} {}({})", result.name, qualifiedName, list);
}

} // namespace codicil::binding
