#include "vm/runtime/code.h"

namespace codicil::vm {

Code* newCode(Arena& arena, const ir::Graph& graph, const TranslationRequest& request, std::uint32_t size,
              const std::function<std::uint32_t(const ir::Block* root)>& offsetOf) {
    auto* code = new (arena.allocate(sizeof(Code) + size)) Code();
    code->incomingSize = graph.fixedSize;
    code->size = size;
    code->tier = request.tier;
    code->method = request.method;
    code->frames = arena.copy(graph.frames);
    const std::span<CodeRegion> regions = arena.array<CodeRegion>(graph.regions.size());
    for (const ir::Region* region : graph.regions)
        regions[region->id] = {region->kind,
                               region->parent ? region->parent->id : kNoRegion,
                               offsetOf(region->handler),
                               region->filter ? offsetOf(region->filter) : 0,
                               region->state->offset,
                               region->catchType};
    code->regions = regions;
    return code;
}

std::pair<const char*, FailureKind> failureOf(Arena& arena, const ir::Inst* inst) {
    if (inst->op == ir::Op::Unreachable)
        return {"control reached code that could not be translated", FailureKind::BadImage};
    const std::string& message = inst->failure->message;
    return {arena.copy(std::span(message.c_str(), message.size() + 1)).data(), inst->failure->kind};
}

std::uint32_t FrameLayout::grow(std::size_t size) {
    constexpr std::size_t kMaxFrameSize = std::size_t{1} << 29;
    if (size_ + size > kMaxFrameSize)
        fail(FailureKind::BadImage, "a method needs a frame of over {} bytes", kMaxFrameSize);
    return std::exchange(size_, static_cast<std::uint32_t>(size_ + alignUp(size, ir::kSlotSize)));
}

std::uint32_t FrameLayout::place(ir::Local* local) {
    if (local->offset == ir::Local::kUnplaced) local->offset = grow(local->size);
    return local->offset;
}

} // namespace codicil::vm
