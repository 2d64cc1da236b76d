#include "jit/x86_64/assembler.h"

#include <cassert>

namespace codicil::jit::x86_64 {

bool isSupported() {
    const auto& features = asmjit::CpuInfo::host().features().x86();
    return features.hasAVX() && features.hasFMA() && features.hasBMI() && features.hasBMI2() && features.hasLZCNT() &&
           features.hasPOPCNT();
}

RegisterFile registerFile(std::size_t maxOfEachKind) {
    static constexpr std::array<RegisterId, 3> kPreserved{3, 12, 13};
    static constexpr std::array<RegisterId, kFloatCount> kFloats{16, 17, 18, 19, 20, 21, 22,
                                                                 23, 24, 25, 26, 27, 28, 29};
    const auto limited = [](std::span<const RegisterId> ids, std::size_t limit) {
        return ids.first(std::min(ids.size(), limit));
    };
    return {limited(kVolatileIntegers, maxOfEachKind - maxOfEachKind / 2), limited(kPreserved, maxOfEachKind / 2),
            limited(kFloats, maxOfEachKind), kIntegerArguments, std::span(kFloats).first<kRegisterSlots>()};
}

Assembler::Assembler(CodeSpace& space, bool keepsListing) : space_(space), origin_(space.next()) {
    hasFailed_ = holder_.init(asmjit::Environment(asmjit::Arch::kX64), reinterpret_cast<std::uintptr_t>(origin_)) !=
                 asmjit::kErrorOk;
    holder_.setErrorHandler(this);
    if (keepsListing) {
        logger_.setIndentation(asmjit::FormatIndentationGroup::kCode, 4);
        holder_.setLogger(&logger_);
    }
    holder_.attach(this);
    addEncodingOptions(asmjit::EncodingOptions::kOptimizeForSize | asmjit::EncodingOptions::kOptimizedAlign);
}

void Assembler::handleError(asmjit::Error error, const char* message, asmjit::BaseEmitter*) {
    if (error == asmjit::kErrorOutOfMemory) throw std::bad_alloc();
    hasFailed_ = true;
    vm::fail(vm::FailureKind::Fatal, "the method compiler made an invalid instruction: {}", message);
}

bool Assembler::install() {
    assert(!holder_.hasUnresolvedLinks() && holder_.relocEntries().empty());
    const asmjit::CodeBuffer& buffer = holder_.textSection()->buffer();
    return !hasFailed_ && space_.add({reinterpret_cast<const std::byte*>(buffer.data()), buffer.size()});
}

} // namespace codicil::jit::x86_64
