#include "vm/interp/instructions.h"

namespace codicil::vm::interp {
namespace {

using enum Opcode;

// Builds with assertions keep only enough to test the mechanism: the rest would take long to compile.
constexpr Fusion kSequences[] = {
    fusionOf<Part{LoadFieldI32, kDropsResult}, Part{AddI32Imm, kDropsResult | 1}, Part{StoreFieldI32, 0x1A}>(),
#ifdef NDEBUG
#define CODICIL_FUSE(...) fusionOf<__VA_ARGS__>(),
#include "vm/interp/fused_sequences.inc"
#endif
};

} // namespace

std::span<const Fusion> fusedSequences() { return kSequences; }

} // namespace codicil::vm::interp
