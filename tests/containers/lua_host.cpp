#include "tests/containers/lua_host.h"

#include <lua.hpp>

#include <stdexcept>

namespace codicil::lua {
namespace {

constexpr const char* kPrelude = R"lua(
function show(value)
    if type(value) == "number" then return string.format("%.17g", value) end
    if type(value) == "userdata" then return "object" end
    if type(value) ~= "table" then return tostring(value) end
    local entries = {}
    for key, item in pairs(value) do entries[#entries + 1] = show(key) .. "=" .. show(item) end
    table.sort(entries)
    return "{" .. table.concat(entries, " ") .. "}"
end

function copy(value)
    if type(value) ~= "table" then return value end
    local result = {}
    for key, item in pairs(value) do result[key] = copy(item) end
    collectgarbage("step")
    return result
end
)lua";

struct Box {
    const char* type;
    void* object;
};

/// Leaves the result or the error on top.
bool run(lua_State* lua, const std::string& chunk) {
    const int count = lua_gettop(lua);
    if (luaL_loadbuffer(lua, chunk.data(), chunk.size(), "=test") != 0) return false;
    for (int i = 1; i <= count; ++i) lua_pushvalue(lua, i);
    return lua_pcall(lua, count, 1, 0) == 0;
}

} // namespace

LuaHost::LuaHost() : lua(luaL_newstate()) {
    luaL_openlibs(lua);
    run(lua, kPrelude);
    clear();
}

LuaHost::~LuaHost() { lua_close(lua); }

Options LuaHost::options() {
    return {[](lua_State* lua, std::string_view type, void* object) {
                new (lua_newuserdata(lua, sizeof(Box))) Box{type.data(), object};
            },
            [](lua_State* lua, std::string_view type, int index) {
                const auto* box = static_cast<const Box*>(lua_touserdata(lua, index));
                return box && box->type == type ? box->object : nullptr;
            },
            1 << 20};
}

bool LuaHost::hasIntegers() { return LUA_VERSION_NUM >= 503; }

void LuaHost::evaluate(const std::string& expression) const {
    if (!run(lua, "return " + expression)) throw std::runtime_error(lua_tostring(lua, -1));
}

std::string LuaHost::show(const std::string& expression) const {
    run(lua, "return show(" + expression + ")");
    std::string text = lua_tostring(lua, -1);
    clear();
    return text;
}

int LuaHost::top() const { return lua_gettop(lua); }
void LuaHost::clear() const { lua_settop(lua, 0); }
void LuaHost::destroyObject(int index) const { static_cast<Box*>(lua_touserdata(lua, index))->object = nullptr; }

} // namespace codicil::lua
