// Allocation, and tests of types.
#include "jit/x86_64/emitter.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"

namespace codicil::jit::x86_64 {

using ir::Op;
using vm::Type, x86::qword_ptr;
using Entry = vm::LookupCache::Entry;

/// As Heap::Run::take does.
void Emitter::emitAllocation() {
    using Run = vm::Heap::Run;
    Type* type = node_->inst->operand;
    const bool isArray = node_->inst->op == Op::AllocateArray;
    const Run* run = domain_.heap.runFor(type->baseSize + (isArray ? input(0).number * type->elementSize : 0));
    const Label taken = as_.newLabel(), done = as_.newLabel();
    const Label refill = isArray ? slowPathLabel(slow::kNewArray, {input(0), Location::pointer(type)}, done)
                                 : slowPathLabel(slow::kNewObject, {Location::pointer(type)}, done);
    as_.mov(rdx, run);
    as_.mov(rax, qword_ptr(rdx, offsetof(Run, cursor)));
    as_.cmp(rax, qword_ptr(rdx, offsetof(Run, limit)));
    as_.je(outOfLine([=, this] {
        const Mem scattered = qword_ptr(rdx, offsetof(Run, scattered));
        as_.push(x86::rcx);
        as_.tzcnt(rax, scattered);
        as_.blsr(x86::rcx, scattered);
        as_.mov(scattered, x86::rcx);
        as_.pop(x86::rcx);
        as_.jc(refill);
        as_.imul(eax, eax, run->cellSize);
        as_.add(rax, qword_ptr(rdx, offsetof(Run, scatteredBase)));
        as_.jmp(taken);
    }));
    as_.add(qword_ptr(rdx, offsetof(Run, cursor)), run->cellSize);
    as_.bind(taken);
    store(x86::ptr(rax), Location::pointer(type), 8, rdx);
    if (isArray) store(x86::ptr(rax, vm::kLengthOffset), input(0), 4, rdx);
    as_.bind(done);
    setResult(rax);
}

void Emitter::probeLookupCache(Location object, const void* key, const Label& miss) {
    as_.mov(rax, addressFrom(object, 0, rax));
    probeLookupCache(Location::pointer(key), miss);
}

/// As LookupCache::entryFor does.
void Emitter::probeLookupCache(Location key, const Label& miss) {
    using vm::LookupCache;
    static_assert(sizeof(Entry) == 3 * sizeof(void*));
    move(Location::of(rdx), key.isConstant() ? Location::constant(key.number << LookupCache::kKeyShift) : key);
    if (!key.isConstant()) as_.shl(rdx, LookupCache::kKeyShift);
    as_.xor_(rdx, rax);
    as_.imul(rdx, literal(LookupCache::kMultiplier));
    as_.shr(rdx, 64 - LookupCache::kIndexBits);
    as_.imul(edx, edx, sizeof(Entry));
    as_.add(rdx, literal(domain_.lookups.entries()));
    as_.cmp(rax, qword_ptr(rdx, offsetof(Entry, type)));
    as_.jne(miss);
    as_.cmp(inRegister(key, rax), qword_ptr(rdx, offsetof(Entry, key)));
    as_.jne(miss);
}

void Emitter::emitTypeTest() {
    Type* type = complete(node_->inst->operand);
    const bool throws = node_->inst->op == Op::Cast;
    const Location object = input(0), output = result();
    const Label matches = as_.newLabel(), done = as_.newLabel();
    const vm::TypeTest test = typeTestFor(type);
    const auto slowly = [&] {
        return slowPathLabel(throws ? slow::kCast : slow::kAsInstance, {object, Location::pointer(type)}, done, output);
    };
    const Label differs = throws ? slowly() : as_.newLabel();

    as_.test(inRegister(object, rax), inRegister(object, rax));
    as_.jz(matches);
    if (test == vm::TypeTest::Cached) {
        probeLookupCache(object, type, throws ? differs : slowly());
        as_.mov(rax, qword_ptr(rdx, offsetof(Entry, value)));
    } else {
        as_.mov(rax, addressFrom(object, 0, rax));
    }
    if (test == vm::TypeTest::Class) {
        as_.cmp(x86::dword_ptr(rax, offsetof(Type, depth)), type->depth);
        as_.jb(differs);
        as_.mov(rax, qword_ptr(rax, offsetof(Type, ancestors)));
        as_.mov(rax, qword_ptr(rax, static_cast<I32>(type->depth * sizeof(void*))));
    }
    as_.cmp(rax, literal(type));
    if (throws) {
        as_.jne(differs);
    } else {
        as_.je(matches);
        as_.bind(differs);
        move(output, Location::constant(0));
        as_.jmp(done);
    }
    as_.bind(matches);
    move(output, object);
    as_.bind(done);
}

void Emitter::emitStoreReference() {
    const Location array = input(0), index = input(1), value = input(2);
    checkNull(array);
    checkRange(index, x86::dword_ptr(inRegister(array, rdx), vm::kLengthOffset));
    const Label fits = as_.newLabel();
    as_.test(inRegister(value, rax), inRegister(value, rax));
    as_.jz(fits);
    as_.mov(rdx, addressFrom(array, 0, rdx));
    as_.mov(rdx, qword_ptr(rdx, offsetof(Type, element)));
    as_.mov(rax, addressFrom(value, 0, rax));
    as_.cmp(rax, rdx);
    as_.jne(outOfLine([this, fits, slowly = slowPathLabel(slow::kCheckStore, {array, value}, fits)] {
        const Label unknown = as_.newLabel();
        as_.cmp(x86::byte_ptr(rdx, offsetof(Type, elementType)), static_cast<int>(vm::ElementType::Object));
        as_.je(fits);
        as_.push(x86::rcx);
        as_.mov(x86::rcx, rdx);
        probeLookupCache(Location::of(x86::rcx), unknown);
        as_.cmp(x86::rcx, qword_ptr(rdx, offsetof(Entry, value)));
        as_.bind(unknown);
        as_.pop(x86::rcx);
        as_.je(fits);
        as_.jmp(slowly);
    }));
    as_.bind(fits);
    store(addressFrom(array, index, sizeof(void*), vm::kArrayDataOffset), value, sizeof(void*), rax);
    recordStoreInObject(array, index, sizeof(void*), vm::kArrayDataOffset);
}

bool Emitter::emitObjectOperation() {
    Type* type = node_->inst->operand;
    const Label done = as_.newLabel();
    const auto compareTypeOfInput = [&] {
        as_.mov(rax, addressFrom(input(0), 0, rax));
        as_.cmp(rax, literal(type));
    };
    switch (node_->inst->op) {
    case Op::Allocate:
    case Op::AllocateArray: emitAllocation(); break;
    case Op::IsInstance:
    case Op::Cast: emitTypeTest(); break;
    case Op::StoreReference: emitStoreReference(); break;
    case Op::CheckUnbox:
        checkNull(input(0));
        compareTypeOfInput();
        as_.jne(slowPathLabel(slow::kCheckUnbox, {input(0), Location::pointer(type)}, done));
        break;
    case Op::CheckArrayType:
        compareTypeOfInput();
        as_.jne(faultLabel(vm::Fault::ArrayTypeMismatch));
        break;
    case Op::TypeObject:
        as_.mov(rax, addressFrom(input(0),
                                 offsetof(Type, auxiliary) + offsetof(vm::MethodTable::Auxiliary, runtimeType), rax));
        as_.test(rax, rax);
        as_.jz(slowPathLabel(slow::kTypeObject, {input(0)}, done, result()));
        setResult(rax);
        break;
    case Op::InitializeType:
        as_.mov(rax, &type->initState);
        as_.cmp(x86::byte_ptr(rax), static_cast<int>(vm::InitState::Done));
        as_.jne(slowPathLabel(slow::kInitializeType, {Location::pointer(type)}, done));
        break;
    default: return false;
    }
    as_.bind(done);
    return true;
}

} // namespace codicil::jit::x86_64
