#include "binding/lua/lua_api.h"
#include "binding/lua/view.h"
#include "binding/transfer.h"
#include "binding/type_names.h"
#include "binding/type_walk.h"
#include "binding/validation.h"

#include <fmt/core.h>

namespace codicil::lua {
namespace {

using binding::Kind;
using binding::Position;
using binding::TypeInfo;
using Parts = std::span<const std::string>;

int absolute(lua_State* lua, int index) {
    return index < 0 && index > LUA_REGISTRYINDEX ? lua_gettop(lua) + 1 + index : index;
}

/// Luau cannot give each position a type of its own.
std::string tupleType(Parts parts) {
    std::vector<std::string> distinct;
    for (const std::string& part : parts)
        if (std::find(distinct.begin(), distinct.end(), part) == distinct.end()) distinct.push_back(part);
    if (distinct.size() <= 1) return distinct.empty() ? "{}" : fmt::format("{{ {} }}", distinct[0]);
    return fmt::format("{{ ({}) }}", binding::join(distinct, " | "));
}

std::string luauTypeAt(const binding::Catalog& catalog, const Position& at, Parts parts) {
    switch (at.type.kind) {
    case Kind::Scalar:
    case Kind::Enum: return at.type.code == TypeCode::Boolean ? "boolean" : "number";
    case Kind::String: return "string";
    case Kind::Named: {
        const std::string& name = catalog.find(at.type)->name;
        return name.substr(name.rfind('.') + 1);
    }
    case Kind::Pointer: return at.type.hasRows ? parts[0] : parts[0] + '?';
    case Kind::Pair: {
        const std::string fields = fmt::format("first: {}, second: {}", parts[0], parts[1]);
        return at.role == Position::Role::Key ? fields : fmt::format("{{ {} }}", fields);
    }
    case Kind::Map:
        if (at.type.keyType->kind == Kind::Pair) return fmt::format("{{ {{ {}, value: {} }} }}", parts[0], parts[1]);
        return fmt::format("{{ [{}]: {} }}", parts[0], parts[1]);
    default: return tupleType(parts);
    }
}

View viewOf(const Conversion& conversion) {
    const AdapterState& state = *conversion.state;
    return {.options = &state.options,
            .type = conversion.type,
            .element = state.registry.catalog().classBehind(*conversion.type->elementType)};
}

} // namespace

Result<Adapter> Adapter::create(const Describe& describe, Options options) {
    auto state = std::make_shared<AdapterState>();
    state->options = std::move(options);
    if (const Result<> declared = state->registry.add(describe); !declared) return declared.error();
    return Adapter(std::move(state));
}

Result<Conversion> Adapter::bind(const TypeInfo& type, std::string_view name, std::optional<Access> grid) const {
    const binding::Catalog& catalog = state_->registry.catalog();
    binding::Problems problems;
    if (!type.isContainer()) problems.push_back(fmt::format("{}: {} is no container", name, cppNameOf(type)));
    else validate(catalog, type, {.name = name, .allowsRows = grid.has_value()}, problems);
    walkType(type, [&](const Position& at, Parts) {
        if (catalog.classBehind(at.type) && !(state_->options.pushObject && state_->options.toObject))
            problems.push_back(
                fmt::format("{}{}: an object needs Options::pushObject and Options::toObject", name, at.path()));
        return std::string();
    });
    if (!problems.empty()) return Error{ErrorKind::Misuse, binding::join(problems, "\n")};
    return Conversion{state_, &type, std::string(name), grid.value_or(Access::Writable)};
}

std::optional<Error> Conversion::read(lua_State* lua, int index, void* native, bool isFresh) const {
    if (!isFresh && access == Access::ReadOnly) return Error{ErrorKind::Misuse, name + ": it is read-only"};
    LuaValues values(*state, lua);
    binding::Transfer transfer(values);
    const int top = lua_gettop(lua);
    const binding::Place from = {.index = absolute(lua, index)};
    // Only an assignment frees the rows of a grid that turns out bad.
    const bool isValid =
        isFresh && !type->hasRows ? transfer.check(*type, from, native) : transfer.assign(*type, from, native);
    lua_settop(lua, top);
    return isValid ? std::nullopt : std::optional(transfer.error(name));
}

Result<> Conversion::push(lua_State* lua, const void* native) const {
    LuaValues values(*state, lua);
    binding::Transfer transfer(values);
    const int top = lua_gettop(lua);
    if (!values.reserveStack() || !transfer.push(*type, native, values.pushNil())) {
        lua_settop(lua, top);
        return transfer.error(name);
    }
    if (type->kind == Kind::View) {
        View view = viewOf(*this);
        view.snapshotSize = type->operations->size(native);
        view.wrapTop(lua);
    }
    return {};
}

Result<> Conversion::pushView(lua_State* lua, const void* vector, const TypeInfo& ownerType, int ownerIndex) const {
    View view = viewOf(*this);
    view.owner = state->registry.catalog().find(ownerType);
    view.vector = vector;
    if (!view.owner || !view.owner->isClass())
        return Error{ErrorKind::Misuse, fmt::format("{}: {} is not declared as a class", name, cppNameOf(ownerType))};
    if (LuaValues values(*state, lua); !values.reserveStack()) return Error{ErrorKind::Misuse, values.problem.message};
    lua_pushvalue(lua, ownerIndex);
    view.wrapTop(lua);
    return {};
}

std::string Conversion::luauType() const {
    return walkType(*type,
                    [&](const Position& at, Parts parts) { return luauTypeAt(state->registry.catalog(), at, parts); });
}

} // namespace codicil::lua
