#include "embed/root.h"
#include "embed/tools/debug_session.h"

namespace codicil {
namespace {

using embed::DebugSession;

constexpr int kWaitSlice = 10; ///< Milliseconds.

/// The domain's hold on a session, which ends with either of them.
class Attachment final : public embed::Tool {
public:
    explicit Attachment(std::shared_ptr<DebugSession> session) : session_(std::move(session)) {}
    ~Attachment() override { session_->moveTo(nullptr); }

    void moveTo(vm::Domain& domain) override { session_->moveTo(&domain); }
    void callBegins() override { session_->callBegins(); }
    void callEnds() override { session_->callEnds(); }

    static bool is(const std::shared_ptr<Tool>& tool) { return dynamic_cast<Attachment*>(tool.get()) != nullptr; }
    static bool hasEnded(const std::shared_ptr<Tool>& tool) {
        return is(tool) && !static_cast<Attachment&>(*tool).session_->connection.isUsable();
    }

private:
    std::shared_ptr<DebugSession> session_;
};

template <class Connect>
Result<std::shared_ptr<DebugSession>> attach(const Domain& domain, const Connect& connect) try {
    embed::DomainState& state = *embed::Internals::stateOf(domain);
    if (std::optional<Error> error = state.refusalBetweenCalls("start a debug server")) return *std::move(error);
    std::erase_if(state.tools, Attachment::hasEnded);
    if (std::ranges::any_of(state.tools, Attachment::is))
        return Error{ErrorKind::Misuse, "the domain has a debug server already"};
    auto session = std::make_shared<DebugSession>(state);
    connect(*session);
    state.tools.push_back(std::make_shared<Attachment>(session));
    return session;
} catch (const std::system_error& error) {
    return Error{ErrorKind::Misuse, fmt::format("cannot listen for a debugger: {}", error.code().message())};
} catch (...) {
    return embed::currentError();
}

} // namespace

Result<DebugServer> DebugServer::listen(Domain& domain, std::uint16_t port) {
    const auto session = attach(domain, [&](DebugSession& made) { made.port = made.connection.listen(port); });
    return session ? Result<DebugServer>(DebugServer(*session)) : session.error();
}

Result<DebugServer> DebugServer::serve(Domain& domain, int input, int output) {
    const auto session = attach(domain, [&](DebugSession& made) { made.connection.use(input, output); });
    return session ? Result<DebugServer>(DebugServer(*session)) : session.error();
}

DebugServer& DebugServer::operator=(DebugServer&& other) noexcept {
    DebugServer replaced(std::move(other));
    std::swap(session_, replaced.session_);
    return *this;
}

DebugServer::~DebugServer() {
    if (!session_ || !session_->state) return;
    session_->end();
    // Code that is running still has probes, so the session must then stay with the domain.
    if (!session_->state->isBusy()) std::erase_if(session_->state->tools, Attachment::hasEnded);
}

std::uint16_t DebugServer::port() const { return session_->port; }

bool DebugServer::isConnected() const { return session_->connection.isOpen(); }

void DebugServer::poll() { session_->pump(0); }

std::optional<DebugLaunch> DebugServer::waitForLaunch() {
    while (!session_->launch() && session_->connection.isUsable()) session_->pump(kWaitSlice);
    return session_->launch();
}

bool DebugServer::waitForClient(std::optional<std::chrono::milliseconds> timeout) {
    const auto start = std::chrono::steady_clock::now();
    while (!session_->isConfigured() && session_->connection.isUsable() &&
           (!timeout || std::chrono::steady_clock::now() - start < *timeout))
        session_->pump(kWaitSlice);
    return session_->isConfigured();
}

void DebugServer::print(std::string_view text, bool isError) { session_->print(text, isError ? "stderr" : "stdout"); }

void DebugServer::reportExit(int exitCode) { session_->reportExit(exitCode); }

} // namespace codicil
