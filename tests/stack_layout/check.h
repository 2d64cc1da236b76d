#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace codicil::stack_layout {

/// A mistake to make around every route, to show that the check can fail.
enum class Fault : std::uint8_t { None, OffsetByOne, NoSignExtension };

/// Makes a signature and values from any bytes, and calls by every route. Returns the first invariant that is broken,
/// or nothing.
std::string checkCall(std::span<const std::uint8_t> input, Fault fault = Fault::None);

} // namespace codicil::stack_layout
