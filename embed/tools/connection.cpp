#include "embed/tools/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <charconv>
#include <climits>
#include <system_error>
#include <utility>

namespace codicil::embed {
namespace {

// It must come first, which also keeps out a web page that posts to the port.
constexpr std::string_view kLengthHeader = "Content-Length: ", kHeaderEnd = "\r\n\r\n";
constexpr std::size_t kMaxHeaderSize = 1024, kMaxMessageSize = std::size_t{1} << 20, kMaxUnsent = std::size_t{16} << 20;
constexpr int kPatience = 1000; ///< Milliseconds, for a client that has fallen far behind.

/// The events that have happened, which may include errors.
int eventsOf(int descriptor, short wanted, int milliseconds = 0) {
    pollfd entry{descriptor, wanted, 0};
    return poll(&entry, 1, milliseconds) > 0 ? entry.revents : 0;
}

bool isPassing(int error) { return error == EAGAIN || error == EINTR; }

void enable(int socket, int level, int option) {
    const int on = 1;
    setsockopt(socket, level, option, &on, sizeof(on));
}

} // namespace

Connection::~Connection() {
    close();
    stopListening();
}

std::uint16_t Connection::listen(std::uint16_t port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    listener_ = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener_ >= 0) enable(listener_, SOL_SOCKET, SO_REUSEADDR);
    if (listener_ < 0 || bind(listener_, generic, size) != 0 || ::listen(listener_, 4) != 0 ||
        getsockname(listener_, generic, &size) != 0)
        throw std::system_error(errno, std::generic_category());
    return ntohs(address.sin_port);
}

void Connection::use(int input, int output) {
    input_ = input;
    output_ = output;
}

void Connection::accept() {
    const int client = isListening() ? accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
    if (client < 0) return;
    if (isOpen()) return void(::close(client));
    enable(client, IPPROTO_TCP, TCP_NODELAY);
    use(client, client);
    ownsClient_ = true;
}

void Connection::wait(int milliseconds) {
    if (received_.find(kHeaderEnd) != std::string::npos) milliseconds = std::min(milliseconds, 1);
    pollfd entries[] = {{listener_, POLLIN, 0}, {input_, POLLIN, 0}, {unsent_.empty() ? -1 : output_, POLLOUT, 0}};
    poll(entries, std::size(entries), milliseconds);
}

std::optional<std::string> Connection::takeMessage() {
    const std::size_t headerSize = received_.find(kHeaderEnd);
    const std::string_view header = std::string_view(received_).substr(0, headerSize);
    std::size_t size = 0;
    bool isMalformed =
        header.size() > kMaxHeaderSize || !kLengthHeader.starts_with(header.substr(0, kLengthHeader.size()));
    if (!isMalformed && headerSize != std::string::npos) {
        const std::string_view digits = header.substr(std::min(header.size(), kLengthHeader.size()));
        const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
        isMalformed = error != std::errc() || *end != '\r' || size > kMaxMessageSize;
    }
    if (isMalformed) close();
    if (isMalformed || headerSize == std::string::npos || received_.size() < headerSize + kHeaderEnd.size() + size)
        return std::nullopt;
    std::string message = received_.substr(headerSize + kHeaderEnd.size(), size);
    received_.erase(0, headerSize + kHeaderEnd.size() + size);
    return message;
}

std::optional<std::string> Connection::receive() {
    flush();
    std::optional<std::string> message = takeMessage();
    while (!message && isOpen() && eventsOf(input_, POLLIN) != 0) {
        char buffer[4096];
        const ssize_t count = read(input_, buffer, sizeof(buffer));
        if (count < 0 && isPassing(errno)) break;
        if (count <= 0) close();
        else received_.append(buffer, static_cast<std::size_t>(count));
        message = takeMessage();
    }
    return message;
}

void Connection::send(std::string_view message) {
    if (!isOpen()) return;
    unsent_.append(kLengthHeader).append(std::to_string(message.size())).append(kHeaderEnd).append(message);
    flush();
    while (unsent_.size() > kMaxUnsent) {
        // A game must not wait. A program that the client has launched can, so that none of its output is lost.
        if (ownsClient_ || eventsOf(output_, POLLOUT, kPatience) == 0) return close();
        flush();
    }
}

void Connection::flush() {
    std::size_t sent = 0;
    while (sent < unsent_.size()) {
        const int events = eventsOf(output_, POLLOUT);
        if (events == 0) break;
        if (events != POLLOUT) return close();
        // A pipe that is ready takes this much without blocking.
        const std::size_t size = unsent_.size() - sent;
        ssize_t count = ::send(output_, &unsent_[sent], size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno == ENOTSOCK)
            count = write(output_, &unsent_[sent], std::min<std::size_t>(size, PIPE_BUF));
        if (count < 0 && isPassing(errno)) break;
        if (count <= 0) return close();
        sent += static_cast<std::size_t>(count);
    }
    unsent_.erase(0, sent);
}

void Connection::close() {
    if (std::exchange(ownsClient_, false)) ::close(input_);
    use(-1, -1);
    received_ = unsent_ = std::string();
}

void Connection::stopListening() {
    if (isListening()) ::close(std::exchange(listener_, -1));
}

} // namespace codicil::embed
