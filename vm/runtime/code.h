// Translated code, and the frames that it runs in.
//
// A frame is a window of the domain's one StackData array:
//
//     header | arguments | variables and temporaries | the callee's header | the callee's arguments
//            ^ frame                                                       ^ frame + windowOffset
//
// Operands are byte offsets from `frame`. The unwinder, stack traces and the collector walk only the chain of headers.
#pragma once

#include "vm/translate/translate.h"

namespace codicil::vm {

struct FrameHeader {
    std::byte* caller;
    const std::byte* returnAddress; ///< In the caller's code, just past the call.
    const Code* code;
    std::byte* result; ///< Where the result goes; it overlaps no argument.
};
static_assert(sizeof(FrameHeader) % ir::kSlotSize == 0);

inline FrameHeader& headerOf(std::byte* frame) { return reinterpret_cast<FrameHeader*>(frame)[-1]; }

inline constexpr std::uint32_t kNoRegion = ~0U;

/// Holds from `offset` up to the next entry.
struct CodeSite {
    std::uint32_t offset;
    std::uint32_t region; ///< The innermost.
    ir::Site site;
};

/// An ir::Region, with offsets into the code and the frame.
struct CodeRegion {
    ir::Region::Kind kind;
    std::uint32_t parent;
    std::uint32_t handler;
    std::uint32_t filter;
    std::uint32_t state;
    Type* catchType;
};

/// Its instructions follow it in memory.
struct Code {
    std::uint32_t frameSize = 0; ///< Up to the end of the callee's arguments.
    std::uint32_t windowOffset = 0;
    std::uint32_t incomingSize = 0; ///< The part of the frame that holds values on entry.
    std::uint32_t size = 0;
    Tier tier = Tier::Cold;
    Method* method = nullptr; ///< Null in a boundary frame, through which C++ has called in.
    std::span<const CodeSite> sites;
    std::span<const ir::InlineFrame> frames;
    std::span<const CodeRegion> regions;
    std::span<const std::uint32_t> abortPoints; ///< The offsets of the blocks that are such, ascending.

    [[nodiscard]] const std::byte* instructions() const { return reinterpret_cast<const std::byte*>(this + 1); }
    /// `address` is past the start of an instruction, and no further than its end.
    [[nodiscard]] const CodeSite& siteAt(const std::byte* address) const;
};

} // namespace codicil::vm
