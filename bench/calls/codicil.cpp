#include "bench/calls/measure.h"

#include <codicil/codicil.h>

namespace bench {
namespace {

using codicil::Route;

template <class T>
auto must(codicil::Result<T> result) {
    if (!result) require(false, result.error().toString().c_str());
    return *std::move(result);
}

struct Scripts {
    explicit Scripts(Route route = Route::Trampoline, const codicil::DomainOptions& options = {})
        : runtime(bound(route)), domain(must(codicil::Domain::create(runtime, options))),
          dll(must(domain.loadFile(SCRIPTS))) {}

    static codicil::Runtime bound(Route route) {
        codicil::Runtime runtime = must(codicil::Runtime::create());
        must(runtime.bind([&](codicil::Api& api) {
            api.prefer(route);
            describe(api);
        }));
        return runtime;
    }

    codicil::Runtime runtime;
    codicil::Domain domain;
    codicil::Assembly dll;
};

template <class... Arguments>
void measureLoop(benchmark::State& state, Route route, bool compiles, const char* name, Arguments... arguments) {
    const Scripts scripts(route, {.tuning = {.compilesMethods = compiles}});
    const auto loop = must(scripts.dll.function<int(int, Arguments...)>(name));
    measure(state, kCalls, [&] { return must(loop(kCalls, arguments...)); });
}

void update(benchmark::State& state, bool compiles) {
    const Scripts scripts(Route::Trampoline, {.tuning = {.compilesMethods = compiles}});
    const auto type = must(scripts.dll.derivedFrom<Behaviour>()).at(0);
    std::vector<codicil::ScriptObject> objects;
    for (int i = 0; i < kCalls; ++i) objects.push_back(must(type.create()));
    const auto method = must(scripts.domain.method<Behaviour, void(float)>("Update"));
    measure(state, kCalls, [&] {
        must(method.each(objects, 0.5F,
                         [](const auto&, const codicil::Error& error) { require(false, error.message.c_str()); }));
        return kCalls;
    });
    require(must(objects.back().get<float>("X")) == static_cast<float>(state.iterations()),
            "an object was not updated");
}

void map(benchmark::State& state) {
    const Scripts scripts;
    const auto pass = must(scripts.dll.function<int()>("Loops.Map"));
    int passes = must(pass());
    measure(state, 1, [&] { return must(pass()) - passes++; });
}

/// An item is one element, passed in and out.
void vector(benchmark::State& state, bool isOfWords) {
    const Scripts scripts(Route::Trampoline, {.heapBytes = std::size_t{2} << 30});
    must(must(scripts.dll.function<void(int, bool)>("Loops.Prepare"))(static_cast<int>(state.range()), isOfWords));
    const auto pass = must(scripts.dll.function<int()>("Loops.Echo"));
    must(pass());
    measure(state, state.range(), [&] { return must(pass()); });
}

const bool kCodicilIsRegistered = [] {
    static Entity entity;
    using benchmark::RegisterBenchmark;
    for (const auto& [name, route] : {std::pair<std::string, Route>("compiled", Route::Trampoline),
                                      {"trampoline", Route::Trampoline},
                                      {"direct", Route::Direct},
                                      {"reflective", Route::Reflective}}) {
        const bool compiles = name == "compiled";
        RegisterBenchmark(("call/add/" + name).c_str(), measureLoop<>, route, compiles, "Loops.Add");
        RegisterBenchmark(("call/vec3/" + name).c_str(), measureLoop<Entity*>, route, compiles, "Loops.Vec3", &entity);
        RegisterBenchmark(("call/string/" + name).c_str(), measureLoop<const char*>, route, compiles, "Loops.String",
                          kText);
    }
    RegisterBenchmark("call/update/compiled", update, true);
    RegisterBenchmark("call/update/interpreted", update, false);
    RegisterBenchmark("container/map/codicil", map);
    RegisterBenchmark("container/ints/codicil", vector, false)->RangeMultiplier(10)->Range(10, 10'000'000);
    RegisterBenchmark("container/strings/codicil", vector, true)->RangeMultiplier(10)->Range(10, 10'000'000);
    return true;
}();

} // namespace
} // namespace bench
