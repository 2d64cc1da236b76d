// An item is a further script world: made, given its script, called once and destroyed. `resident` is the memory that
// each of a hundred such worlds holds while they live.
#include "bench/calls/measure.h"

#include <codicil/codicil.h>
#include <lua.hpp>
#include <unistd.h>

#include <fstream>

namespace bench {
namespace {

template <class T>
T valueOf(codicil::Result<T> result) {
    if (!result) require(false, result.error().toString().c_str());
    return *std::move(result);
}

double residentBytes() {
    double mappedPages = 0;
    double residentPages = 0;
    std::ifstream("/proc/self/statm") >> mappedPages >> residentPages;
    return residentPages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

template <class Start>
void measureWorlds(benchmark::State& state, const Start& start) {
    constexpr int kLiveWorlds = 100;
    std::vector<decltype(start())> worlds;
    worlds.push_back(start());
    const double before = residentBytes();
    for (int i = 0; i < kLiveWorlds; ++i) worlds.push_back(start());
    static const double resident = (residentBytes() - before) / kLiveWorlds; // Later runs reuse the freed memory.
    worlds.clear();
    for ([[maybe_unused]] auto iteration : state) start();
    state.SetItemsProcessed(state.iterations());
    state.counters["resident"] = {resident, benchmark::Counter::kDefaults, benchmark::Counter::kIs1024};
}

void startDomain(benchmark::State& state) {
    const codicil::Runtime runtime = valueOf(codicil::Runtime::create({.jit = false}));
    measureWorlds(state, [&] {
        codicil::Domain domain = valueOf(codicil::Domain::create(runtime));
        const auto score = valueOf(valueOf(domain.loadFile(SCORE_DLL)).function<int(int, int)>("Rules.Score"));
        require(valueOf(score(5, 8)) == 42, "Rules.Score got the wrong result");
        return domain;
    });
}

void startLuaState(benchmark::State& state) {
    measureWorlds(state, [] {
        std::unique_ptr<lua_State, decltype(&lua_close)> lua(luaL_newstate(), lua_close);
        luaL_openlibs(lua.get());
        require(luaL_dostring(lua.get(), "return function(hits, misses) return hits * 10 - misses end") == 0,
                "bad Lua");
        lua_pushinteger(lua.get(), 5);
        lua_pushinteger(lua.get(), 8);
        lua_call(lua.get(), 2, 1);
        require(lua_tointeger(lua.get(), -1) == 42, "score got the wrong result");
        return lua;
    });
}

BENCHMARK(startDomain)->Name("domain/start/codicil");
BENCHMARK(startLuaState)->Name("domain/start/luajit");

} // namespace
} // namespace bench
