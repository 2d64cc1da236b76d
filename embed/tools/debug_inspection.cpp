#include "embed/tools/debug_session.h"
#include "vm/types/names.h"

#include <nlohmann/json.hpp>

namespace codicil::embed {
namespace {

using vm::FailureKind;

/// In one answer. A client that pages can reach them all.
constexpr std::size_t kMaxElements = 1000;
constexpr std::size_t kMaxContainers = 1'000'000;

} // namespace

DebugSession::Stop& DebugSession::requireStop() {
    if (!stop_) vm::fail(FailureKind::Misuse, "no script is stopped");
    return *stop_;
}

const vm::DebugFrame& DebugSession::frameNamedBy(const Json& arguments) {
    const auto id = arguments.value<std::size_t>("frameId", 1);
    if (id - 1 >= requireStop().frames.size()) vm::fail(FailureKind::Misuse, "there is no frame {}", id);
    return stop_->frames[id - 1];
}

std::size_t DebugSession::referTo(Container container) {
    if (stop_->containers.size() == kMaxContainers)
        vm::fail(FailureKind::Misuse, "too many values are open in this stop");
    stop_->containers.push_back(std::move(container));
    return stop_->containers.size();
}

DebugSession::Json DebugSession::stackTrace(const Json& arguments) {
    const std::vector<vm::DebugFrame>& frames = requireStop().frames;
    const auto levels = arguments.value<std::size_t>("levels", 0);
    Json described = Json::array();
    for (auto i = arguments.value<std::size_t>("startFrame", 0);
         i < frames.size() && (levels == 0 || described.size() < levels); ++i) {
        const vm::TraceEntry& place = frames[i].place;
        Json frame = {{"id", i + 1}, {"name", traceNameOf(writtenMethodOf(place.method))}, {"line", 0}, {"column", 0}};
        if (const vm::SequencePoint* statement = statementAt(place)) {
            const std::string& compiled = fileOf(place.method, *statement);
            const auto mapped = client_.paths.find(compiled);
            const std::string& path = mapped == client_.paths.end() ? compiled : mapped->second;
            frame["source"] = {{"name", path.substr(path.find_last_of("/\\") + 1)}, {"path", path}};
            frame["line"] = statement->line - 1 + client_.firstLine;
            frame["endLine"] = statement->endLine - 1 + client_.firstLine;
            frame["column"] = statement->column - 1 + client_.firstColumn;
            frame["endColumn"] = statement->endColumn - 1 + client_.firstColumn;
        } else {
            frame["presentationHint"] = "subtle";
        }
        described.push_back(std::move(frame));
    }
    return {{"stackFrames", std::move(described)}, {"totalFrames", frames.size()}};
}

DebugSession::Json DebugSession::scopes(const Json& arguments) {
    const vm::DebugFrame& frame = frameNamedBy(arguments);
    const vm::Inspector inspector(*domain_);
    std::vector<vm::Variable> locals = localsOf(inspector, frame), statics;
    if (stop_->exception)
        locals.insert(locals.begin(),
                      {"$exception", stop_->exception->type, reinterpret_cast<std::byte*>(&stop_->exception)});
    for (vm::Type* type : enclosingClassesOf(frame.place.method))
        std::ranges::move(inspector.staticsOf(type), std::back_inserter(statics));
    const auto scope = [&](const char* name, std::vector<vm::Variable> variables) {
        return Json{{"name", name}, {"variablesReference", referTo(std::move(variables))}, {"expensive", false}};
    };
    Json described = Json::array({scope("Locals", std::move(locals))});
    if (!statics.empty()) described.push_back(scope("Statics", std::move(statics)));
    return {{"scopes", std::move(described)}};
}

DebugSession::Json DebugSession::describeVariable(const vm::Variable& variable, const char* valueKey) {
    const vm::Inspector inspector(*domain_);
    Json described = {{"type", sourceNameOf(variable.type)}, {"variablesReference", 0}};
    try {
        described[valueKey] = inspector.summaryOf(variable);
        const vm::Content content = inspector.contentOf(variable);
        const std::optional<std::size_t> count = inspector.countOf(content);
        if (count) described["indexedVariables"] = *count;
        if (count.value_or(0) != 0 || (!count && !inspector.fieldsOf(content).empty()))
            described["variablesReference"] = referTo(variable);
    } catch (const vm::Failure& failure) {
        described[valueKey] = fmt::format("({})", failure.message);
    }
    return described;
}

DebugSession::Json DebugSession::variables(const Json& arguments) {
    const auto reference = arguments.at("variablesReference").get<std::size_t>();
    if (reference - 1 >= requireStop().containers.size())
        vm::fail(FailureKind::Misuse, "there is no variable {}", reference);
    const Container container = stop_->containers[reference - 1];
    const std::string filter = arguments.value("filter", "");
    const vm::Inspector inspector(*domain_);
    const auto* variable = std::get_if<vm::Variable>(&container);
    const vm::Content content = variable ? inspector.contentOf(*variable) : vm::Content{vm::Content::Kind::Null};
    std::vector<vm::Variable> parts;
    if (!inspector.countOf(content)) {
        if (filter != "indexed") parts = variable ? inspector.fieldsOf(content) : std::get<0>(container);
    } else if (filter != "named") {
        const auto count = arguments.value<std::size_t>("count", 0);
        parts = inspector.elementsOf(content, arguments.value<std::size_t>("start", 0),
                                     count == 0 ? kMaxElements : std::min(count, kMaxElements));
    }
    Json described = Json::array();
    for (const vm::Variable& part : parts) described.emplace_back(describeVariable(part, "value"))["name"] = part.name;
    return {{"variables", std::move(described)}};
}

DebugSession::Json DebugSession::evaluate(const Json& arguments) {
    const vm::DebugFrame& frame = frameNamedBy(arguments);
    const vm::Inspector inspector(*domain_);
    const vm::Operand result = vm::evaluate(inspector, frame, arguments.at("expression").get<std::string>());
    if (const auto* variable = std::get_if<vm::Variable>(&result)) return describeVariable(*variable, "result");
    return {{"result", summaryOf(inspector, result)}, {"variablesReference", 0}};
}

DebugSession::Json DebugSession::exceptionInfo() {
    Object* exception = requireStop().exception;
    if (!exception) vm::fail(FailureKind::Misuse, "the script has not stopped at an exception");
    const std::string message =
        vm::Inspector(*domain_).messageOf({vm::Content::Kind::Object, exception->type, exception->bytes()});
    return {{"exceptionId", nameOf(exception->type)},
            {"description", message},
            {"breakMode", settings_.stopsAtThrown ? "always" : "unhandled"}};
}

} // namespace codicil::embed
