// What Domain::stopProfiling gives. It is plain data, and outlives its domain.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

namespace codicil {

struct Profile {
    struct Frame {
        enum class Kind : std::uint8_t {
            Script,
            ClassLibrary,
            Host,      ///< A function that the host has bound.
            Collector, ///< Finding room for objects, which includes collecting garbage.
        };

        Kind kind;
        std::string name;       ///< Such as "Game.Rules.Score(Int32 level)".
        std::string file = {};  ///< Empty without a PDB.
        std::uint32_t line = 0; ///< Of its first statement.
    };

    /// All that was sampled with one call stack. Inlined methods are in it as if they had been called.
    struct Stack {
        std::vector<std::uint32_t> frames; ///< Indexes of Profile::frames, the outermost first.
        std::chrono::nanoseconds time = {};
        std::uint64_t allocatedBytes = 0;
    };

    /// What one method costs. The class library's work counts as that of the script method that asked for it.
    struct Method {
        std::uint32_t frame;
        std::chrono::nanoseconds ownTime = {};       ///< In its code and the class library's.
        std::chrono::nanoseconds hostTime = {};      ///< In the host functions that it calls.
        std::chrono::nanoseconds collectorTime = {}; ///< In the collector, because of what it allocates.
        std::chrono::nanoseconds totalTime = {};     ///< All of those, and those of the methods that it calls.
        std::uint64_t allocatedBytes = 0;            ///< Not those of the script methods that it calls.
    };

    std::vector<Frame> frames;
    std::vector<Stack> stacks;

    /// The hottest first, by the sum of own, host and collector time.
    [[nodiscard]] std::vector<Method> methods() const;
};

/// What a domain has used since it was made, reloads included. Domain::heapStatistics has its memory.
struct Usage {
    std::uint64_t calls = 0; ///< From the host, through any function of the API; not those nested in another.
    std::uint64_t fuel = 0;
    /// Inside those calls, host functions included. It counts only under DomainOptions::measureTime.
    std::chrono::nanoseconds time = {};
};

} // namespace codicil
