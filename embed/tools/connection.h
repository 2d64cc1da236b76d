// Carries the protocol's messages, each after a Content-Length header. Nothing here blocks unless it is told to.
#pragma once

#include "vm/platform/descriptors.h"

#include <string>

namespace codicil::embed {

class Connection {
public:
    Connection() = default;
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    /// On loopback. Returns the port. Throws std::system_error.
    std::uint16_t listen(std::uint16_t port);
    /// They stay the caller's.
    void use(int input, int output);

    [[nodiscard]] bool isOpen() const { return input_ != vm::kNoDescriptor; }
    [[nodiscard]] bool isListening() const { return listener_ != vm::kNoDescriptor; }
    [[nodiscard]] bool isUsable() const { return isOpen() || isListening(); }

    /// Takes in a waiting client, or turns it away if there is one already.
    void accept();
    /// Returns when there may be something to accept or to receive, or the time is up.
    void wait(int milliseconds);
    /// The next whole message. The end of the input, or a header that is malformed, closes the connection.
    std::optional<std::string> receive();
    /// A client that leaves too much unread is dropped.
    void send(std::string_view message);
    void close();
    void stopListening();

private:
    std::optional<std::string> takeMessage();
    void flush();

    int listener_ = vm::kNoDescriptor, input_ = vm::kNoDescriptor, output_ = vm::kNoDescriptor;
    bool ownsClient_ = false;
    std::string received_, unsent_;
};

} // namespace codicil::embed
