// The editor's end of the Debug Adapter Protocol. Whatever goes wrong throws, and so fails the test.
#pragma once

#include "tests/debugger/debuggee.h"

#include <netinet/in.h>
#include <nlohmann/json.hpp>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <deque>

namespace codicil {

using Json = nlohmann::json;

class Client {
public:
    /// It owns both.
    Client(int input, int output) : input_(input), output_(output) {}
    explicit Client(std::uint16_t port) : input_(socket(AF_INET, SOCK_STREAM, 0)), output_(dup(input_)) {
        const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
        if (connect(input_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
            throw std::runtime_error("cannot connect");
    }
    Client(const Client&) = delete;
    ~Client() {
        close(input_);
        close(output_);
    }

    void sendBytes(std::string_view bytes) const {
        if (write(output_, bytes.data(), bytes.size()) != std::ssize(bytes)) throw std::runtime_error("cannot send");
    }
    void sendMessage(const std::string& text) const {
        sendBytes("Content-Length: " + std::to_string(text.size()) + "\r\n\r\n" + text);
    }

    /// The whole response.
    Json attempt(const std::string& command, const Json& arguments = Json::object()) {
        sendMessage(
            Json{{"seq", ++sequence_}, {"type", "request"}, {"command", command}, {"arguments", arguments}}.dump());
        for (;;) {
            Json message = receive();
            if (message.value("request_seq", 0) == sequence_) return message;
            events_.push_back(std::move(message));
        }
    }

    /// The body of a response that must be a success.
    Json request(const std::string& command, const Json& arguments = Json::object()) {
        const Json response = attempt(command, arguments);
        if (response["success"] != true) throw std::runtime_error(response.dump());
        return response.value("body", Json());
    }

    /// The body of the next event of that name. Others before it are dropped.
    Json awaitEvent(const std::string& name) {
        for (;; events_.pop_front()) {
            if (events_.empty()) events_.push_back(receive());
            if (events_.front().value("event", "") == name)
                return std::exchange(events_.front(), Json::object())["body"];
        }
    }

    /// Returns once the server has closed the connection.
    void awaitEnd() {
        while (readMore()) {
        }
    }

private:
    bool readMore() {
        constexpr int kHangLimit = 120'000;
        pollfd entry{input_, POLLIN, 0};
        if (poll(&entry, 1, kHangLimit) != 1) throw std::runtime_error("the server does not answer");
        char buffer[4096];
        const ssize_t count = read(input_, buffer, sizeof(buffer));
        if (count > 0) received_.append(buffer, static_cast<std::size_t>(count));
        return count > 0;
    }

    Json receive() {
        for (;;) {
            if (const std::size_t end = received_.find("\r\n\r\n"); end != std::string::npos) {
                const std::size_t size = std::stoul(received_.substr(received_.find(':') + 1, 16));
                if (received_.size() >= end + 4 + size) {
                    Json message = Json::parse(received_.substr(end + 4, size));
                    received_.erase(0, end + 4 + size);
                    return message;
                }
            }
            if (!readMore()) throw std::runtime_error("the server has closed the connection");
        }
    }

    int input_, output_, sequence_ = 0;
    std::string received_;
    std::deque<Json> events_;
};

} // namespace codicil
