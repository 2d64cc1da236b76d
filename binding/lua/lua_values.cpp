#include "binding/lua/lua_values.h"

#include "binding/lua/lua_api.h"
#include "binding/lua/view.h"
#include "binding/type_names.h"

#include <fmt/core.h>

#include <cmath>

namespace codicil::lua {
namespace {

using binding::Kind;
using binding::Place;

constexpr const char* kPairFields[] = {"first", "second"};
constexpr int kMostItems = std::numeric_limits<int>::max();

bool isDictionary(const binding::TypeInfo& type) { return type.kind == Kind::Map && type.keyType->kind != Kind::Pair; }

/// std::in_range takes no character type.
template <class T>
using Arithmetic = std::conditional_t<std::is_same_v<T, char16_t>, std::uint16_t, T>;

} // namespace

bool LuaValues::reserveStack() {
    constexpr int kSlotsPerLevel = 8;
    return lua_checkstack(lua_, kSlotsPerLevel) != 0 || fail("Lua's stack is full");
}

Place LuaValues::pushNil() {
    lua_pushnil(lua_);
    return {.index = lua_gettop(lua_)};
}

bool LuaValues::replace(Place to) {
    lua_replace(lua_, to.index);
    return true;
}

bool LuaValues::expect(int luaType, Place at) {
    const int actual = lua_type(lua_, at.index);
    return actual == luaType ||
           fail(fmt::format("expected a {}, got {}", lua_typename(lua_, luaType), lua_typename(lua_, actual)));
}

/// Searches, because making the name a Lua string could raise an error that skips our destructors.
Place LuaValues::pushField(Place table, std::string_view name) {
    for (const Place key = pushNil(); lua_next(lua_, table.index) != 0; lua_pop(lua_, 1)) {
        std::size_t size = 0;
        const char* text = lua_type(lua_, key.index) == LUA_TSTRING ? lua_tolstring(lua_, key.index, &size) : "";
        if (std::string_view(text, size) == name) return replace(key), key;
    }
    return pushNil();
}

template <class T>
bool LuaValues::readNumber(Place from, T& number) {
    if (!expect(LUA_TNUMBER, from)) return false;
    const auto outOfRange = [&](auto value) {
        return fail(fmt::format("{} is out of range for {}", value, binding::keywordOf(typeCodeOf<T>())));
    };
    using Limits = std::numeric_limits<Arithmetic<T>>;
    const double real = lua_tonumber(lua_, from.index);
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isfinite(real) && std::abs(real) > Limits::max()) return outOfRange(real);
    } else {
#if CODICIL_LUA_HAS_INTEGERS
        if (lua_isinteger(lua_, from.index)) {
            const lua_Integer integer = lua_tointeger(lua_, from.index);
            number = static_cast<T>(integer);
            return std::in_range<Arithmetic<T>>(integer) || outOfRange(integer);
        }
#endif
        if (real != std::trunc(real)) return fail(fmt::format("expected an integer, got {}", real));
        if (real < static_cast<double>(Limits::min()) || real >= std::ldexp(1.0, Limits::digits))
            return outOfRange(real);
    }
    number = static_cast<T>(real);
    return true;
}

template <class T>
bool LuaValues::pushNumber(T number) {
    if constexpr (std::is_integral_v<T>) {
        constexpr std::int64_t kLargest = CODICIL_LUA_HAS_INTEGERS ? INT64_MAX : std::int64_t{1} << 53;
        const Arithmetic<T> integer = number;
        if (std::cmp_greater(integer, kLargest) || (!CODICIL_LUA_HAS_INTEGERS && std::cmp_less(integer, -kLargest)))
            return fail(fmt::format("{} is out of range for a Lua number", integer));
        if (CODICIL_LUA_HAS_INTEGERS) return lua_pushinteger(lua_, static_cast<lua_Integer>(integer)), true;
    }
    lua_pushnumber(lua_, static_cast<double>(number));
    return true;
}

