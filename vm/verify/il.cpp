#include "vm/verify/il.h"

namespace codicil::vm {
namespace {

using enum Il;

constexpr std::uint8_t kTwoBytePrefix = 0xFE;

Il shifted(Il base, std::size_t distance) { return static_cast<Il>(static_cast<std::size_t>(base) + distance); }

bool takesToken(Il op) {
    return isBetween(op, Jmp, Calli) || isBetween(op, Callvirt, Isinst) || op == Unbox || isBetween(op, Ldfld, Stobj) ||
           op == Box || op == Newarr || op == Ldelema || isBetween(op, Ldelem, UnboxAny) || op == Refanyval ||
           op == Mkrefany || op == Ldtoken || op == Ldftn || op == Ldvirtftn || op == Initobj || op == Constrained ||
           op == Sizeof;
}

class Scanner {
public:
    explicit Scanner(IlBody& body) : body_(body), loopDeltas_(body.code.size() + 2) {}

    void scan(Arena& arena) {
        body_.marks = arena.array<std::uint8_t>(body_.code.size() + 1);
        findBlocks();
        for (const ExceptionClause& clause : body_.clauses) addClause(clause);
        joinBlocks();
        body_.argumentUses = arena.copy(argumentUses_);
        body_.localUses = arena.copy(localUses_);
    }

private:
    void startBlock(std::int64_t offset) {
        if (offset < 0 || offset > static_cast<std::int64_t>(body_.code.size()))
            failMalformed(body_.file, "a branch leaves its method");
        body_.marks[offset] |= IlBody::kBlockStart;
    }

    void enter(std::uint32_t offset) {
        body_.marks[offset] |= body_.has(offset, IlBody::kEntered) ? IlBody::kMerge : IlBody::kEntered;
    }

    void addEdge(std::uint32_t from, std::int64_t to) {
        body_.hasBranch = true;
        startBlock(to);
        enter(static_cast<std::uint32_t>(to));
        if (to > from) return;
        body_.hasLoop = true;
        body_.marks[to] |= IlBody::kLoopTarget;
        ++loopDeltas_[to];
        --loopDeltas_[from + 1];
    }

    void addClause(const ExceptionClause& clause) {
        for (const std::uint32_t offset : {clause.tryBegin, clause.tryEnd, clause.handlerEnd}) startBlock(offset);
        for (const std::uint32_t offset : {clause.filterBegin, clause.handlerBegin}) {
            addEdge(clause.tryEnd - 1, offset);
            // Each leave through a finally is one more edge.
            body_.marks[offset] |= IlBody::kMerge;
        }
    }

    static void noteUse(std::vector<std::uint8_t>& uses, std::int64_t index, IlBody::Use use) {
        uses.resize(std::max<std::size_t>(uses.size(), index + 1));
        uses[index] |= use;
    }

    void findBlocks() {
        startBlock(0);
        enter(0);
        for (std::uint32_t offset = 0; offset < body_.code.size();) {
            const IlInstruction instruction = body_.decode(offset);
            const Il op = instruction.op;
            body_.marks[offset] |= IlBody::kInstruction;
            if (isBetween(op, Br, BltUn) || op == Leave) addEdge(offset, instruction.operand);
            for (std::int64_t i = 0; op == Switch && i < instruction.operand; ++i)
                addEdge(offset, body_.switchTarget(instruction, i));
            if (isBetween(op, Br, Switch) || endsFlow(op)) startBlock(instruction.next);
            if (op == Starg) noteUse(argumentUses_, instruction.operand, IlBody::kStored);
            if (op == Ldarga) noteUse(argumentUses_, instruction.operand, IlBody::kAddressTaken);
            if (op == Ldloca) noteUse(localUses_, instruction.operand, IlBody::kAddressTaken);
            body_.returns |= op == Ret || op == Jmp;
            body_.hasLocalloc |= op == Localloc;
            opcodes_.push_back(op);
            offset = instruction.next;
        }
    }

    void joinBlocks() {
        body_.marks.back() |= IlBody::kInstruction | IlBody::kBlockStart;
        std::uint32_t blockStart = 0;
        std::size_t instructionCount = 0;
        std::int64_t loopDepth = 0;
        for (std::uint32_t offset = 0; offset < body_.marks.size(); ++offset) {
            loopDepth += loopDeltas_[offset];
            if (loopDepth > 0) body_.marks[offset] |= IlBody::kInLoop;
            if (body_.has(offset, IlBody::kBlockStart) && offset > 0) {
                if (!body_.has(offset, IlBody::kInstruction))
                    failMalformed(body_.file, "a branch lands inside an instruction");
                const Il last = opcodes_[instructionCount - 1];
                if (last == Throw) body_.marks[blockStart] |= IlBody::kThrows;
                if (!endsFlow(last)) enter(offset);
                blockStart = offset;
            }
            if (body_.has(offset, IlBody::kInstruction)) ++instructionCount;
        }
    }

