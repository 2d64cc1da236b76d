// Whole debugging runs. The test is the editor, and the game has a thread of its own.
#include "tests/debugger/client.h"

#include <codicil/tools.h>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <future>
#include <thread>

namespace codicil {
namespace {

using namespace std::chrono_literals;

class Editor {
protected:
    void begin(const std::string& command, const Json& arguments = Json::object()) {
        EXPECT_EQ(client->request("initialize", {{"adapterID", "codicil"}})["supportsConditionalBreakpoints"], true);
        client->awaitEvent("initialized");
        client->request(command, arguments);
    }

    Json breakAt(const std::string& mark, const std::string& condition = "") {
        const Json breakpoint = {{"line", lineOf(mark)}, {"condition", condition}};
        return client->request("setBreakpoints", {{"source", {{"path", SOURCE}}},
                                                  {"breakpoints", Json::array({breakpoint})}})["breakpoints"][0];
    }
    void clearBreakpoints() { client->request("setBreakpoints", {{"source", {{"path", SOURCE}}}}); }

    Json frames() { return client->request("stackTrace", {{"threadId", 1}})["stackFrames"]; }
    void resume(const std::string& how = "continue") { client->request(how, {{"threadId", 1}}); }

    /// The line where the script next stops, which must be for that reason.
    int awaitStop(const std::string& reason) {
        EXPECT_EQ(client->awaitEvent("stopped")["reason"], reason);
        return frames()[0]["line"];
    }
    int step(const std::string& how) { return resume(how), awaitStop("step"); }

    /// The value, or the error.
    std::string evaluate(const std::string& expression, int frame = 1) {
        const Json response = client->attempt("evaluate", {{"expression", expression}, {"frameId", frame}});
        return response["success"] == true ? response["body"]["result"] : response["message"];
    }

    /// "a=1; b=2; ".
    std::string list(const Json& container, Json arguments = Json::object()) {
        arguments["variablesReference"] = container["variablesReference"];
        const Json body = client->request("variables", arguments);
        std::string text;
        for (const Json& variable : body["variables"])
            text += variable["name"].get<std::string>() + '=' + variable["value"].get<std::string>() + "; ";
        return text;
    }
    std::string scope(int index, int frame = 1) {
        return list(client->request("scopes", {{"frameId", frame}})["scopes"][index]);
    }
    std::string partsOf(const std::string& expression, const Json& paging = Json::object()) {
        return list(client->request("evaluate", {{"expression", expression}}), paging);
    }

    std::optional<Client> client;
};

class Attached : public testing::Test, protected Editor {
protected:
    explicit Attached(const DomainOptions& options = {.tuning = {.hotCalls = 2, .hotTurns = 5, .youngBytes = 16 << 10}})
        : domain(must(Domain::create(sharedRuntime(), options))), program(must(domain.loadFile(built("Debuggee.dll")))),
          server(must(DebugServer::listen(domain, 0))), game_([this] { playFrames(); }) {
        connect();
    }
    ~Attached() override {
        client.reset();
        isOver_ = true;
        domain.interrupt();
        game_.join();
    }

    void connect() {
        client.emplace(server.port());
        begin("attach");
        client->request("configurationDone");
    }

    /// Has the game do that in its next frame.
    template <class Job>
    auto play(Job job) {
        const auto task = std::make_shared<std::packaged_task<decltype(job())()>>(std::move(job));
        auto result = task->get_future();
        const std::lock_guard lock(mutex_);
        jobs_.emplace_back([task] { (*task)(); });
        return result;
    }
    template <class... P>
    std::future<Result<int>> call(const std::string& name, P... arguments) {
        return play([=, this] { return must(program.function<int(P...)>("Debuggee." + name))(arguments...); });
    }

    Domain domain;
    Assembly program;
    DebugServer server;

private:
    void playFrames() {
        for (; !isOver_; std::this_thread::sleep_for(1ms)) {
            server.poll();
            std::unique_lock lock(mutex_);
            const std::vector<std::function<void()>> due = std::exchange(jobs_, {});
            lock.unlock();
            for (const auto& job : due) job();
        }
    }

    std::mutex mutex_;
    std::vector<std::function<void()>> jobs_;
    std::atomic<bool> isOver_ = false;
    std::thread game_;
};

TEST_F(Attached, StopsAtBreakpointsAndSteps) {
    EXPECT_EQ(breakAt("comment")["line"], lineOf("for"));
    EXPECT_EQ(breakAt("add", "i % 50 == 49 && sum > 0")["verified"], true);
    auto result = call("Sum", 100);
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("add"));
    EXPECT_EQ(scope(0), "count=100; sum=38024; i=49; ");
    EXPECT_EQ(scope(1), "turns=49; isDone=false; ");

