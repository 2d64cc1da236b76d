#pragma once

#include "tests/embed/files.h"
#include "tests/embed/results.h"

#include <codicil/codicil.h>

namespace codicil {

inline std::filesystem::path built(std::string_view file) { return std::filesystem::path(BUILDS) / file; }

/// The line of Debuggee.cs that has that word in angle brackets.
inline int lineOf(const std::string& mark) {
    std::ifstream source(SOURCE);
    int number = 1;
    for (std::string line; std::getline(source, line); ++number)
        if (line.ends_with("// <" + mark + ">")) return number;
    throw std::runtime_error("no line is marked " + mark);
}

inline const Runtime& sharedRuntime() {
    static const Runtime runtime = must(Runtime::create());
    return runtime;
}

} // namespace codicil