    IlBody& body_;
    std::vector<std::int32_t> loopDeltas_;
    std::vector<Il> opcodes_;
    std::vector<std::uint8_t> argumentUses_;
    std::vector<std::uint8_t> localUses_;
};

} // namespace

bool endsFlow(Il op) {
    return op == Br || op == Leave || op == Ret || op == Throw || op == Rethrow || op == Endfinally ||
           op == Endfilter || op == Jmp;
}

ElementType accessedTypeOf(Il op) {
    using enum ElementType;
    constexpr ElementType kLoaded[] = {I1, U1, I2, U2, I4, U4, I8, I, R4, R8, Object};
    constexpr ElementType kStored[] = {I1, I2, I4, I8, R4, R8, Object};
    if (op == StindRef) return Object;
    if (op == StindI || op == StelemI) return I;
    if (op <= StindR8) return op < StindRef ? kLoaded[distanceFrom(LdindI1, op)] : kStored[distanceFrom(StindI1, op)];
    return op < StelemI ? kLoaded[distanceFrom(LdelemI1, op)] : kStored[distanceFrom(StelemI1, op)];
}

IlInstruction IlBody::decode(std::uint32_t offset) const {
    ByteReader reader(code, file);
    const std::uint8_t first = reader.seek(offset).byte();
    const Il op{static_cast<std::uint16_t>(first == kTwoBytePrefix ? first << 8 | reader.byte() : first)};
    const auto make = [&](Il general, std::int64_t operand) {
        return IlInstruction{general, static_cast<std::uint32_t>(reader.position()), operand};
    };
    const auto branch = [&](Il general, std::int64_t distance) {
        return make(general, static_cast<std::int64_t>(reader.position()) + distance);
    };

    if (isBetween(op, Ldarg0, Stloc3)) {
        constexpr Il kGeneral[] = {Ldarg, Ldloc, Stloc};
        return make(kGeneral[distanceFrom(Ldarg0, op) / 4], static_cast<std::int64_t>(distanceFrom(Ldarg0, op) % 4));
    }
    if (isBetween(op, LdargS, StlocS)) return make(shifted(Ldarg, distanceFrom(LdargS, op)), reader.byte());
    if (isBetween(op, Ldarg, Stloc)) return make(op, reader.read<std::uint16_t>());
    if (isBetween(op, LdcI4M1, LdcI4_8)) return make(LdcI4, static_cast<std::int64_t>(distanceFrom(LdcI4M1, op)) - 1);
    if (op == LdcI4S) return make(LdcI4, reader.read<std::int8_t>());
    if (op == LdcI4 || op == LdcR4 || takesToken(op)) return make(op, reader.read<std::int32_t>());
    if (op == LdcI8 || op == LdcR8) return make(op, reader.read<std::int64_t>());
    if (isBetween(op, BrS, BltUnS)) return branch(shifted(Br, distanceFrom(BrS, op)), reader.read<std::int8_t>());
    if (op == LeaveS) return branch(Leave, reader.read<std::int8_t>());
    if (isBetween(op, Br, BltUn) || op == Leave) return branch(op, reader.read<std::int32_t>());
    if (op == Unaligned || op == No) return make(op, reader.byte());
    if (op != Switch) return make(op, 0);
    const std::int64_t count = reader.read<std::uint32_t>();
    reader.take(count * 4);
    return make(op, count);
}

std::int64_t IlBody::switchTarget(const IlInstruction& instruction, std::int64_t index) const {
    const std::int64_t end = instruction.next;
    return end + readAs<std::int32_t>(&code[end - 4 * (instruction.operand - index)]);
}

std::uint32_t ilAddressOf(const Method* method) {
    const bool isIl = (method->implFlags & flag::kImplCodeTypeMask) == 0;
    return isIl ? method->owner->module->metadata.number(column::kMethodRva, method->row) : 0;
}

IlBody* scanBody(Module& module, std::uint32_t address) {
    const MethodBody source = module.image->methodBody(address);
    Arena& arena = module.types.arena();
    auto* body = arena.make<IlBody>();
    body->code = source.code;
    body->file = module.metadata.file();
    body->locals = source.locals;
    body->maxStack = source.maxStack;
    module.types.charge(source.code.size() / 4 + source.clauses.size());
    body->zeroesLocals = source.zeroesLocals;
    body->clauses = arena.copy(source.clauses);
    Scanner(*body).scan(arena);
    return body;
}

} // namespace codicil::vm
