// The Debug Adapter Protocol, on top of vm::Debugger.
#pragma once

#include "embed/state.h"
#include "embed/tools/connection.h"
#include "vm/debug/expressions.h"

#include <codicil/tools.h>
#include <nlohmann/json_fwd.hpp>

namespace codicil::embed {

/// No function throws. Whatever goes wrong is an answer to the client, or else the end of its connection.
class DebugSession final : vm::Debugger::Client {
public:
    explicit DebugSession(DomainState& state) : state(&state), domain_(state.domain.get()) {}

    DomainState* state; ///< Null once the domain is gone.
    Connection connection;
    std::uint16_t port = 0;

    // As for a Tool. A null domain ends the session.
    void moveTo(vm::Domain* domain);
    void callBegins();
    void callEnds();

    /// Handles what has arrived, after waiting up to that long for it.
    void pump(int milliseconds);
    [[nodiscard]] const std::optional<DebugLaunch>& launch() const { return client_.launch; }
    [[nodiscard]] bool isConfigured() const { return client_.launch && client_.isConfigured; }
    void print(std::string_view text, std::string_view category);
    void reportExit(int exitCode);
    /// Says goodbye to the client, and takes no other.
    void end();

private:
    using Json = nlohmann::json;
    using Cause = vm::Debugger::Cause;
    using Resume = vm::Debugger::Resume;

    struct Breakpoint {
        std::string path;
        std::uint32_t line;
        std::string condition;
        std::uint32_t boundLine = 0; ///< Zero while no loaded code has it.
    };

    /// All that the client has said. It goes with the connection.
    struct ClientState {
        std::optional<DebugLaunch> launch;
        bool isConfigured = false, isAtEntry = false, hasEnded = false;
        int firstLine = 1, firstColumn = 1;
        std::int64_t lastSequence = 0;
        int lastBreakpoint = 0;
        std::map<int, Breakpoint> breakpoints;
        std::map<std::string, std::string> paths; ///< The client's, by those in PDBs.
    };

    /// What a `variablesReference` stands for: a scope, or the parts of one value.
    using Container = std::variant<std::vector<vm::Variable>, vm::Variable>;

    struct Stop {
        std::vector<vm::DebugFrame> frames;
        Object* exception;
        std::vector<Container> containers = {};
        std::optional<Resume> resume = {};
    };

    // debug_session.cpp: messages, the session's life, and breakpoints.
    void listen() override { pump(0); }
    void assembliesLoaded() override;
    bool wantsToStopAt(const vm::SequencePoint& statement) override;
    Resume stopped(Cause cause, Object* exception) override;

    template <class Run>
    void orDisconnect(const Run& run);
    void handle(const std::string& message);
    Json answer(const std::string& command, const Json& arguments);
    void send(Json message);
    void sendEvent(const char* name, Json body);
    void forgetClient();
    Json initialize(const Json& arguments);
    void start(const std::string& command, const Json& arguments);
    Json setBreakpoints(const Json& arguments);
    void bindBreakpoints(bool announcesChanges);
    [[nodiscard]] Json describeBreakpoint(int id) const;

    // debug_inspection.cpp: the requests about a stopped script.
    Stop& requireStop();
    const vm::DebugFrame& frameNamedBy(const Json& arguments);
    Json stackTrace(const Json& arguments);
    Json scopes(const Json& arguments);
    Json variables(const Json& arguments);
    Json evaluate(const Json& arguments);
    Json exceptionInfo();
    Json describeVariable(const vm::Variable& variable, const char* valueKey);
    std::size_t referTo(Container container);

    vm::Domain* domain_;
    vm::Debugger::Settings settings_;
    std::optional<vm::Debugger> debugger_;
    ClientState client_;
    std::optional<Stop> stop_;
    std::vector<int> hitBreakpoints_;
    std::size_t boundModuleCount_ = 0;
    bool hasClient_ = false;
};

} // namespace codicil::embed
