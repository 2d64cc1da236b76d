#pragma once

#include "bench/calls/game.h"

#include <benchmark/benchmark.h>

#include <cstdio>
#include <cstdlib>

namespace bench {

inline void require(bool holds, const char* problem) {
    if (holds) return;
    std::fprintf(stderr, "codicil_bench: %s\n", problem);
    std::exit(1);
}

/// `run` does that many items, and returns their number as the callee has counted it.
template <class Run>
void measure(benchmark::State& state, std::int64_t items, const Run& run) {
    for ([[maybe_unused]] auto iteration : state) require(run() == items, "a benchmark got the wrong result");
    state.SetItemsProcessed(state.iterations() * items);
}

} // namespace bench
