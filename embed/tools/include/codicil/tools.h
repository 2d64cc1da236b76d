// The parts of Codicil that speak JSON, in the optional library codicil::tools: a debug server, and profile files.
#pragma once

#include <codicil/codicil.h>

namespace codicil {

namespace embed {
class DebugSession;
}

/// The file's text. It has two views, time and allocated bytes; `name` is their title.
std::string toSpeedscope(const Profile& profile, std::string_view name);

/// What a client's `launch` request asks for.
struct DebugLaunch {
    std::filesystem::path program; ///< It may be empty.
    std::vector<std::string> arguments;
};

/// A Debug Adapter Protocol server for one domain. It has no thread: use it on the domain's, which it holds for as
/// long as a script is stopped. Scripts run at full speed while no client is connected. Nothing that a client sends,
/// and no failure of the connection, is an error to the host; the client is dropped, and scripts go on. The server may
/// outlive its domain, and then does nothing.
class DebugServer {
public:
    /// Waits for clients that `attach` on 127.0.0.1, one at a time. Any process on the machine can connect, and can
    /// then stop scripts and read their data. With zero, the system picks the port. Fails with Misuse if the port
    /// cannot be had, if the domain has a server already, or inside one of its calls.
    static Result<DebugServer> listen(Domain& domain, std::uint16_t port);
    /// Talks to one client that will `launch`, through file descriptors that stay the caller's. When that client
    /// leaves, the running call is interrupted. Writing to a pipe that is closed at that moment raises SIGPIPE.
    static Result<DebugServer> serve(Domain& domain, int input, int output);

    DebugServer(DebugServer&&) noexcept = default;
    DebugServer& operator=(DebugServer&& other) noexcept;
    /// Tells the client that the session has ended.
    ~DebugServer();

    /// Zero unless it listens.
    [[nodiscard]] std::uint16_t port() const;
    [[nodiscard]] bool isConnected() const;

    /// Accepts a client and answers its requests, without waiting. Call it once a frame.
    void poll();
    /// Polls until a client asks to launch or attach. Load the program next, so that its breakpoints bind as they are
    /// set. Empty if the only client has left.
    std::optional<DebugLaunch> waitForLaunch();
    /// Polls until a client has set its breakpoints. False if the time runs out, or if the only client has left.
    bool waitForClient(std::optional<std::chrono::milliseconds> timeout = std::nullopt);

    /// Shows UTF-8 text in the client's console.
    void print(std::string_view text, bool isError = false);
    /// Tells the client that the program has ended, and gives it a moment to disconnect.
    void reportExit(int exitCode);

private:
    explicit DebugServer(std::shared_ptr<embed::DebugSession> session) : session_(std::move(session)) {}

    std::shared_ptr<embed::DebugSession> session_;
};

} // namespace codicil
