#include "binding/lua/view.h"

#include "binding/lua/lua_api.h"

#include <cmath>

namespace codicil::lua {
namespace {

void pushHeld(lua_State* lua, int view) {
    lua_getmetatable(lua, view);
    lua_rawgeti(lua, -1, 1);
    lua_replace(lua, -2);
}

// A Lua error is a longjmp, so these hold nothing that has a destructor.

std::size_t sizeOrRaise(lua_State* lua) {
    const View* view = View::at(lua, 1);
    const std::optional<std::size_t> size = view ? view->size(lua, 1) : std::nullopt;
    if (!size) luaL_error(lua, "%s", View::kDeadMessage);
    return size.value_or(0);
}

int length(lua_State* lua) {
    lua_pushinteger(lua, static_cast<lua_Integer>(sizeOrRaise(lua)));
    return 1;
}

int item(lua_State* lua) {
    const auto size = static_cast<double>(sizeOrRaise(lua));
    const double position = lua_type(lua, 2) == LUA_TNUMBER ? lua_tonumber(lua, 2) : 0;
    if (position >= 1 && position <= size && position == std::trunc(position))
        View::at(lua, 1)->pushItem(lua, 1, static_cast<std::size_t>(position) - 1);
    else lua_pushnil(lua);
    return 1;
}

int refuse(lua_State* lua) {
    luaL_error(lua, "%s", "the view is read-only");
    return 0;
}

} // namespace

void View::wrapTop(lua_State* lua) const {
    const int held = lua_gettop(lua);
    ::new (lua_newuserdata(lua, sizeof(View))) View(*this);
    lua_createtable(lua, 1, 4);
    lua_pushvalue(lua, held);
    lua_rawseti(lua, -2, 1);
    CODICIL_LUA_PUSH_FUNCTION(lua, length);
    lua_setfield(lua, -2, "__len");
    CODICIL_LUA_PUSH_FUNCTION(lua, item);
    lua_setfield(lua, -2, "__index");
    CODICIL_LUA_PUSH_FUNCTION(lua, refuse);
    lua_setfield(lua, -2, "__newindex");
    lua_pushboolean(lua, 0);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_replace(lua, held);
}

const View* View::at(lua_State* lua, int index) {
    if (lua_type(lua, index) != LUA_TUSERDATA || CODICIL_LUA_SIZE(lua, index) != sizeof(View)) return nullptr;
    const auto* view = static_cast<const View*>(lua_touserdata(lua, index));
    return view->tag == &kTag ? view : nullptr;
}

std::optional<std::size_t> View::size(lua_State* lua, int self) const {
    if (!owner) return snapshotSize;
    pushHeld(lua, self);
    const bool isAlive = options->toObject(lua, owner->name, lua_gettop(lua)) != nullptr;
    lua_pop(lua, 1);
    return isAlive ? std::optional(type->operations->size(vector)) : std::nullopt;
}

void View::pushItem(lua_State* lua, int self, std::size_t index) const {
    if (!owner) {
        pushHeld(lua, self);
        lua_rawgeti(lua, -1, static_cast<int>(index + 1));
        lua_replace(lua, -2);
    } else if (void* object = binding::as<void*>(type->operations->at(vector, index))) {
        options->pushObject(lua, element->name, object);
    } else {
        lua_pushnil(lua);
    }
}

} // namespace codicil::lua
