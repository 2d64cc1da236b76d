// The x86-64 back end.
//
// Compiled code runs in a *session*: one native frame, which a cell's handler opens and which saves the C++ registers.
// Script frames stay in the domain's stack. Calls between compiled methods use `call` and `ret`, but the frame headers
// say all that the native stack does. So a session can end at any time, as it does to run interpreted code, to unwind,
// or when it has grown deep; a later return then opens a new one.
#pragma once

#include "jit/compiler/allocation.h"
#include "jit/compiler/code_space.h"
#include "vm/runtime/domain.h"

namespace codicil::jit::x86_64 {

/// The code that all of a domain's methods share.
struct Stubs {
    const void* resume; ///< The handler of a cell that follows a call. It is the first.
    const void* start;  ///< The handler of a cell that starts a block.
    const void* leave;  ///< Ends the session; the domain's registers say what runs next.
    /// Calls the SlowPath in rax for the cell at offset edx, with the session's arguments. It keeps all but these two.
    const void* callSlowPath;
    const void* enterSlowly;          ///< For the Method in rdx; r11d is the slot of a virtual one.
    std::array<const void*, 6> raise; ///< By Fault, for the cell at offset edx.
};

struct Job {
    vm::Domain& domain;
    const vm::TranslationRequest& request;
    Function& function;
    const Allocation& allocation;
    const RegisterFile& registers;
    const Stubs& stubs;
    CodeSpace& space;
    std::string* listing;
};

bool isSupported();
RegisterFile registerFile(std::size_t maxOfEachKind);

/// Returns false if the space has refused them.
bool emitStubs(vm::Domain& domain, CodeSpace& space, Stubs& stubs);
Function select(vm::Domain& domain, ir::Graph& graph);
/// Null if the space has refused the code.
const vm::Code* emit(const Job& job);

/// Values of Node::form.
enum Form : std::uint8_t {
    kPlain,
    kOfObject, ///< CheckRange: the second input is the array. Branch: the first is an object, whose type is compared.
    kBarrierInObject, ///< Store: the base is the object that is written to.
    kBarrier,
    kAsCall,   ///< It only calls a SlowPath.
    kRounding, ///< A call of a seam that one instruction does, as is the next. Node::scale is the rounding mode.
    kMultiplyAdd,
};

/// Larger copies are calls or loops.
inline constexpr std::uint32_t kMaxUnrolledBytes = 128;

} // namespace codicil::jit::x86_64