bool LuaValues::forEachField(const TypeInfo& type, FieldVisitor visit) {
    const binding::TypeDeclaration& declaration = *catalog.find(type);
    const auto visitNamed = [&](const char* name, const TypeInfo& field, std::size_t offset) {
        return visit(name, field, offset) || fail(fmt::format("in {}, {}", name, problem.message));
    };
    for (const binding::Member& member : declaration.members)
        if (member.kind == binding::MemberKind::Field && !visitNamed(member.name.c_str(), *member.type, member.offset))
            return false;
    if (declaration.category != binding::Category::Alias) return true;

    // X, Y, Z and W; or for a matrix, M11 and so on.
    const std::size_t count = declaration.leaves.size(), columns = count == 16 ? 4 : 2;
    for (std::size_t i = 0; i < count; ++i) {
        const char part[] = {"XYZW"[i % 4], 0},
                   cell[] = {'M', static_cast<char>('1' + i / columns), static_cast<char>('1' + i % columns), 0};
        const binding::Leaf& leaf = declaration.leaves[i];
        if (!visitNamed(count <= 4 ? part : cell, {.kind = Kind::Scalar, .code = leaf.code}, leaf.offset)) return false;
    }
    return true;
}

bool LuaValues::readLeaf(const TypeInfo& type, Place from, void* native) {
    if (type.kind == Kind::Named)
        return expect(LUA_TTABLE, from) && reserveStack() &&
               forEachField(type, [&](const char* name, const TypeInfo& field, std::size_t offset) {
                   return readLeaf(field, pushField(from, name), static_cast<std::byte*>(native) + offset) &&
                          (lua_pop(lua_, 1), true);
               });
    bool isValid = false;
    visitScalar(type.code, [&]<class T>(T value) {
        if constexpr (std::is_same_v<T, bool>)
            isValid = expect(LUA_TBOOLEAN, from), value = lua_toboolean(lua_, from.index) != 0;
        else isValid = readNumber(from, value);
        std::memcpy(native, &value, sizeof value);
    });
    return isValid;
}

bool LuaValues::writeLeaf(const TypeInfo& type, const void* native, Place to) {
    if (type.kind == Kind::Named) {
        if (!reserveStack()) return false;
        lua_createtable(lua_, 0, 0);
        return replace(to) && forEachField(type, [&](const char* name, const TypeInfo& field, std::size_t offset) {
                   return writeLeaf(field, static_cast<const std::byte*>(native) + offset, pushNil()) &&
                          (lua_setfield(lua_, to.index, name), true);
               });
    }
    bool isPushed = true;
    visitScalar(type.code, [&]<class T>(T value) {
        std::memcpy(&value, native, sizeof value);
        if constexpr (std::is_same_v<T, bool>) lua_pushboolean(lua_, value);
        else isPushed = pushNumber(value);
    });
    return isPushed && replace(to);
}

bool LuaValues::readText(Place from, binding::Utf8Buffer& text) {
    if (!expect(LUA_TSTRING, from)) return false;
    std::size_t size = 0;
    const char* bytes = lua_tolstring(lua_, from.index, &size);
    text.text = {bytes, size};
    return true;
}

bool LuaValues::writeText(std::string_view utf8, Place to) {
    lua_pushlstring(lua_, utf8.data(), utf8.size());
    return replace(to);
}

bool LuaValues::readObject(const binding::TypeDeclaration& type, Place from, void*& object, std::shared_ptr<void>*) {
    object = nullptr;
    if (lua_isnil(lua_, from.index)) return true;
    object = options_.toObject(lua_, type.name, from.index);
    return object ||
           fail(fmt::format("expected a live {}, got {}", type.name, lua_typename(lua_, lua_type(lua_, from.index))));
}

bool LuaValues::writeObject(const binding::TypeDeclaration& type, void* object, const std::shared_ptr<void>&,
                            Place to) {
    if (object) options_.pushObject(lua_, type.name, object);
    else pushNil();
    return replace(to);
}

bool LuaValues::writeNull(const TypeInfo&, Place to) { return pushNil(), replace(to); }

