#include "vm/interp/interpreter.h"
#include "vm/interp/opcodes.h"
#include "vm/types/names.h"

namespace codicil::vm::interp {
namespace {

/// "s3" is a slot of the frame, and "a1" one of the callee's arguments.
std::string slotName(const Code& code, std::uint32_t offset) {
    const bool isArgument = offset >= code.windowOffset;
    if (isArgument) offset -= code.windowOffset;
    const std::string name = fmt::format("{}{}", isArgument ? 'a' : 's', offset / ir::kSlotSize);
    return offset % ir::kSlotSize == 0 ? name : fmt::format("{}+{}", name, offset % ir::kSlotSize);
}

std::string immediateText(Tag tag, const std::byte* at) {
    switch (tag) {
    case Tag::I32: return fmt::format("{}", readAs<I32>(at));
    case Tag::F32: return fmt::format("{}", readAs<F32>(at));
    case Tag::F64: return fmt::format("{}", readAs<F64>(at));
    default:
        const auto value = readAs<I64>(at);
        return value >> 40 > 0 ? fmt::format("{:#x}", value) : fmt::format("{}", value);
    }
}

std::string operandText(const Code& code, const OperandInfo& operand, const std::byte* at) {
    switch (operand.role) {
    case Role::In:
    case Role::Out:
    case Role::Result: return slotName(code, readAs<U32>(at));
    case Role::Frame: return '&' + slotName(code, readAs<U32>(at));
    case Role::Argument:
        return fmt::format("{}={}", slotName(code, readAs<U32>(at + 4)), slotName(code, readAs<U32>(at)));
    case Role::ResultPiece: return fmt::format("result+{}={}", readAs<U32>(at + 4), slotName(code, readAs<U32>(at)));
    case Role::Target: return fmt::format("@{:04x}", readAs<const std::byte*>(at) - code.instructions());
    case Role::Type: return nameOf(readAs<Type*>(at));
    case Role::Method: return nameOf(readAs<Method*>(at));
    default: return operand.size == 1 ? fmt::format("{}", readAs<bool>(at)) : immediateText(operand.tag, at);
    }
}

} // namespace

std::string disassemble(const Code& code) {
    std::string text = fmt::format("{}\n; {} code, {} bytes; frame of {} slots\n", canonicalSignature(code.method),
                                   code.tier == Tier::Hot ? "hot" : "cold", code.size, code.frameSize / ir::kSlotSize);
    for (std::uint32_t offset = 0; offset < code.size;) {
        const std::byte* ip = code.instructions() + offset;
        const OpcodeInfo& info = infoOf(opcodeAt(ip));
        std::string line =
            fmt::format("{:04x} {}{}", offset, readAs<Handler>(ip) == info.handler ? ' ' : '+', info.name);
        const std::byte* at = ip + sizeof(Handler);
        for (const OperandInfo& operand : info.operands) {
            line += (&operand == info.operands.data() ? " " : ", ") + operandText(code, operand, at);
            at += operand.size;
        }
        const ir::Site site = code.siteAt(ip + 1).site;
        text += fmt::format("{:<56} ; IL_{:04x}{}\n", line, site.ilOffset,
                            site.frame == 0 ? "" : fmt::format(" of {}", code.frames[site.frame].method->name));
        offset += info.size;
    }
    for (const CodeRegion& region : code.regions) {
        const std::string test = region.kind == ir::Region::Kind::Catch ? "catch " + nameOf(region.catchType)
                                 : region.kind == ir::Region::Kind::Filter
                                     ? fmt::format("filter @{:04x}", region.filter)
                                     : "cleanup";
        text += fmt::format("; region {}: {}, handler @{:04x}\n", &region - code.regions.data(), test, region.handler);
    }
    return text;
}

} // namespace codicil::vm::interp
