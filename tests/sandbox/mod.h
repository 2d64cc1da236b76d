#pragma once

#include "tests/embed/results.h"
#include "tests/embed/tier.h"

#include <codicil/codicil.h>

#include <fstream>
#include <thread>

namespace codicil {

/// What Host.Arrive does when a script calls it on this thread.
inline thread_local std::function<void()> onArrival;

inline void arrive() { onArrival(); }

inline const Runtime& sharedRuntime() {
    static const Runtime runtime = [] {
        Runtime created = must(Runtime::create());
        must(created.bind<arrive>("Host", "Arrive"));
        return created;
    }();
    return runtime;
}

inline void interruptFromAnotherThread(const Domain& domain) {
    std::thread([&] { domain.interrupt(); }).join();
}

/// Lifts the default deadline, which a slow build on a busy machine can reach.
inline Domain newDomain(DomainOptions options = {}) {
    if (options.timePerCall == DomainOptions().timePerCall) options.timePerCall.reset();
    return must(Domain::create(sharedRuntime(), withChosenTier(std::move(options))));
}

/// A domain that has loaded the sandboxed mod, and the library that it needs.
struct Mod {
    explicit Mod(DomainOptions options = {}, Trust ofHelper = Trust::Sandboxed)
        : domain(newDomain(std::move(options))), helper(must(domain.loadFile(ASSEMBLY_DIR "/Helper.dll", ofHelper))),
          assembly(must(domain.loadFile(ASSEMBLY_DIR "/Mod.dll"))) {}

    template <class R = void, class... P>
    Result<R> call(std::string_view name, P... arguments) const {
        const auto function = assembly.function<R(P...)>(name);
        return function ? (*function)(arguments...) : function.error();
    }

    /// Runs a little of the class library.
    [[nodiscard]] testing::AssertionResult works() const {
        const Result<int> sum = call<int>("Health.Sum");
        return sum && *sum == 6 ? testing::AssertionSuccess() : testing::AssertionFailure() << messageOf(sum);
    }

    Domain domain;
    Assembly helper, assembly;
};

template <class T>
testing::AssertionResult failsWith(const Result<T>& result, ErrorKind kind, std::string_view part = "") {
    if (!result && result.error().kind == kind && contains(result.error().toString(), part))
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << (result ? "no error" : result.error().toString().substr(0, 1000));
}

} // namespace codicil
