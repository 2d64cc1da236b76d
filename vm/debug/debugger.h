// Stops a domain's scripts at statements and exceptions. It needs no opcode: methods that have a PDB are translated
// with a probe at each statement, and a stop is a probe that does not return until the client says so.
#pragma once

#include "vm/runtime/stack_trace.h"

namespace codicil::vm {

struct DebugFrame {
    TraceEntry place;
    std::span<std::byte> memory; ///< As variableOffsets() describes it; empty if the method has no probes.
};

class Debugger final : Observer {
public:
    enum class Resume : std::uint8_t { Run, StepIn, StepOver, StepOut };
    enum class Cause : std::uint8_t { Breakpoint, Step, Pause, Exception };

    /// Its functions must throw nothing. The script's budget does not run while they do.
    class Client {
    public:
        /// A script is running, and it is time to look for requests.
        virtual void listen() = 0;
        /// The domain has more assemblies than when it last said so.
        virtual void assembliesLoaded() = 0;
        /// For a statement that is among `breakpoints`.
        virtual bool wantsToStopAt(const SequencePoint& statement) = 0;
        /// Returns when the script is to go on.
        virtual Resume stopped(Cause cause, Object* exception) = 0;

    protected:
        ~Client() = default;
    };

    /// The client may change these at any time.
    struct Settings {
        std::unordered_map<const SequencePoint*, std::vector<int>> breakpoints; ///< With the client's numbers for them.
        bool stopsAtThrown = false;
        bool stopsAtUncaught = false;
        bool isPauseWanted = false;
        bool isEnabled = false;
    };

    /// Both need the domain to be between calls, as its code is translated afresh with probes and then without.
    Debugger(Domain& domain, Client& client, Settings& settings);
    ~Debugger();
    Debugger(const Debugger&) = delete;
    Debugger& operator=(const Debugger&) = delete;

    /// An outermost call from the host has ended.
    void callEnds();
    void cancelStep() { step_ = Resume::Run; }

private:
    static void onStatement(Debugger* self, const SequencePoint* statement);
    void polled() override;
    void threw(Object* exception, bool isFresh, std::byte* boundary) override;

    bool hasStepEnded();
    void stop(Cause cause, Object* exception = nullptr);
    template <class Run>
    void offBudget(const Run& run);
    /// The state machine of the running method, if that is async and has one on the heap.
    [[nodiscard]] Object* runningMachine() const;

    Domain& domain_;
    Client& client_;
    Settings& settings_;
    std::size_t moduleCount_ = 0;
    std::int64_t nextListen_ = 0;
    Object* lastException_ = nullptr; ///< Only compared.

    Resume step_ = Resume::Run;
    const std::byte* stepFrame_ = nullptr;
    Object* stepMachine_ = nullptr; ///< A step over an await follows it. It may have been collected.
};

/// The innermost first, inlined ones too.
std::vector<DebugFrame> debugFramesOf(Domain& domain, std::size_t limit);

} // namespace codicil::vm
