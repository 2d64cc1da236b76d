#include "embed/tools/connection.h"

#include <charconv>
#include <utility>

namespace codicil::embed {
namespace {

// It must come first, which also keeps out a web page that posts to the port.
constexpr std::string_view kLengthHeader = "Content-Length: ", kHeaderEnd = "\r\n\r\n";
constexpr std::size_t kMaxHeaderSize = 1024, kMaxMessageSize = std::size_t{1} << 20, kMaxUnsent = std::size_t{16} << 20;
constexpr int kPatience = 1000; ///< Milliseconds, for a client that has fallen far behind.

} // namespace

Connection::~Connection() {
    close();
    stopListening();
}

std::uint16_t Connection::listen(std::uint16_t port) {
    const vm::Listener listener = vm::listenOnLoopback(port);
    listener_ = listener.descriptor;
    return listener.port;
}

void Connection::use(int input, int output) {
    input_ = input;
    output_ = output;
}

void Connection::accept() {
    const int client = isListening() ? vm::acceptClient(listener_) : vm::kNoDescriptor;
    if (client == vm::kNoDescriptor) return;
    if (isOpen()) return vm::closeDescriptor(client);
    use(client, client);
    ownsClient_ = true;
}

void Connection::wait(int milliseconds) {
    if (received_.find(kHeaderEnd) != std::string::npos) milliseconds = std::min(milliseconds, 1);
    vm::waitForDescriptors(listener_, input_, unsent_.empty() ? vm::kNoDescriptor : output_, milliseconds);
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
    while (!message && isOpen()) {
        char buffer[4096];
        const std::optional<std::size_t> count = vm::readAvailable(input_, buffer);
        if (count == 0) break;
        if (count) received_.append(buffer, *count);
        else close();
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
        if (ownsClient_ || !vm::waitForDescriptors(vm::kNoDescriptor, vm::kNoDescriptor, output_, kPatience))
            return close();
        flush();
    }
}

void Connection::flush() {
    std::size_t sent = 0;
    while (sent < unsent_.size()) {
        const std::optional<std::size_t> count = vm::writeWhatFits(output_, std::string_view(unsent_).substr(sent));
        if (!count) return close();
        if (count == 0) break;
        sent += *count;
    }
    unsent_.erase(0, sent);
}

void Connection::close() {
    if (std::exchange(ownsClient_, false)) vm::closeDescriptor(input_);
    use(vm::kNoDescriptor, vm::kNoDescriptor);
    received_ = unsent_ = std::string();
}

void Connection::stopListening() {
    if (isListening()) vm::closeDescriptor(std::exchange(listener_, vm::kNoDescriptor));
}

} // namespace codicil::embed
