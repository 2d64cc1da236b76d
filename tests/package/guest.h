#pragma once

#include "tests/embed/results.h"

#include <codicil/codicil.h>
#include <codicil/pack.h>

namespace codicil {

/// A domain with guest.cs in it.
struct Guest {
    explicit Guest(const RuntimeOptions& runtime = {}, DomainOptions options = {})
        : domain(must(Domain::create(must(Runtime::create(runtime)), logged(std::move(options))))),
          assembly(must(domain.loadFile(GUEST_DLL))) {}

    template <class R, class... Arguments>
    R call(const std::string& name, Arguments... arguments) {
        return must(must(assembly.function<R(Arguments...)>("Guest." + name))(arguments...));
    }

    DomainOptions logged(DomainOptions options) {
        options.writeOutput = [this](std::string_view text) { output += text; };
        options.writeError = [this](std::string_view text) { errors += text; };
        return options;
    }

    std::string output, errors;
    Domain domain;
    Assembly assembly;
};

inline constexpr std::string_view kGreeting = "1.5,3,4.5";

} // namespace codicil
