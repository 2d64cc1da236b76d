#include "jit/compiler/slow_paths.h"

#include "jit/compiler/allocation.h"
#include "vm/runtime/domain_environment.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/host_calls.h"
#include "vm/runtime/tiering.h"
#include "vm/runtime/unwinder.h"

namespace codicil::jit::slow {
namespace {

using namespace vm;

template <class Result, class... Parameters>
U64 callWithBits(Result (*function)(Domain&, Parameters...), Domain& domain,
                 [[maybe_unused]] const std::array<U64, 3>& bits) {
    return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
        U64 result = 0;
        if constexpr (std::is_void_v<Result>) function(domain, readAs<Parameters>(&bits[kIndex])...);
        else writeAs(&result, function(domain, readAs<Parameters>(&bits[kIndex])...));
        return result;
    }
    (std::index_sequence_for<Parameters...>{});
}

template <auto kFunction>
U64 path(Domain& domain, U64 a, U64 b, U64 c) {
    return callWithBits(kFunction, domain, {a, b, c});
}

template <class Operation, class... Operands>
typename Operation::Result apply(Domain& domain, Operands... operands) {
    if (const Fault fault = Operation::fault(operands...); fault != Fault::None) throwFault(domain, fault);
    return Operation::apply(operands...);
}

#define CODICIL_BINARY_PATH(name, R, A, B, ...) path<apply<operation::name, A, B>>,
#define CODICIL_UNARY_PATH(name, R, A, ...) path<apply<operation::name, A>>,
constexpr SlowPath kEvaluators[] = {CODICIL_BINARY_OPERATIONS(CODICIL_BINARY_PATH)
                                        CODICIL_UNARY_OPERATIONS(CODICIL_UNARY_PATH)};

void poll(Domain& domain) { domain.pollAtInstruction(); }

Object* typeObject(Domain& domain, Type* type) { return domain.environment->typeObject(type); }

Object* newVector(Domain& domain, I32 length, Type* type) {
    Object* array = domain.heap.tryAllocateArray(type, static_cast<U32>(length));
    return array ? array : newArray(domain, type, length);
}

void copyValue(Domain& domain, void* to, const void* from, Type* type) {
    domain.heap.copyValue(to, from, type);
    domain.chargeForBytes(type->dataSize);
}

template <bool kHoldsReferences>
void moveBytes(Domain& domain, void* to, const void* from, U64 size) {
    if (!moveMemory<kHoldsReferences>(domain, to, from, size)) throwFault(domain, Fault::NullReference);
    domain.chargeForBytes(size);
}

Method* findEntry(Domain& domain, Object* object, Method* declared) {
    return findVirtualEntry(domain, object->type, declared);
}

void callBinding(Domain& domain, const binding::Binding* binding, StackData* slots) {
    callHost(domain, *binding, slots);
}

void failWith(Domain&, const char* message, FailureKind kind) { fail(kind, "{}", message); }

void transfer(Domain& domain, const std::byte* variables, LoopTransfer* loop) {
    transferFrame(domain, variables, loop->ilOffset, loop->tier, loop->successor);
}

void enter(Domain& domain, Method* method, const U64* registers, U32 slot) {
    std::byte* frame = domain.frame;
    const FrameHeader header = headerOf(frame);
    domain.frame = header.caller;
    domain.ip = header.returnAddress;
    if (method == domain.types.unresolved()) method = resolveVirtual(readAs<Object*>(registers)->type, slot);
    for (std::size_t index = 0; const ValueType type : registerSlotTypesOf(method)) {
        if (type != ValueType::Void)
            writeAs(frame + index * ir::kSlotSize, registers[index + (isFloat(type) ? kRegisterSlots : 0)]);
        ++index;
    }
    enterFrame(domain, method, frame, header.result);
}

} // namespace

SlowPath evaluate(ir::Op op) { return kEvaluators[static_cast<std::size_t>(op)]; }

const SlowPath kPoll = path<poll>;
const SlowPath kAsInstance = path<castObject<false>>;
const SlowPath kCast = path<castObject<true>>;
const SlowPath kCheckUnbox = path<checkUnbox>;
const SlowPath kCheckStore = path<checkArrayStore>;
const SlowPath kTypeObject = path<typeObject>;
const SlowPath kInitializeType = path<initializeType>;
const SlowPath kNewObject = path<newObject>;
const SlowPath kNewArray = path<newVector>;
const SlowPath kCopyValue = path<copyValue>;
const SlowPath kMoveBytes = path<moveBytes<false>>;
const SlowPath kMoveReferences = path<moveBytes<true>>;
const SlowPath kFindEntry = path<findEntry>;
const SlowPath kCallHost = path<callBinding>;
const SlowPath kThrowRaised = path<throwRaised>;
const SlowPath kRaiseFault = path<raiseFault>;
const SlowPath kThrow = path<raiseException>;
const SlowPath kResumeUnwind = path<resumeUnwinding>;
const SlowPath kFail = path<failWith>;
const SlowPath kTransfer = path<transfer>;
const SlowPath kTailCall = path<tailCall>;
const SlowPath kEnter = path<enter>;

} // namespace codicil::jit::slow
