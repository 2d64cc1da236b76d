#include "vm/ir/graph.h"

#include "vm/heap/object.h"

namespace codicil::vm::ir {
namespace {

#define CODICIL_BINARY_INFO(name, Result, A, B, traits, ...) {#name, traits, kValueTypeOf<Result>},
#define CODICIL_UNARY_INFO(name, Result, A, traits, ...) {#name, traits, kValueTypeOf<Result>},
#define CODICIL_OTHER_INFO(name, traits) {#name, traits, ValueType::Void},
constexpr OpInfo kOpInfo[] = {CODICIL_BINARY_OPERATIONS(CODICIL_BINARY_INFO) CODICIL_UNARY_OPERATIONS(
    CODICIL_UNARY_INFO) CODICIL_IR_OPERATIONS(CODICIL_OTHER_INFO)};

} // namespace

const OpInfo& infoOf(Op op) { return kOpInfo[static_cast<std::size_t>(op)]; }

bool Inst::hasEffect() const {
    return (infoOf(op).traits & (kFaults | kWrites | kKept)) != 0 || (op == Op::Allocate && operand->hasFinalizer());
}

bool isFreshAt(const Inst* object, std::span<Inst* const> before) {
    constexpr std::ptrdiff_t kLookBack = 64;
    if (object->op != Op::Allocate) return false;
    for (auto inst = before.rbegin(); inst != before.rend() && inst - before.rbegin() < kLookBack; ++inst) {
        if (*inst == object) return true;
        if (const Op op = *inst ? (*inst)->op : Op::Load;
            op != Op::Store && op != Op::Load && !isBinary(op) && !isUnary(op))
            break;
    }
    return false;
}

void SiteProfile::record(void* key) {
    ++total;
    for (std::size_t i = 0; i < kWidth; ++i) {
        if (keys[i] && keys[i] != key) continue;
        keys[i] = key;
        ++counts[i];
        return;
    }
}

void BoundedMemory::take(std::size_t size) {
    if (size > left_)
        fail(FailureKind::OutOfMemory, "out of memory: a method is too large to translate under the heap limit");
    left_ -= size;
}

void* BoundedMemory::do_allocate(std::size_t size, std::size_t alignment) {
    take(size);
    return std::pmr::new_delete_resource()->allocate(size, alignment);
}

void BoundedMemory::do_deallocate(void* address, std::size_t size, std::size_t alignment) {
    std::pmr::new_delete_resource()->deallocate(address, size, alignment);
}

Inst* Graph::newInst(Op op, ValueType type, std::span<Inst* const> inputs) {
    charge(2 + inputs.size() / 8);
    Inst* inst = make<Inst>();
    inst->op = op;
    inst->type = type;
    inst->id = instCount_++;
    inst->inputs = array<Inst*>(inputs.size());
    std::copy(inputs.begin(), inputs.end(), inst->inputs.begin());
    return inst;
}

Block* Graph::newBlock() {
    auto* block = new (memory_.allocate(sizeof(Block), alignof(Block))) Block(&memory_);
    block->id = blockCount_++;
    return block;
}

Local* Graph::newLocal(std::uint32_t size) {
    auto* local = make<Local>();
    local->id = static_cast<std::uint32_t>(locals.size());
    local->size = size;
    return locals.emplace_back(local);
}

Inst* Graph::constant(ValueType type, I64 bits) {
    if (type == ValueType::I32 || type == ValueType::F32) bits = static_cast<U32>(bits);
    Inst*& inst = constants_[static_cast<std::size_t>(type)][bits];
    if (!inst) {
        inst = newInst(Op::Constant, type);
        inst->value = bits;
        inst->known.isNonNull = bits != 0;
    }
    return inst;
}

Inst* Graph::object(Object* object) {
    Inst* inst = pointer(object);
    if (object) inst->known = {object->type, true, true};
    return inst;
}

Inst* Graph::addressOf(Local* local, I64 offset) {
    Inst* inst = newInst(Op::LocalAddress, ValueType::I64);
    inst->local = local;
    inst->value = offset;
    inst->known.isNonNull = true;
    return inst;
}

} // namespace codicil::vm::ir