/// A sequence is as long as its highest position, so that a hole does not cut it short. Named keys are no part of it.
bool LuaValues::countItems(Cursor& cursor) {
    for (const Place key = pushNil(); lua_next(lua_, cursor.place.index) != 0; lua_pop(lua_, 1)) {
        if (isDictionary(cursor.type)) {
            ++cursor.count;
        } else if (lua_type(lua_, key.index) == LUA_TNUMBER) {
            const double position = lua_tonumber(lua_, key.index);
            if (position < 1 || position > kMostItems || position != std::trunc(position))
                return fail(fmt::format("{} is no position in a sequence", position));
            cursor.count = std::max(cursor.count, static_cast<std::size_t>(position));
        }
    }
    return true;
}

bool LuaValues::open(Cursor& cursor) {
    if (!reserveStack()) return false;
    if (const View* view = cursor.type.kind == Kind::View ? View::at(lua_, cursor.place.index) : nullptr) {
        const std::optional<std::size_t> count = view->size(lua_, cursor.place.index);
        cursor.layout = view;
        cursor.count = count.value_or(0);
        return count || fail(View::kDeadMessage);
    }
    if (cursor.type.kind == Kind::Pair) cursor.count = 2;
    return expect(LUA_TTABLE, cursor.place) && (cursor.type.kind == Kind::Pair || countItems(cursor));
}

bool LuaValues::forEach(Cursor& cursor, Entry visit) {
    const TypeInfo& type = cursor.type;
    const int top = lua_gettop(lua_);
    if (isDictionary(type)) {
        for (const Place key = pushNil(); lua_next(lua_, cursor.place.index) != 0; lua_pop(lua_, 1))
            if (!visit(key, {.index = key.index + 1})) return false;
        return true;
    }
    const Place item = {.index = top + 1};
    for (std::size_t i = 0; i < cursor.count; ++i, lua_settop(lua_, top)) {
        if (cursor.layout) static_cast<const View*>(cursor.layout)->pushItem(lua_, cursor.place.index, i);
        else if (type.kind == Kind::Pair) pushField(cursor.place, kPairFields[i]);
        else lua_rawgeti(lua_, cursor.place.index, static_cast<int>(i + 1));

        const bool isExact = type.kind == Kind::Array || type.kind == Kind::Tuple;
        if (isExact && lua_isnil(lua_, item.index)) return fail(fmt::format("there is a hole at position {}", i + 1));
        // The entry of a map with pair keys is its own key.
        const bool hasValue = type.kind == Kind::Map && lua_istable(lua_, item.index);
        if (!visit(item, hasValue ? pushField(item, "value") : item)) return false;
    }
    return true;
}

bool LuaValues::create(Cursor& cursor) {
    if (cursor.count > kMostItems) return fail(fmt::format("Lua cannot hold {} elements", cursor.count));
    if (!reserveStack()) return false;
    const int count = static_cast<int>(cursor.count);
    const bool isKeyed = isDictionary(cursor.type) || cursor.type.kind == Kind::Pair;
    lua_createtable(lua_, isKeyed ? 0 : count, isKeyed ? count : 0);
    return replace(cursor.place);
}

bool LuaValues::add(Cursor& cursor, std::size_t index, Entry fill) {
    const TypeInfo& type = cursor.type;
    const Place key = type.kind == Kind::Map ? pushNil() : Place{};
    if (!fill(key, pushNil())) return false;
    if (isDictionary(type)) {
        if (lua_type(lua_, key.index) == LUA_TNUMBER && std::isnan(lua_tonumber(lua_, key.index)))
            return fail("NaN cannot be a key");
        lua_rawset(lua_, cursor.place.index);
    } else if (type.kind == Kind::Pair) {
        lua_setfield(lua_, cursor.place.index, kPairFields[index]);
    } else {
        if (type.kind == Kind::Map) lua_setfield(lua_, key.index, "value");
        lua_rawseti(lua_, cursor.place.index, static_cast<int>(index + 1));
    }
    return true;
}

bool LuaValues::charge(std::size_t bytes) {
    if (bytes > options_.maxCopyBytes - charged_)
        return fail(fmt::format("the copy would take over {} bytes", options_.maxCopyBytes));
    charged_ += bytes;
    return true;
}

} // namespace codicil::lua
