#pragma once

#include "tests/embed/results.h"
#include "tests/embed/tier.h"

#include <codicil/codicil.h>

namespace codicil {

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
        : runtime(shared), domain(must(Domain::create(runtime, withChosenTier(options)))),
          dll(must(domain->loadFile(SCRIPTS))) {}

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

} // namespace codicil
