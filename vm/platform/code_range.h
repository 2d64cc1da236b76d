#pragma once

#include <cstddef>

namespace codicil::vm {

/// Reserves inaccessible pages for machine code, near the program's own if there is room: processors predict a call
/// faster when its target is close. Returns null if there is no address space.
std::byte* reserveCodeRange(std::size_t size);
void releaseCodeRange(std::byte* start, std::size_t size);

} // namespace codicil::vm
