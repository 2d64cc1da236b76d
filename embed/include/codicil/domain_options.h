#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace codicil {

/// What an assembly may do.
enum class Trust : std::uint8_t {
    Sandboxed, ///< Its code is verified, and reaches only what the policy allows.
    Full,      ///< It may use pointers and the whole class library, and so can harm the host.
};

/// Where a domain gets the memory for its heap and its stacks. None of these may throw, or use the domain.
struct PageAllocator {
    /// Returns zeroed memory that is aligned to 16 bytes, or null to refuse. A domain asks for several times its heap
    /// limit and touches only what it uses, so this should be address space that is committed on first touch.
    std::function<void*(std::size_t size)> reserve = {};
    /// Takes back one whole result of `reserve`.
    std::function<void(void* pages, std::size_t size)> release = {};
    /// Optional. A part of a reservation, at a multiple of 16 KB from its start, is unused and must now read as zero.
    std::function<void(void* pages, std::size_t size)> discard = {};
};

struct DomainOptions {
    /// Objects, types and code together. Past it, a call ends with OutOfMemory.
    std::size_t heapBytes = std::size_t{64} << 20;
    /// Past it, a call ends with StackOverflow.
    std::size_t stackBytes = std::size_t{1} << 20;
    /// For each call from the host. A step is a script call or a taken branch.
    std::optional<std::uint64_t> fuelPerCall = 1'000'000'000;
    std::optional<std::chrono::nanoseconds> timePerCall = std::chrono::seconds(10);
    /// A call that must end inside trusted code, such as the class library, first gets this many steps to come back to
    /// untrusted code. If it does not, the domain is poisoned.
    std::uint64_t graceFuel = 5'000'000;
    /// Has Domain::usage count time too, for two readings of the clock in each call.
    bool measureTime = false;

    /// Rules that widen or narrow defaultPolicy(), in its form: "deny System.Text.RegularExpressions".
    std::string policy = {};
    /// Trusts every assembly, also those that are found by name, and lifts all limits on reflection.
    bool trustAllAssemblies = false;

    /// Where Console.Out and Console.Error go, in UTF-8. Empty means the process's own streams.
    std::function<void(std::string_view text)> writeOutput = {};
    std::function<void(std::string_view text)> writeError = {};
    /// Fills part of the buffer for Console.In, and returns how much. Empty, or zero, is the end of the input.
    std::function<std::size_t(std::span<char> buffer)> readInput = {};
    /// Hears of what does not stop a script, such as a stale PDB. Empty means a line to `writeError`.
    std::function<void(std::string_view message)> warn = {};

    /// Supplies an assembly that another refers to, by its name without ".dll". An empty result means that there is
    /// none. It is asked after the class library, and before the folders of the files that were loaded.
    std::function<std::vector<std::byte>(std::string_view name)> findAssembly = {};

    /// By default timers, Task.Delay and Environment.TickCount follow Domain::tick, and a blocking wait leaps ahead to
    /// its end. With true they follow the real clock, and a wait sleeps.
    bool timersFollowRealTime = false;
    /// Makes DateTime and Stopwatch start here and follow Domain::tick too. With this and `seed`, runs are identical.
    std::optional<std::chrono::system_clock::time_point> fixedStartTime = {};
    /// Replaces the system's entropy, which seeds Random, Guid and the hashes of strings.
    std::optional<std::uint64_t> seed = {};

    /// Empty means the system's pages. Types, code and the VM's own tables come from operator new.
    PageAllocator pages = {};

    /// These change speed and never results. Tests lower them to reach rare paths.
    struct Tuning {
        std::uint32_t hotCalls = 40;                   ///< Calls before a method is optimised.
        std::uint32_t hotTurns = 400;                  ///< Turns before a running loop is.
        std::size_t youngBytes = std::size_t{4} << 20; ///< Allocation between collections.
        std::size_t maxRegisters = SIZE_MAX;           ///< Of each kind, in compiled code.
        bool compilesMethods = true;                   ///< With false, only calls to the host are machine code.
    } tuning = {};
};

struct HeapStatistics {
    std::size_t objectBytes = 0;      ///< Live objects, and garbage that has not been collected yet.
    std::size_t committedBytes = 0;   ///< What counts against DomainOptions::heapBytes.
    std::uint64_t allocatedBytes = 0; ///< Since the domain was made.
    std::uint64_t collections = 0;
    std::uint64_t fullCollections = 0;
};

} // namespace codicil
