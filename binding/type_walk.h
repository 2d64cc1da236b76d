// The one walk over a TypeInfo tree. Validation, dependencies and every spelling of a type are visitors of it.
#pragma once

#include <codicil/type_info.h>

#include <string>

namespace codicil::binding {

/// A node, and the way to it.
struct Position {
    enum class Role : std::uint8_t { Root, Target, Element, Key, Value, Member };

    const TypeInfo& type;
    const Position* parent = nullptr;
    Role role = Role::Root;
    std::size_t index = 0; ///< Of a Member.

    /// Such as ".value.element.first"; empty for the root.
    [[nodiscard]] std::string path() const;
    /// Whether it is all of a parameter or a result, be that of a callback.
    [[nodiscard]] bool isWhole() const {
        return !parent || parent->type.kind == Kind::Callback || parent->type.kind == Kind::Result;
    }
};

/// `parts` is what the visitor gave for the node's children: a key before a value, a result before parameters.
using TypeVisitor = FunctionRef<std::string(const Position& at, std::span<const std::string> parts)>;

/// Visits children first, and returns what the visitor gives for the root.
std::string walkType(const TypeInfo& type, TypeVisitor visit);

} // namespace codicil::binding
