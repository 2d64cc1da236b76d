#include "vm/interp/checker.h"

#include "vm/interp/interpreter.h"
#include "vm/translate/translate.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

#include <cstdlib>

namespace codicil::vm::interp {
namespace {

constexpr std::uint8_t kUnwritten = 0;
constexpr std::uint8_t shadowFor(Tag tag) { return static_cast<std::uint8_t>(tag) + 1; }
constexpr std::uint8_t kRaw = shadowFor(Tag::Any);

} // namespace

Checker::Shadow* Checker::shadowOf(const std::byte* address) const {
    return reinterpret_cast<Shadow*>(domain_.shadowTags.data()) + (address - domain_.stack.data());
}

void Checker::report(const Code& code, std::string_view problem) const {
    writeStandardError(
        fmt::format("checked build: at {:04x}, {}\n{}", domain_.ip - code.instructions(), problem, disassemble(code)));
    std::abort();
}

Checker::Shadow Checker::read(const Code& code, std::uint32_t offset, Tag tag) const {
    if (offset >= code.frameSize) report(code, "an operand lies outside the frame");
    const Shadow shadow = *shadowOf(domain_.frame + offset);
    if (shadow == kUnwritten) report(code, fmt::format("the slot at {} is read before it is written", offset));
    if (tag != Tag::Any && shadow != kRaw && shadow != shadowFor(tag))
        report(code, fmt::format("the slot at {} holds another type", offset));
    return shadow;
}

void Checker::write(const Code& code, std::uint32_t offset, Shadow shadow) const {
    if (offset + sizeof(U64) > code.frameSize) report(code, "an operand lies outside the frame");
    // A piece that lies within these eight bytes must be written after them.
    std::fill_n(shadowOf(domain_.frame + offset), sizeof(U64), kUnwritten);
    *shadowOf(domain_.frame + offset) = shadow;
}

void Checker::noteTransfer(const Code& code) {
    const auto fill = [&](std::uint32_t from, std::uint32_t to, Shadow shadow) {
        std::fill(shadowOf(domain_.frame + from), shadowOf(domain_.frame + to), shadow);
    };
    const bool isSameFrame = domain_.frame == lastFrame_;
    const bool isEntry = domain_.frame > lastFrame_ || (isSameFrame && &code != lastCode_);
    // Only a call instruction tags arguments; C++ and cold code leave them as plain memory.
    if (isEntry && (!lastWasCall_ || isSameFrame)) fill(0, code.incomingSize, kRaw);
    else if (isEntry) {
        // A struct is memory, which the callee may read in other pieces than the caller wrote.
        const Signature& signature = signatureOf(code.method);
        const std::vector<std::uint32_t> offsets = argumentOffsets(signature);
        for (std::size_t i = 0, at = signature.hasThis ? 1 : 0; i < signature.parameters.size(); ++i, ++at)
            if (storageOf(signature.parameters[i]) == Storage::Struct) fill(offsets[at], offsets[at + 1], kRaw);
    }
    if (isEntry) fill(code.incomingSize, code.windowOffset, kUnwritten);
    if (isEntry || !isSameFrame || lastWasCall_) fill(code.windowOffset, code.frameSize, kRaw);
    lastFrame_ = domain_.frame;
    lastCode_ = &code;
}

void Checker::checkNextInstruction() {
    const FrameHeader& header = headerOf(domain_.frame);
    const Code& code = *header.code;
    if (!code.method) return;
    // Machine code keeps no tags, and moves between frames unseen.
    if (std::exchange(lastWasMachineCode_, !code.machineCode.empty())) {
        const bool isEntry = domain_.ip == code.instructions();
        lastFrame_ = isEntry ? nullptr : domain_.frame + 1;
        lastWasCall_ = false;
    }
    if (lastWasMachineCode_) return;
    const auto isInCode = [&](const std::byte* address) {
        return address >= code.instructions() && address < code.instructions() + code.size;
    };
    if (!isInCode(domain_.ip)) report(code, "control has left the method");
    noteTransfer(code);

    const Opcode opcode = opcodeAt(domain_.ip);
    lastWasCall_ = opcode >= Opcode::Call0 && opcode < Opcode::Return0;
    struct Write {
        std::uint32_t offset;
        Shadow shadow;
    };
    std::array<Write, kMaxFusedPieces + 1> writes{};
    std::size_t writeCount = 0;
    Shadow lastRead = kRaw;
    const std::byte* at = domain_.ip + sizeof(Handler);
    for (const OperandInfo& operand : infoOf(opcode).operands) {
        const auto offset = readAs<U32>(at);
        switch (operand.role) {
        case Role::In:
        case Role::ResultPiece: lastRead = read(code, offset, operand.tag); break;
        case Role::Out:
        case Role::Result: writes[writeCount++] = {offset, shadowFor(operand.tag)}; break;
        case Role::Argument: writes[writeCount++] = {readAs<U32>(at + 4), read(code, offset, Tag::Any)}; break;
        case Role::Target:
            if (!isInCode(readAs<const std::byte*>(at))) report(code, "a branch leaves the method");
            break;
        default: break;
        }
        at += operand.size;
    }
    if (opcode == Opcode::Move) writes[0].shadow = lastRead;
    if (opcode == Opcode::ReturnValue) *shadowOf(header.result) = lastRead;
    for (const Write& pending : std::span(writes).first(writeCount)) write(code, pending.offset, pending.shadow);
}

} // namespace codicil::vm::interp
