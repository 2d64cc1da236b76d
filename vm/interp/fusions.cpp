#include "vm/interp/instructions.h"

namespace codicil::vm::interp {
namespace {

template <Opcode... kOpcodes>
constexpr Fusion fuse() {
    return {{kOpcodes...}, sizeof...(kOpcodes), &handler<typename Implementation<kOpcodes>::Type...>};
}

constexpr Fusion kFusions[] = {
    fuse<Opcode::AddI32Imm, Opcode::IfLtI32>(),
};

} // namespace

std::span<const Fusion> fusions() { return kFusions; }

} // namespace codicil::vm::interp
