#include "embed/tools/debug_session.h"

#include "vm/debug/breakpoints.h"

#include <nlohmann/json.hpp>

namespace codicil::embed {
namespace {

using vm::FailureKind;

constexpr int kThreadId = 1, kMaxNesting = 32, kWaitSlice = 50;
constexpr std::size_t kMaxFrames = 1000, kMaxBreakpoints = 10'000;

bool isElsewhere(const std::string& path) {
    std::error_code ignored;
    return !std::filesystem::exists(path, ignored);
}

} // namespace

template <class Run>
void DebugSession::orDisconnect(const Run& run) {
    try {
        run();
    } catch (...) {
        connection.close();
    }
    if (hasClient_ && !connection.isOpen()) forgetClient();
}

void DebugSession::forgetClient() {
    hasClient_ = false;
    client_ = {};
    settings_ = {};
    if (debugger_) debugger_->cancelStep();
    if (domain_ && port == 0) domain_->budget.interrupt();
}

void DebugSession::moveTo(vm::Domain* domain) {
    debugger_.reset();
    settings_.breakpoints.clear();
    domain_ = domain;
    if (domain) return assembliesLoaded();
    end();
    state = nullptr;
}

void DebugSession::end() {
    connection.stopListening();
    orDisconnect([&] {
        if (!client_.hasEnded) sendEvent("terminated", Json::object());
        connection.close();
    });
}

void DebugSession::callBegins() {
    if (!hasClient_ || !settings_.isEnabled) debugger_.reset();
    else if (!debugger_) debugger_.emplace(*domain_, static_cast<Client&>(*this), settings_);
}

void DebugSession::callEnds() {
    if (debugger_) debugger_->callEnds();
}

void DebugSession::pump(int milliseconds) {
    // A client that floods the server gets only so much of each frame.
    constexpr int kMostMessages = 64;
    orDisconnect([&] {
        if (milliseconds != 0) connection.wait(milliseconds);
        for (int count = 0; count < kMostMessages && !(stop_ && stop_->resume); ++count) {
            const std::optional<std::string> message = connection.receive();
            if (!message) break;
            const bool wasLaunched = launch().has_value();
            handle(*message);
            // The host may now load the program, which the breakpoints that follow need.
            if (launch() && !wasLaunched) break;
        }
        if (connection.isOpen() && domain_ && domain_->types.modules().size() != boundModuleCount_)
            bindBreakpoints(true);
    });
    // Only now, so that a client that has just left makes room. A script that is stopped must go on first.
    if (connection.isOpen() || !stop_) connection.accept();
    hasClient_ = connection.isOpen();
}

void DebugSession::send(Json message) {
    message["seq"] = ++client_.lastSequence;
    connection.send(message.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void DebugSession::sendEvent(const char* name, Json body) {
    send({{"type", "event"}, {"event", name}, {"body", std::move(body)}});
}

void DebugSession::print(std::string_view text, std::string_view category) {
    if (connection.isOpen()) orDisconnect([&] { sendEvent("output", {{"category", category}, {"output", text}}); });
}

void DebugSession::reportExit(int exitCode) {
    constexpr std::int64_t kGrace = 2'000'000'000;
    orDisconnect([&] {
        sendEvent("exited", {{"exitCode", exitCode}});
        sendEvent("terminated", Json::object());
        client_.hasEnded = true;
    });
    for (const std::int64_t deadline = vm::monotonicNanoseconds() + kGrace;
         connection.isOpen() && vm::monotonicNanoseconds() < deadline;)
        pump(kWaitSlice);
}

void DebugSession::handle(const std::string& message) {
    hasClient_ = true;
    // Copying a value recurses as deeply as it nests.
    const Json request = Json::parse(
        message, [](int depth, Json::parse_event_t, Json&) { return depth < kMaxNesting; }, false);
    if (!request.is_object() || !request.value("seq", Json()).is_number_integer() ||
        !request.value("command", Json()).is_string())
        return sendEvent("output",
                         {{"category", "console"}, {"output", "A message that is no request was ignored.\n"}});
    const std::string command = request["command"];
    Json response = {{"type", "response"}, {"request_seq", request["seq"]}, {"command", command}, {"success", false}};
    try {
        const Json arguments = request.value("arguments", Json());
        if (Json body = answer(command, arguments.is_null() ? Json::object() : arguments); !body.is_null())
            response["body"] = std::move(body);
        response["success"] = true;
    } catch (const vm::Failure& failure) {
        response["message"] = failure.message;
    } catch (const Json::exception& error) {
        response["message"] = fmt::format("the arguments are malformed: {}", error.what());
    }
    const bool hasSucceeded = response["success"];
    if (!hasSucceeded) response["body"] = Json::object();
    send(std::move(response));
    if (hasSucceeded && command == "initialize") sendEvent("initialized", Json::object());
    if (command == "disconnect") connection.close();
}

DebugSession::Json DebugSession::answer(const std::string& command, const Json& arguments) {
    constexpr std::pair<std::string_view, Resume> kResumptions[] = {{"continue", Resume::Run},
                                                                    {"stepIn", Resume::StepIn},
                                                                    {"next", Resume::StepOver},
                                                                    {"stepOut", Resume::StepOut}};
    if (command == "initialize") return initialize(arguments);
    if (command == "setBreakpoints") return setBreakpoints(arguments);
    if (command == "threads") return {{"threads", Json::array({{{"id", kThreadId}, {"name", "Scripts"}}})}};
    if (command == "stackTrace") return stackTrace(arguments);
    if (command == "scopes") return scopes(arguments);
    if (command == "variables") return variables(arguments);
    if (command == "evaluate") return evaluate(arguments);
    if (command == "exceptionInfo") return exceptionInfo();
    for (const auto& [name, resume] : kResumptions) {
        if (command != name) continue;
        requireStop().resume = resume;
        return resume == Resume::Run ? Json{{"allThreadsContinued", true}} : Json();
    }
    if (command == "launch" || command == "attach") {
        start(command, arguments);
    } else if (command == "setExceptionBreakpoints") {
        const auto filters = arguments.at("filters").get<std::vector<std::string>>();
        settings_.stopsAtThrown = std::ranges::count(filters, "all") != 0;
        settings_.stopsAtUncaught = std::ranges::count(filters, "uncaught") != 0;
    } else if (command == "configurationDone") {
        client_.isConfigured = true;
    } else if (command == "pause") {
        settings_.isPauseWanted = !stop_;
    } else if (command != "disconnect") {
        vm::fail(FailureKind::Misuse, "the request '{}' is not supported", command);
    }
    return {};
}

DebugSession::Json DebugSession::initialize(const Json& arguments) {
    if (arguments.value("pathFormat", "path") != "path")
        vm::fail(FailureKind::Misuse, "paths as URIs are not supported");
    client_.firstLine = arguments.value("linesStartAt1", true) ? 1 : 0;
    client_.firstColumn = arguments.value("columnsStartAt1", true) ? 1 : 0;
    return {{"supportsConfigurationDoneRequest", true},
            {"supportsConditionalBreakpoints", true},
            {"supportsEvaluateForHovers", true},
            {"supportsExceptionInfoRequest", true},
            {"supportsDelayedStackTraceLoading", true},
            {"exceptionBreakpointFilters",
             {{{"filter", "all"}, {"label", "All exceptions"}, {"default", false}},
              {{"filter", "uncaught"}, {"label", "Uncaught exceptions"}, {"default", true}}}}};
}

void DebugSession::start(const std::string& command, const Json& arguments) {
    if (const char* wanted = connection.isListening() ? "attach" : "launch"; command != wanted)
        vm::fail(FailureKind::Misuse, "this server does not support '{}': use '{}'", command, wanted);
    client_.launch = {arguments.value("program", ""), arguments.value("args", std::vector<std::string>())};
    settings_.isPauseWanted = client_.isAtEntry = arguments.value("stopOnEntry", false);
    settings_.isEnabled = !arguments.value("noDebug", false);
}

DebugSession::Json DebugSession::setBreakpoints(const Json& arguments) {
    const std::string path = arguments.at("source").at("path");
    std::vector<Breakpoint> wanted;
    for (const Json& breakpoint : arguments.value("breakpoints", Json::array()))
        wanted.push_back({path, breakpoint.at("line").get<std::uint32_t>() + 1 - client_.firstLine,
                          breakpoint.value("condition", "")});
    std::erase_if(client_.breakpoints, [&](const auto& entry) { return entry.second.path == path; });
    const bool isTooMany = client_.breakpoints.size() + wanted.size() > kMaxBreakpoints;
    const int first = client_.lastBreakpoint + 1;
    for (std::size_t i = 0; !isTooMany && i < wanted.size(); ++i)
        client_.breakpoints[++client_.lastBreakpoint] = std::move(wanted[i]);
    bindBreakpoints(false);
    if (isTooMany) vm::fail(FailureKind::Misuse, "more than {} breakpoints are not supported", kMaxBreakpoints);
    Json described = Json::array();
    for (int id = first; id <= client_.lastBreakpoint; ++id) described.push_back(describeBreakpoint(id));
    return {{"breakpoints", std::move(described)}};
}

void DebugSession::bindBreakpoints(bool announcesChanges) {
    settings_.breakpoints.clear();
    boundModuleCount_ = domain_->types.modules().size();
    std::map<std::string_view, std::vector<vm::SourceFile>> sources;
    for (auto& [id, breakpoint] : client_.breakpoints) {
        const auto [files, isNew] = sources.try_emplace(breakpoint.path);
        if (isNew) files->second = findSources(domain_->types, breakpoint.path, isElsewhere);
        for (const vm::SourceFile& file : files->second) client_.paths[file.path()] = breakpoint.path;
        const std::vector<const vm::SequencePoint*> statements = statementsFrom(files->second, breakpoint.line);
        for (const vm::SequencePoint* statement : statements) settings_.breakpoints[statement].push_back(id);
        const std::uint32_t line = statements.empty() ? 0 : statements.front()->line;
        if (std::exchange(breakpoint.boundLine, line) != line && announcesChanges)
            sendEvent("breakpoint", {{"reason", "changed"}, {"breakpoint", describeBreakpoint(id)}});
    }
}

DebugSession::Json DebugSession::describeBreakpoint(int id) const {
    const Breakpoint& breakpoint = client_.breakpoints.at(id);
    const bool isBound = breakpoint.boundLine != 0;
    Json described = {{"id", id},
                      {"verified", isBound},
                      {"source", {{"path", breakpoint.path}}},
                      {"line", (isBound ? breakpoint.boundLine : breakpoint.line) - 1 + client_.firstLine}};
    if (!isBound) described["message"] = "No loaded assembly with a PDB has code at or after this line.";
    return described;
}

void DebugSession::assembliesLoaded() {
    orDisconnect([&] { bindBreakpoints(true); });
}

bool DebugSession::wantsToStopAt(const vm::SequencePoint& statement) {
    hitBreakpoints_.clear();
    orDisconnect([&] {
        for (const int id : settings_.breakpoints.at(&statement)) {
            const std::string& condition = client_.breakpoints.at(id).condition;
            try {
                if (!condition.empty() &&
                    !evaluateCondition(vm::Inspector(*domain_), debugFramesOf(*domain_, 1).at(0), condition))
                    continue;
            } catch (const vm::Failure& failure) {
                sendEvent("output",
                          {{"category", "console"},
                           {"output", fmt::format("The condition '{}' failed: {}\n", condition, failure.message)}});
            }
            hitBreakpoints_.push_back(id);
        }
    });
    return !hitBreakpoints_.empty();
}

DebugSession::Resume DebugSession::stopped(Cause cause, Object* exception) {
    constexpr const char* kReasons[] = {"breakpoint", "step", "pause", "exception"};
    orDisconnect([&] {
        stop_ = Stop{debugFramesOf(*domain_, kMaxFrames), exception};
        const bool isEntry = std::exchange(client_.isAtEntry, false) && cause == Cause::Pause;
        Json body = {{"reason", isEntry ? "entry" : kReasons[static_cast<int>(cause)]},
                     {"threadId", kThreadId},
                     {"allThreadsStopped", true}};
        if (cause == Cause::Breakpoint) body["hitBreakpointIds"] = hitBreakpoints_;
        if (exception) body["text"] = sourceNameOf(exception->type);
        sendEvent("stopped", std::move(body));
    });
    while (connection.isOpen() && !stop_->resume) pump(kWaitSlice);
    const Resume resume = stop_ ? stop_->resume.value_or(Resume::Run) : Resume::Run;
    stop_.reset();
    return resume;
}

} // namespace codicil::embed
