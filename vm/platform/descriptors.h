// The pipes and sockets of the debug server. The VM itself uses none, so a game without that server links none of this.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace codicil::vm {

inline constexpr int kNoDescriptor = -1;

struct Listener {
    int descriptor;
    std::uint16_t port;
};

/// Throws std::system_error.
Listener listenOnLoopback(std::uint16_t port);
/// A client that is waiting, or else kNoDescriptor.
int acceptClient(int listener);
void closeDescriptor(int descriptor);

/// These two never block. They return how many bytes they have moved, or nothing once the other side is gone.
std::optional<std::size_t> readAvailable(int descriptor, std::span<char> buffer);
std::optional<std::size_t> writeWhatFits(int descriptor, std::string_view bytes);

/// Returns false if the time ran out before one of them was ready. It passes over any that is kNoDescriptor.
bool waitForDescriptors(int listener, int input, int output, int milliseconds);

} // namespace codicil::vm