    EXPECT_EQ(step("stepIn"), lineOf("square"));
    EXPECT_EQ(step("next"), lineOf("multiply"));
    const Json stack = frames();
    ASSERT_EQ(stack.size(), 2);
    EXPECT_EQ(stack[0]["name"], "Debuggee.Square(Int32 x)");
    EXPECT_EQ(stack[1]["source"]["path"], SOURCE);
    EXPECT_EQ(stack[1]["line"], lineOf("add"));
    EXPECT_EQ(evaluate("x"), "49");
    EXPECT_EQ(evaluate("sum", 2), "38024");
    EXPECT_EQ(step("stepOut"), lineOf("turn"));

    resume();
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("add"));
    EXPECT_EQ(evaluate("i"), "99");
    EXPECT_EQ(step("next"), lineOf("turn"));
    resume();
    EXPECT_EQ(must(result.get()), 328350);
}

TEST_F(Attached, ShowsValuesByTheirNamesInTheSource) {
    breakAt("show");
    auto result = call("Show");
    awaitStop("breakpoint");
    EXPECT_EQ(scope(0),
              "unit={Unit}; list=List<int> (Count = 3); map=Dictionary<string, Unit> (Count = 1); "
              "queue=Queue<char> (Count = 3); grid=long[,] (Length = 4); span=Span<int> (Length = 2); second=9; "
              "mood=Angry; gear=Sword | Shield; some=4; none=null; boxed=2.5; price=-0.05; ");
    EXPECT_EQ(partsOf("unit"), "Name=\"ann\"; Home={X = 3, Y = 0.5}; Friend={Unit}; ");
    EXPECT_EQ(partsOf("list", {{"filter", "indexed"}, {"start", 1}, {"count", 5}}), "[1]=6; [2]=7; ");
    EXPECT_EQ(partsOf("map"), "[\"a\"]={Unit}; ");
    EXPECT_EQ(partsOf("queue"), "[0]='y'; [1]='z'; [2]='w'; ");
    EXPECT_EQ(partsOf("span"), "[0]=8; [1]=9; ");
    EXPECT_EQ(evaluate("map[\"a\"].Friend.Name"), "\"b\\\"ob\"");
    EXPECT_EQ(evaluate("grid[1, list.Count - 2] * 2"), "-8");
    EXPECT_EQ(evaluate("mood == Mood.Angry && unit.Home.Y == 0.5f && map[\"a\"] == unit && Debuggee.turns == 1"),
              "true");
    EXPECT_EQ(evaluate("unit.Friend.Friend != null && unit.Friend.Friend.Name == \"x\""), "false");
    EXPECT_PRED2(contains, evaluate("unit.Friend.Friend.Name"), "being null");
    EXPECT_PRED2(contains, evaluate("unit.Computed"), "other properties are not supported");
    EXPECT_PRED2(contains, evaluate("unit.Capture(1)"), "calling Capture is not supported");
    EXPECT_PRED2(contains, evaluate("list[3]"), "there is no element [3]");
    EXPECT_PRED2(contains, evaluate("hidden"), "there is no variable");
    EXPECT_PRED2(contains, evaluate(std::string(100'000, '(')), "stack");

    breakAt("lambda");
    resume();
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("lambda"));
    EXPECT_EQ(scope(0), "this={Unit}; total=1; bonus=100; amount=10; ");
    EXPECT_EQ(evaluate("Home.X"), "3");
    resume();
    EXPECT_EQ(must(result.get()), 114);
}

TEST_F(Attached, StepsOverAnAwait) {
    breakAt("await");
    auto result = call("Wait", 5);
    awaitStop("breakpoint");
    EXPECT_EQ(step("next"), lineOf("resumed"));
    EXPECT_EQ(frames()[0]["name"], "Debuggee.Later(Int32 by)");
    EXPECT_EQ(scope(0), "by=5; before=\"kept\"; ");
    resume();
    EXPECT_EQ(must(result.get()), 24);
}

TEST_F(Attached, StopsAtExceptions) {
    client->request("setExceptionBreakpoints", {{"filters", Json::array({"uncaught"})}});
    auto result = call("Fail", 0);
    EXPECT_EQ(awaitStop("exception"), lineOf("divide"));
    EXPECT_EQ(frames()[1]["line"], lineOf("fail"));
    const Json info = client->request("exceptionInfo", {{"threadId", 1}});
    EXPECT_EQ(info["exceptionId"], "System.DivideByZeroException");
    EXPECT_EQ(info["description"], "Attempted to divide by zero.");
    client->request("setExceptionBreakpoints", {{"filters", Json::array({"all"})}});
    resume();
    EXPECT_EQ(result.get().error().kind, ErrorKind::Exception);

    result = call("Fail", 0);
    for (const int line : {lineOf("fail") - 1, lineOf("fail")}) {
        awaitStop("exception");
        EXPECT_EQ(frames()[1]["line"], line);
        resume();
    }
    EXPECT_FALSE(result.get());
}

TEST_F(Attached, PausesALoop) {
    breakAt("spin", "turns == 0");
    auto result = play([&] { return must(program.function<void()>("Debuggee.Spin"))(); });
    awaitStop("breakpoint");
    clearBreakpoints();
    resume();
    client->request("pause", {{"threadId", 1}});
    EXPECT_EQ(awaitStop("pause"), lineOf("spin"));
    domain.interrupt();
    resume();
    EXPECT_EQ(result.get().error().kind, ErrorKind::Interrupted);
}

TEST_F(Attached, StopsWhereAConditionFails) {
    breakAt("add", "missing > 1");
    auto result = call("Sum", 1);
    EXPECT_PRED2(contains, client->awaitEvent("output")["output"].get<std::string>(), "'missing'");
    awaitStop("breakpoint");
    resume();
    EXPECT_EQ(must(result.get()), 0);
}

TEST_F(Attached, KeepsBreakpointsThroughAReload) {
    breakAt("multiply");
    must(play([&] { return domain.reload({.drop = {"Debuggee"}}); }).get());
    EXPECT_EQ(client->awaitEvent("breakpoint")["breakpoint"]["verified"], false);
    program = must(play([&] { return domain.reloadFile(built("embedded/Debuggee.dll")); }).get()).assemblies.at(0);
    EXPECT_EQ(client->awaitEvent("breakpoint")["breakpoint"]["verified"], true);
    auto result = call("Sum", 1);
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("multiply"));
    EXPECT_EQ(frames()[0]["source"]["path"], SOURCE);
    resume();
    EXPECT_EQ(must(result.get()), 0);
}

TEST_F(Attached, LetsTheScriptGoOnWhenTheClientVanishes) {
    breakAt("add");
    auto result = call("Sum", 100);
    awaitStop("breakpoint");
    client.reset();
    EXPECT_EQ(must(result.get()), 328350);

    // The code is hot by now, and must be translated again.
    EXPECT_EQ(must(call("Sum", 100).get()), 328350);
    connect();
    breakAt("multiply");
    result = call("Sum", 1);
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("multiply"));
    client->request("disconnect");
    EXPECT_EQ(must(result.get()), 0);
}

TEST_F(Attached, SurvivesMalformedMessages) {
    for (const std::string& text :
         {std::string("{"), std::string("[]"), std::string("\xFF"), std::string(R"({"seq":"x"})"),
          std::string(50'000, '[') + std::string(50'000, ']')}) {
        client->sendMessage(text);
        EXPECT_PRED2(contains, client->awaitEvent("output")["output"].get<std::string>(), "ignored");
    }
    EXPECT_EQ(client->attempt("stackTrace")["message"], "no script is stopped");
    EXPECT_EQ(client->attempt("setVariable")["message"], "the request 'setVariable' is not supported");
    EXPECT_EQ(client->attempt("launch")["success"], false);
    Client(server.port()).awaitEnd();

    breakAt("add");
    auto result = call("Sum", 2);
    awaitStop("breakpoint");
    for (const char* command : {"setBreakpoints", "variables", "scopes", "evaluate", "setExceptionBreakpoints"})
        for (const Json& arguments : {Json(7), Json{{"source", 1}, {"variablesReference", -1}, {"frameId", 99}}})
            EXPECT_EQ(client->attempt(command, arguments)["success"], false) << command;
    for (const char* bytes :
         {"POST / HTTP/1.1\r\n", "Content-Length: -1\r\n\r\n", "Content-Length: 99999999999\r\n\r\n"}) {
        client->sendBytes(bytes);
        client->awaitEnd();
        if (result.valid()) {
            EXPECT_EQ(must(result.get()), 1);
        }
        connect();
    }
}

class AttachedWithAllOptimized : public Attached {
protected:
    AttachedWithAllOptimized() : Attached({.tuning = {.hotCalls = 0}}) {}
};

TEST_F(AttachedWithAllOptimized, StillSeesEachFrameAndVariable) {
    breakAt("multiply", "x == 3");
    auto result = call("Sum", 5);
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("multiply"));
    EXPECT_EQ(scope(0, 2), "count=5; sum=5; i=3; ");
    EXPECT_EQ(step("stepOut"), lineOf("turn"));
    EXPECT_EQ(evaluate("sum"), "14");
    resume();
    EXPECT_EQ(must(result.get()), 30);
}

class AttachedWithBudget : public Attached {
protected:
    static constexpr auto kTimeLimit = 1500ms;
    AttachedWithBudget() : Attached({.fuelPerCall = 200'000, .timePerCall = kTimeLimit}) {}
};

TEST_F(AttachedWithBudget, SpendsNoneWhileStopped) {
    breakAt("add", "i == 0");
    auto result = call("Sum", 5000);
    awaitStop("breakpoint");
    std::this_thread::sleep_for(kTimeLimit);
    clearBreakpoints();
    resume();
    must(result.get());
}

TEST(DebugServer, MayOutliveItsDomainAndIsItsOnlyOne) {
    std::optional domain = must(Domain::create(sharedRuntime()));
    Domain other = must(Domain::create(sharedRuntime()));
    DebugServer server = must(DebugServer::listen(*domain, 0));
    EXPECT_PRED2(contains, messageOf(DebugServer::listen(*domain, 0)), "already");
    EXPECT_PRED2(contains, messageOf(DebugServer::listen(other, server.port())), "cannot listen");
    Client client(server.port());
    EXPECT_FALSE(server.waitForClient(20ms));
    domain.reset();
    client.awaitEvent("terminated");
    server.poll();
    EXPECT_FALSE(server.waitForClient());
}

class Command : public testing::Test, protected Editor {
protected:
    Command() {
        int requests[2], answers[2];
        if (pipe2(requests, O_CLOEXEC) != 0 || pipe2(answers, O_CLOEXEC) != 0) throw std::runtime_error("no pipes");
        posix_spawn_file_actions_t files;
        posix_spawn_file_actions_init(&files);
        posix_spawn_file_actions_adddup2(&files, requests[0], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&files, answers[1], STDOUT_FILENO);
        const char* const arguments[] = {COMMAND, "debug", nullptr};
        const int error = posix_spawn(&child_, COMMAND, &files, nullptr, const_cast<char**>(arguments), environ);
        posix_spawn_file_actions_destroy(&files);
        close(requests[0]);
        close(answers[1]);
        client.emplace(answers[0], requests[1]);
        if (error != 0) throw std::runtime_error("cannot start " COMMAND);
    }
    ~Command() override { leave(); }

    /// Returns the exit code.
    int leave() {
        client.reset();
        int status = 0;
        if (child_ != 0) waitpid(std::exchange(child_, 0), &status, 0);
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

private:
    pid_t child_ = 0;
};

TEST_F(Command, LaunchesAProgram) {
    begin("launch", {{"program", built("Debuggee.dll").string()}, {"args", {"a", "b", "c"}}, {"stopOnEntry", true}});
    EXPECT_EQ(breakAt("main")["verified"], true);
    client->request("configurationDone");
    EXPECT_EQ(awaitStop("entry"), lineOf("main") - 1);
    resume();
    EXPECT_EQ(awaitStop("breakpoint"), lineOf("main"));
    EXPECT_EQ(evaluate("arguments[2]"), "\"c\"");
    resume();
    EXPECT_EQ(client->awaitEvent("output")["output"], "sum 5\n");
    EXPECT_EQ(client->awaitEvent("exited")["exitCode"], 3);
    client->awaitEvent("terminated");
    client->request("disconnect");
    EXPECT_EQ(leave(), 3);
}

TEST_F(Command, ReportsAProgramThatCannotBeLoaded) {
    begin("launch", {{"program", built("Absent.dll").string()}});
    EXPECT_PRED2(contains, client->awaitEvent("output")["output"].get<std::string>(), "cannot read");
    EXPECT_EQ(client->awaitEvent("exited")["exitCode"], 65);
}

} // namespace
} // namespace codicil
