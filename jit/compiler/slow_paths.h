// What machine code calls for everything that is rare. Each forwards to the code that the interpreter uses, with the
// domain's registers up to date, and so may collect, throw or run script code.
#pragma once

#include "jit/compiler/lir.h"
#include "vm/runtime/domain.h"

namespace codicil::jit {

/// All arguments and the result are bits in integer registers.
using SlowPath = U64 (*)(vm::Domain& domain, U64 a, U64 b, U64 c);

namespace slow {

/// For a unary or a binary operation.
SlowPath evaluate(ir::Op op);

// The comments give the arguments.
extern const SlowPath kPoll;           ///< ()
extern const SlowPath kAsInstance;     ///< (object, Type*)
extern const SlowPath kCast;           ///< (object, Type*)
extern const SlowPath kCheckUnbox;     ///< (object, Type*)
extern const SlowPath kCheckStore;     ///< (array, object)
extern const SlowPath kTypeObject;     ///< (Type*)
extern const SlowPath kInitializeType; ///< (Type*)
extern const SlowPath kNewObject;      ///< (Type*)
extern const SlowPath kNewArray;       ///< (length, Type*)
extern const SlowPath kCopyValue;      ///< (to, from, Type*)
extern const SlowPath kMoveBytes;      ///< (to, from, size)
extern const SlowPath kMoveReferences; ///< (to, from, size)
extern const SlowPath kFindEntry;      ///< (object, Method*)
extern const SlowPath kCallHost;       ///< (Binding*, slots)
extern const SlowPath kThrowRaised;    ///< ()

// After these, execution goes on wherever the domain's registers say.
extern const SlowPath kRaiseFault;   ///< (Fault)
extern const SlowPath kThrow;        ///< (exception, ThrowKind)
extern const SlowPath kResumeUnwind; ///< (region)
extern const SlowPath kFail;         ///< (message, FailureKind)
extern const SlowPath kTransfer;     ///< (variables, LoopTransfer*)
extern const SlowPath kTailCall;     ///< (Method*, the size of the arguments in the window)
/// (Method*, the argument registers: integers and then floats, a vtable slot). For a callee whose header is written,
/// but that has no machine code, no room or no countdown left. The slot counts if the method is the unresolved one.
extern const SlowPath kEnter;

struct LoopTransfer {
    std::uint32_t ilOffset;
    vm::Tier tier;
    const vm::Code* successor;
};

} // namespace slow
} // namespace codicil::jit
