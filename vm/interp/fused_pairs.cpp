#include "vm/interp/instructions.h"

namespace codicil::vm::interp {
namespace {

#define CODICIL_OPCODE(name, ...) FormatOf<__VA_ARGS__>::kOperands,
constexpr std::span<const OperandInfo> kOperandsOf[] = {CODICIL_OPCODES};
#undef CODICIL_OPCODE

using enum Opcode;

// Builds with assertions keep only enough to test the mechanism: the rest would take long to compile.
// clang-format off
constexpr Opcode kCommon[] = {
    AddI32Imm, IfLessI32, IfInRangeI32, LoadFieldI64, LoadElementI32,
#ifdef NDEBUG
    Move, ConstantI64, AddI32, SubI32, MulI32, MulI32Imm, AndI32Imm, XorI32, AddI64, SignExtend,
    AddF64, SubF64, MulF64, MulF64Imm, AddF32, SubF32, MulF32, MulF32Imm,
    LoadFieldI32, LoadElementI64, LoadStaticI64, StoreFieldI32, StoreFieldI64, StoreMemberRef, StoreElementI32,
    StoreElementI64, IfInRangeI64, IfEqualI32,
#endif
};
constexpr Opcode kEndings[] = {Jump, ReturnValue, Return0, Call1, Call2, Call3};
// clang-format on

/// A load stands for that of the float of its size too.
constexpr bool canFeed(Opcode producer, Tag made, Tag wanted) {
    if (producer == ConstantI64 || producer == Move) return false;
    return wanted == Tag::Any || made == wanted ||
           (producer >= LoadFrameI8 && wanted == (made == Tag::I32 ? Tag::F32 : Tag::F64));
}

using Pair = std::array<Part, 2>;

/// Each pair plain, and with each input that could take the first's result wired to it.
template <class Visit>
constexpr void forEachPair(Opcode first, Opcode second, const Visit& visit) {
    visit(Pair{Part{first}, Part{second}});
    const OperandInfo& result = kOperandsOf[static_cast<std::size_t>(first)].front();
    Wiring wire = 1;
    for (const OperandInfo& input : kOperandsOf[static_cast<std::size_t>(second)]) {
        if (result.role != Role::Out || !isInput(input.role)) continue;
        if (canFeed(first, result.tag, input.tag)) {
            visit(Pair{Part{first}, Part{second, wire}});
            visit(Pair{Part{first, kDropsResult}, Part{second, wire}});
        }
        wire <<= 4;
    }
}

template <class Visit>
constexpr void forEachPair(const Visit& visit) {
    for (const Opcode first : kCommon) {
        for (const Opcode second : kCommon) forEachPair(first, second, visit);
        for (const Opcode second : kEndings) forEachPair(first, second, visit);
    }
}

constexpr std::size_t kPairCount = [] {
    std::size_t count = 0;
    forEachPair([&](const Pair&) { ++count; });
    return count;
}();

constexpr auto kPairParts = [] {
    std::array<Pair, kPairCount> pairs{};
    Pair* next = pairs.data();
    forEachPair([&](const Pair& pair) { *next++ = pair; });
    return pairs;
}();

template <std::size_t... kIndex>
constexpr std::array<Fusion, sizeof...(kIndex)> makePairs(std::index_sequence<kIndex...>) {
    return {fusionOf<kPairParts[kIndex][0], kPairParts[kIndex][1]>()...};
}

constexpr auto kPairs = makePairs(std::make_index_sequence<kPairCount>());

} // namespace

std::span<const Fusion> fusedPairs() { return kPairs; }

} // namespace codicil::vm::interp
