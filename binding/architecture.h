#pragma once

#include <cstdint>
#include <optional>

namespace codicil::binding {

/// An instruction set with its C calling convention: System V, and AAPCS64.
enum class Architecture : std::uint8_t { X64, AArch64 };

#if defined(__x86_64__) && !defined(_WIN32)
inline constexpr std::optional<Architecture> kHostArchitecture = Architecture::X64;
#elif defined(__aarch64__) && defined(__linux__)
inline constexpr std::optional<Architecture> kHostArchitecture = Architecture::AArch64;
#else
inline constexpr std::optional<Architecture> kHostArchitecture;
#endif

} // namespace codicil::binding
