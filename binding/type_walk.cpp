#include "binding/type_walk.h"

#include <fmt/core.h>

#include <vector>

namespace codicil::binding {
namespace {

using Role = Position::Role;

std::string walkFrom(const Position& at, TypeVisitor visit) {
    std::vector<std::string> parts;
    const auto descend = [&](const TypeInfo* child, Role role) {
        if (child) parts.push_back(walkFrom({*child, &at, role, parts.size()}, visit));
    };
    descend(at.type.elementType, at.type.isContainer() || at.type.kind == Kind::Span ? Role::Element : Role::Target);
    descend(at.type.keyType, Role::Key);
    descend(at.type.valueType, Role::Value);
    for (const TypeInfo* member : at.type.tupleTypes) descend(member, Role::Member);
    return visit(at, parts);
}

} // namespace

std::string Position::path() const {
    if (!parent) return {};
    std::string text = parent->path();
    if (role == Role::Target) return text;
    if (role != Role::Member) return text + (role == Role::Key ? ".key" : role == Role::Value ? ".value" : ".element");
    if (parent->type.kind == Kind::Pair) return text + (index == 0 ? ".first" : ".second");
    if (parent->type.kind == Kind::Tuple) return fmt::format("{}.item{}", text, index + 1);
    return index == 0 ? text + ".result" : fmt::format("{}.parameter{}", text, index);
}

std::string walkType(const TypeInfo& type, TypeVisitor visit) { return walkFrom({type}, visit); }

} // namespace codicil::binding
