#include "vm/interp/instructions.h"

namespace codicil::vm::interp {
namespace {

using enum Opcode;

// Builds with assertions keep only enough to test the mechanism: the rest would take long to compile.
// clang-format off
constexpr Opcode kCommon[] = {
    AddI32Imm, IfLessI32, IfInRangeI32, LoadFieldI64, LoadElementI32,
#ifdef NDEBUG
    Move, ConstantI64, AddI32, SubI32, MulI32, MulI32Imm, AndI32Imm, XorI32, AddI64, SignExtend,
    AddF64, SubF64, MulF64, MulF64Imm, AddF32, SubF32, MulF32, MulF32Imm,
    LoadFieldI32, LoadElementI64, LoadStaticI64, StoreFieldI32, StoreFieldI64, StoreFieldRef, StoreElementI32,
    StoreElementI64, IfInRangeI64, IfEqualI32,
#endif
};
constexpr Opcode kEndings[] = {Jump, ReturnValue, Return0, Call1, Call2, Call3};
// clang-format on

constexpr std::size_t kSecondCount = std::size(kCommon) + std::size(kEndings);

constexpr Opcode second(std::size_t index) {
    return index < std::size(kCommon) ? kCommon[index] : kEndings[index - std::size(kCommon)];
}

template <std::size_t... kIndex>
constexpr std::array<Fusion, sizeof...(kIndex)> makePairs(std::index_sequence<kIndex...>) {
    return {fusionOf<kCommon[kIndex / kSecondCount], second(kIndex % kSecondCount)>()...};
}

constexpr auto kPairs = makePairs(std::make_index_sequence<std::size(kCommon) * kSecondCount>());

} // namespace

std::span<const Fusion> fusedPairs() { return kPairs; }

} // namespace codicil::vm::interp
