#pragma once

#include "tests/embed/game.h"

#include <codicil/codicil.h>

#include <gtest/gtest.h>

namespace codicil {

/// The value, or else an exception that fails the test.
template <class T>
auto must(Result<T> result) {
    if (!result) throw std::runtime_error(result.error().toString());
    return *std::move(result);
}

template <class T>
std::string messageOf(const Result<T>& result) {
    return result ? "no error" : result.error().message;
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

inline Runtime runtimeFor(const Describe& describe, Route route, RuntimeOptions options = {}) {
    // Without the JIT, the first route falls back by itself.
    options.jit = route != Route::Direct;
    Runtime runtime = must(Runtime::create(options));
    must(runtime.bind([&](Api& api) {
        if (route == Route::Reflective) api.prefer(route);
        describe(api);
    }));
    return runtime;
}

/// A domain that has loaded the scripts, collects very often, and soon optimises.
struct Scripts {
    static constexpr DomainOptions::Tuning kStress = {.hotCalls = 2, .hotTurns = 20, .youngBytes = 16 << 10};

    explicit Scripts(const Runtime& shared, const DomainOptions& options = {.tuning = kStress})
        : runtime(shared), domain(must(Domain::create(runtime, options))), dll(must(domain->loadFile(SCRIPTS))) {}

    template <class R = void, class... P>
    Result<R> call(std::string_view name, P... arguments) {
        return must(dll.function<R(P...)>(name))(arguments...);
    }

    Runtime runtime;
    std::optional<Domain> domain;
    Assembly dll;
};

inline const auto kRoutes = testing::Values(Route::Trampoline, Route::Direct, Route::Reflective);

inline std::string nameOfRoute(const testing::TestParamInfo<Route>& route) {
    return route.param == Route::Trampoline ? "Trampoline" : route.param == Route::Direct ? "Direct" : "Reflective";
}

struct World : game::State, Scripts {
    explicit World(const Runtime& shared, const DomainOptions& options = {.tuning = kStress})
        : Scripts(shared, options) {
        game::state = this;
        invalidate = [this](game::Entity* entity) { runtime.invalidate(entity); };
    }
};

class WorldTest : public testing::TestWithParam<Route>, public World {
protected:
    WorldTest() : World(runtimeFor(game::describe, GetParam())) {}

    /// Often enough for both tiers to run it.
    void check(std::string_view name) {
        for (int round = 0; round < 4; ++round) must(call(name));
    }
};

} // namespace codicil
