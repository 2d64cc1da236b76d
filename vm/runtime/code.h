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

#include <functional>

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

    // In a compiled method, the instructions only lead into machine code.
    std::span<const std::byte> machineCode;
    const void* machineEntry = nullptr;       ///< For other machine code to call.
    std::span<const std::uint32_t> hostCalls; ///< Where `ip` is while the host is called with no C++ in between.

    [[nodiscard]] const std::byte* instructions() const { return reinterpret_cast<const std::byte*>(this + 1); }
    /// `address` is past the start of an instruction, and no further than its end.
    [[nodiscard]] const CodeSite& siteAt(const std::byte* address) const;
};

/// With room for `size` bytes of instructions, and all that comes straight from the graph and the request.
Code* newCode(Arena& arena, const ir::Graph& graph, const TranslationRequest& request, std::uint32_t size,
              const std::function<std::uint32_t(const ir::Block* root)>& offsetOf);

/// The message, kept in the arena, and the kind of a Fail or an Unreachable.
std::pair<const char*, FailureKind> failureOf(Arena& arena, const ir::Inst* inst);

/// Hands out whole slots of a frame. Fails with BadImage if that grows too large.
class FrameLayout {
public:
    explicit FrameLayout(std::uint32_t fixedSize) : size_(fixedSize) {}

    std::uint32_t grow(std::size_t size);
    std::uint32_t place(ir::Local* local);
    [[nodiscard]] std::uint32_t windowOffset() const { return size_ + sizeof(FrameHeader); }

private:
    std::uint32_t size_;
};

} // namespace codicil::vm
