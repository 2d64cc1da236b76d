#include "vm/platform/descriptors.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <system_error>

namespace codicil::vm {
namespace {

/// The events that have happened, which may include errors.
int eventsOf(int descriptor, short wanted) {
    pollfd entry{descriptor, wanted, 0};
    return poll(&entry, 1, 0) > 0 ? entry.revents : 0;
}

std::optional<std::size_t> bytesMoved(ssize_t result) {
    if (result > 0) return result;
    return result < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<std::size_t>(0) : std::nullopt;
}

void enable(int socket, int level, int option) {
    const int on = 1;
    setsockopt(socket, level, option, &on, sizeof(on));
}

} // namespace

Listener listenOnLoopback(std::uint16_t port) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    const int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0) throw std::system_error(errno, std::generic_category());
    enable(listener, SOL_SOCKET, SO_REUSEADDR);
    if (bind(listener, generic, size) != 0 || listen(listener, 4) != 0 || getsockname(listener, generic, &size) != 0) {
        const int error = errno;
        close(listener);
        throw std::system_error(error, std::generic_category());
    }
    return {listener, ntohs(address.sin_port)};
}

int acceptClient(int listener) {
    const int client = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (client != kNoDescriptor) enable(client, IPPROTO_TCP, TCP_NODELAY);
    return client;
}

void closeDescriptor(int descriptor) { close(descriptor); }

std::optional<std::size_t> readAvailable(int descriptor, std::span<char> buffer) {
    return eventsOf(descriptor, POLLIN) == 0 ? 0 : bytesMoved(read(descriptor, buffer.data(), buffer.size()));
}

std::optional<std::size_t> writeWhatFits(int descriptor, std::string_view bytes) {
    const int events = eventsOf(descriptor, POLLOUT);
    if (events == 0) return 0;
    if (events != POLLOUT) return std::nullopt;
    const ssize_t sent = send(descriptor, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0 || errno != ENOTSOCK) return bytesMoved(sent);
    // A pipe that is ready takes this much without blocking.
    return bytesMoved(write(descriptor, bytes.data(), std::min<std::size_t>(bytes.size(), PIPE_BUF)));
}

bool waitForDescriptors(int listener, int input, int output, int milliseconds) {
    pollfd entries[] = {{listener, POLLIN, 0}, {input, POLLIN, 0}, {output, POLLOUT, 0}};
    return poll(entries, std::size(entries), milliseconds) > 0;
}

} // namespace codicil::vm
