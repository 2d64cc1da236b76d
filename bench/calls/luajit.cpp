// The same work through LuaJIT's C API, with its JIT off. The glue is as lean as that API allows: no argument is
// checked, functions are locals, tables are sized in advance, and a vector is three numbers and so never allocated.
#include "bench/calls/measure.h"

#include <lua.hpp>

namespace bench {
namespace {

constexpr const char* kScript = R"(
local add, length, position, setPosition, regroup, entity = ...
local loops = {}

function loops.add(calls)
    local add, sum = add, 0
    for _ = 1, calls do sum = add(sum, 1) end
    return sum
end

function loops.vec3(calls)
    local position, setPosition, entity = position, setPosition, entity
    setPosition(entity, 0, 0, 0)
    for _ = 1, calls, 2 do
        local x, y, z = position(entity)
        setPosition(entity, x + 2, y, z)
    end
    return (position(entity))
end

function loops.string(calls, text)
    local length, sum = length, 0
    for _ = 1, calls do sum = sum + length(text) end
    return sum / #text
end

local groups = {}
for key = 1, 100 do
    groups[key] = {}
    for i = 1, 100 do groups[key][i] = i end
end

function loops.map()
    local before = groups[1][1]
    groups = regroup(groups)
    return groups[1][1] - before
end

function loops.update(self, dt) self.x = self.x + self.speed * dt end

function loops.objects(count)
    local objects = {}
    for i = 1, count do objects[i] = {x = 0, speed = 2} end
    return objects
end
return loops
)";

int intAt(lua_State* lua, int index) { return static_cast<int>(lua_tointeger(lua, index)); }
float floatAt(lua_State* lua, int index) { return static_cast<float>(lua_tonumber(lua, index)); }
Entity& entityIn(lua_State* lua) { return *static_cast<Entity*>(lua_touserdata(lua, 1)); }

int addGlue(lua_State* lua) {
    lua_pushinteger(lua, add(intAt(lua, 1), intAt(lua, 2)));
    return 1;
}

int lengthGlue(lua_State* lua) {
    std::size_t size = 0;
    const char* text = lua_tolstring(lua, 1, &size);
    lua_pushinteger(lua, length({text, size}));
    return 1;
}

int positionGlue(lua_State* lua) {
    const Vec3 position = entityIn(lua).position();
    for (const float part : {position.x, position.y, position.z}) lua_pushnumber(lua, part);
    return 3;
}

int setPositionGlue(lua_State* lua) {
    entityIn(lua).setPosition({floatAt(lua, 2), floatAt(lua, 3), floatAt(lua, 4)});
    return 0;
}

int regroupGlue(lua_State* lua) {
    Groups groups;
    for (lua_pushnil(lua); lua_next(lua, 1) != 0; lua_settop(lua, 2)) {
        const int count = static_cast<int>(lua_objlen(lua, 3));
        std::vector<int>& row = groups.emplace_hint(groups.end(), intAt(lua, 2), count)->second;
        lua_checkstack(lua, count);
        for (int i = 0; i < count; ++i) {
            lua_rawgeti(lua, 3, i + 1);
            row[i] = intAt(lua, -1);
        }
    }
    groups = regroup(std::move(groups));
    lua_createtable(lua, static_cast<int>(groups.size()), 0);
    for (const auto& [key, row] : groups) {
        lua_createtable(lua, static_cast<int>(row.size()), 0);
        int index = 0;
        for (const int number : row) {
            lua_pushinteger(lua, number);
            lua_rawseti(lua, -2, ++index);
        }
        lua_rawseti(lua, -2, key);
    }
    return 1;
}

/// Has the table of loops at index 1.
struct Script {
    Script() {
        luaL_openlibs(lua);
        luaJIT_setmode(lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
        require(luaL_loadstring(lua, kScript) == 0, "the Lua script does not compile");
        for (const lua_CFunction glue : {addGlue, lengthGlue, positionGlue, setPositionGlue, regroupGlue})
            lua_pushcfunction(lua, glue);
        new (lua_newuserdata(lua, sizeof(Entity))) Entity();
        lua_call(lua, 6, 1);
    }
    ~Script() { lua_close(lua); }

    lua_State* lua = luaL_newstate();
};

void measureLuaLoop(benchmark::State& state, const char* name, int items) {
    const Script script;
    lua_State* lua = script.lua;
    measure(state, items, [&] {
        lua_settop(lua, 1);
        lua_getfield(lua, 1, name);
        lua_pushinteger(lua, items);
        lua_pushstring(lua, kText);
        return lua_pcall(lua, 2, 1, 0) == 0 ? intAt(lua, -1) : -1;
    });
}

/// A protected call for each object, as one script's error must not stop the rest. The method is looked up only once.
void update(benchmark::State& state) {
    const Script script;
    lua_State* lua = script.lua;
    lua_getfield(lua, 1, "update");
    lua_getfield(lua, 1, "objects");
    lua_pushinteger(lua, kCalls);
    lua_call(lua, 1, 1);
    measure(state, kCalls, [&] {
        int updated = 0;
        for (int i = 1; i <= kCalls; ++i) {
            lua_pushvalue(lua, 2);
            lua_rawgeti(lua, 3, i);
            lua_pushnumber(lua, 0.5);
            updated += lua_pcall(lua, 2, 0, 0) == 0;
        }
        return updated;
    });
}

const bool kLuaJitIsRegistered = [] {
    for (const char* name : {"add", "vec3", "string"})
        benchmark::RegisterBenchmark(("call/" + std::string(name) + "/luajit").c_str(), measureLuaLoop, name, kCalls);
    benchmark::RegisterBenchmark("call/update/luajit", update);
    benchmark::RegisterBenchmark("container/map/luajit", measureLuaLoop, "map", 1);
    return true;
}();

} // namespace
} // namespace bench
