#pragma once

#include <codicil/type_info.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace codicil::binding {

/// A signature without the name.
struct Shape {
    TypeInfo result;
    std::vector<TypeInfo> parameters;

    /// Whether every parameter is a scalar, and the result a scalar or void.
    [[nodiscard]] bool isScalar() const;
};

/// Reads text such as "int(int, int)", whose types are C# keywords. If it is malformed, returns
/// nothing and says why in `problem`.
std::optional<Shape> parseShape(std::string_view text, std::string& problem);

} // namespace codicil::binding
