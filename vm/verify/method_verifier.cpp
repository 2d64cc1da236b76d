#include "vm/verify/method_verifier.h"

#include "vm/types/constraints.h"

namespace codicil::vm {
namespace {

// Compiled code needs a few units of work for each byte. The limit keeps time and memory linear for any other.
constexpr std::int64_t kWorkPerByte = 256, kBaseWork = 1 << 16;

bool isPrefix(Il op) { return isBetween(op, Il::Unaligned, Il::Tail) || op == Il::Constrained || op == Il::Readonly; }

/// Whether the instruction leaves every variable as it is, or else says which it changes.
bool isPure(Il op) {
    return op == Il::Nop || op == Il::Dup || op == Il::Localloc || op == Il::Sizeof || op == Il::LdcI4 ||
           op == Il::ConvU || op == Il::ConvI || op == Il::MulOvfUn || isBetween(op, Il::Ldarg, Il::Stloc);
}

} // namespace

bool MethodVerifier::Cell::join(const Cell& other) {
    const Cell before = std::exchange(
        *this, {std::max(scope, other.scope), std::max(mutability, other.mutability), vm::join(target, other.target)});
    return scope != before.scope || mutability != before.mutability || target != before.target;
}

MethodVerifier::MethodVerifier(Method* method, IlBody& body)
    : method_(method), body_(body), module_(*method->owner->module), types_(module_.types), sandbox_(sandboxOf(types_)),
      workLeft_(kBaseWork + kWorkPerByte * std::ssize(body.code)) {}

std::vector<Refusal> MethodVerifier::run() {
    for (std::uint8_t& marks : body_.marks) marks |= IlBody::kUnverified;
    try {
        layOut(method_->owner);
        regions_.emplace(body_);
        declareVariables();
        if (body_.code.empty()) refuse("control runs off its end");
        regions_->checkEdge(-1, 0, false);
        flowTo(0, state_);
        verifyReachableBlocks();
    } catch (const Failure& failure) {
        if (!failure.isPermanent()) throw;
        findings_[offset_] = {"", offset_, failure.kind, failure.message};
    }
    std::vector<Refusal> refusals;
    for (auto& [offset, refusal] : findings_) {
        body_.marks[offset] |= IlBody::kUnverified;
        refusals.push_back(std::move(refusal));
    }
    return refusals;
}

void MethodVerifier::report(FailureKind kind, std::string reason) {
    spend(1 + reason.size() / 64, reason.size());
    findings_[offset_] = {"", offset_, kind, std::move(reason), true};
}

void MethodVerifier::spend(std::size_t work, std::size_t keptBytes) {
    types_.charge(work);
    if ((workLeft_ -= static_cast<std::int64_t>(work)) < 0 || (keptBytes_ += keptBytes) > kMaxVerifierBytes)
        refuse("it is too intricate to verify");
}

CellIndex MethodVerifier::addCell(Cell initial, Scope limit) {
    limits_.push_back(limit);
    holdsByRef_.push_back(false);
    state_.cells.push_back(initial);
    return static_cast<CellIndex>(limits_.size() - 1);
}

void MethodVerifier::declareVariables() {
    const auto declare = [&](Type* type, Passing passing) {
        CellIndex cell = kNoCell;
        if (type->kind == TypeKind::ByRef) {
            // A ref struct of the caller's can take on only what may leave this method that way.
            const CellIndex outside = isRefLike(type->element) && variables_.size() < argumentCount_
                                          ? addCell({passing.content}, passing.content)
                                          : kNoCell;
            cell =
                addCell({passing.reference, passing.isReadOnly ? Mutability::ReadOnly : Mutability::Writable, outside},
                        Scope::Local);
            holdsByRef_.back() = true;
        } else if (isRefLike(type)) {
            cell = addCell({passing.content}, Scope::Local);
        }
        variables_.push_back({type, cell});
    };
    const Signature& signature = signatureOf(method_);
    const Contract& contract = sandbox_.contractOf(method_);
    Type* owner = method_->owner;
    argumentCount_ = signature.parameters.size() + (signature.hasThis ? 1 : 0);
    if (signature.hasThis) declare(owner->isValueType() ? types_.byRefTo(owner) : owner, contract.self);
    for (std::size_t i = 0; i < signature.parameters.size(); ++i)
        declare(signature.parameters[i], contract.parameters[i]);
    for (Type* type : readLocals(module_, body_.locals, contextOf(method_))) declare(type, {Scope::Anywhere});

    const bool isClass = signature.hasThis && !owner->isValueType();
    keepsThis_ = isClass && (body_.argumentUses.empty() || body_.argumentUses[0] == 0);
    state_.isThisRaw = isClass && method_->name == ".ctor";
    if (state_.isThisRaw && !keepsThis_) refuse("a constructor overwrites `this`, or takes its address");
    everHeld_ = state_.cells;
    writtenInPassing_.resize(everHeld_.size());
}

void MethodVerifier::verifyReachableBlocks() {
    for (bool isChanged = true; isChanged;) {
        while (!pending_.empty()) verifyBlock(pending_.extract(pending_.begin()).value());
        isChanged = false;
        for (const std::uint32_t handler : handlers_) isChanged |= widen(handler, everHeld_);
        for (const std::uint32_t target : leaveTargets_) isChanged |= widen(target, writtenInPassing_);
    }
}

bool MethodVerifier::widen(std::uint32_t target, const std::vector<Cell>& cells) {
    spend(1 + cells.size());
    bool isChanged = false;
    std::vector<Cell>& entry = entries_.at(target).cells;
    for (std::size_t i = 0; i < cells.size(); ++i) isChanged |= entry[i].join(cells[i]);
    if (isChanged) pending_.insert(target);
    return isChanged;
}

void MethodVerifier::flowTo(std::uint32_t target, const State& state) {
    const std::size_t bytes = state.stack.size() * sizeof(Item) + state.cells.size() * sizeof(Cell);
    const auto [found, isNew] = entries_.try_emplace(target, state);
    spend(1 + bytes / sizeof(Cell), isNew ? bytes : 0);
    State& entry = found->second;
    if (isNew) {
        // Round a loop, the same instruction makes another number.
        for (Item& item : entry.stack)
            for (Quantity* quantity : {&item.number, &item.extent})
                if (quantity->symbol != 0) *quantity = {};
        pending_.insert(target);
        return;
    }
    if (entry.stack.size() != state.stack.size()) refuse("paths meet with stacks of two depths");
    if (entry.isThisRaw != state.isThisRaw) refuse("only some paths call the base constructor");
    for (std::size_t i = 0; i < entry.stack.size(); ++i) {
        if (state.isThisRaw && entry.stack[i].isThis != state.stack[i].isThis)
            refuse("`this` is used before the base constructor has run");
        if (join(entry.stack[i], state.stack[i])) pending_.insert(target);
    }
    widen(target, state.cells);
}

void MethodVerifier::branchTo(std::int64_t target, bool isLeave) {
    if (target == std::ssize(body_.code)) refuse("control runs off its end");
    spend(regions_->at(offset_).depth + regions_->at(target).depth);
    regions_->checkEdge(offset_, target, isLeave);
    flowTo(target, state_);
    if (isLeave) leaveTargets_.insert(target);
}

void MethodVerifier::enterTryBlocks() {
    for (const Regions::Region* region = &regions_->at(offset_);
         region->begin == offset_ && region->kind == Regions::Kind::Try; region = region->parent) {
        if (!state_.stack.empty()) refuse("a try block is entered with values on the stack");
        for (const ExceptionClause* clause : region->clauses) {
            State entry = state_;
            if (clause->kind == ExceptionClause::Kind::Filter)
                entry.stack = {boxOf(types_.primitive(ElementType::Object))};
            if (clause->kind == ExceptionClause::Kind::Catch) {
                Type* caught = resolveUsedType(module_, clause->catchType, contextOf(method_));
                if (!caught->isReference() && !caught->isParameter())
                    refuse("a catch names {}, which is no class", nameOf(caught));
                entry.stack = {boxOf(caught)};
            }
            for (const std::uint32_t start : {clause->filterBegin, clause->handlerBegin}) {
                flowTo(start, entry);
                handlers_.insert(start);
            }
        }
    }
}

void MethodVerifier::verifyBlock(std::uint32_t start) {
    state_ = entries_.at(start);
    offset_ = start;
    previous_ = Il::Nop;
    prefixes_ = {};
    symbols_.clear();
    constantData_ = {};
    enterTryBlocks();
    try {
        for (;;) {
            spend(1);
            const IlInstruction instruction = body_.decode(offset_);
            verifyInstruction(instruction);
            const bool isLast = body_.has(instruction.next, IlBody::kBlockStart);
            if (isLast) dropRefStructBox();
            if (isLast && !endsFlow(instruction.op)) branchTo(instruction.next);
            body_.marks[offset_] &= ~IlBody::kUnverified;
            if (isLast) return;
            previous_ = instruction.op;
            offset_ = instruction.next;
        }
    } catch (const Failure& failure) {
        if (failure.kind != FailureKind::Missing) throw;
        report(failure.kind, failure.message);
    }
}

void MethodVerifier::dropRefStructBox() {
    if (!state_.stack.empty() && state_.stack.back().kind == Kind::RefStructBox) state_.stack.back() = {Kind::Opaque};
}

void MethodVerifier::verifyPrefix(const IlInstruction& instruction) {
    const Il op = instruction.op;
    if (body_.has(instruction.next, IlBody::kBlockStart)) refuse("a prefix ends its block");
    if (op == Il::Constrained) prefixes_.constraint = typeOperand(instruction);
    prefixes_.isReadOnly |= op == Il::Readonly;
    prefixes_.isTail |= op == Il::Tail;
}

void MethodVerifier::verifyInstruction(const IlInstruction& instruction) {
    const Il op = instruction.op;
    if (op != Il::Isinst && op != Il::UnboxAny) dropRefStructBox();
    if (!isPure(op)) symbols_.clear();
    if (isPrefix(op)) return verifyPrefix(instruction);

    const bool isCall = op == Il::Call || op == Il::Callvirt;
    if ((prefixes_.constraint && !isCall && op != Il::Ldftn) || (prefixes_.isTail && !isCall) ||
        (prefixes_.isReadOnly && !isCall && op != Il::Ldelema))
        refuse("a prefix does not suit its instruction");
    if (isBetween(op, Il::Ldarg, Il::Stloc)) verifyVariable(instruction);
    else if (isCall) verifyCall(instruction, prefixes_);
    else if (op == Il::Newobj) verifyNew(methodOperand(instruction));
    else if (op == Il::Ldftn || op == Il::Ldvirtftn) verifyFunctionPointer(instruction, prefixes_.constraint);
    else if (op == Il::Calli) refuse("untrusted code cannot call through a function pointer");
    else if (op == Il::Jmp || op == Il::Arglist) refuse("jmp and varargs are not supported");
    else if (!verifyControlFlow(instruction) && !verifyNumeric(instruction) && !verifyIndirect(op) &&
             !verifyObjectInstruction(instruction))
        refuse("the opcode is unknown");
    prefixes_ = {};
}

bool MethodVerifier::verifyControlFlow(const IlInstruction& instruction) {
    const Il op = instruction.op;
    const Regions::Region& region = regions_->at(offset_);
    if (isBetween(op, Il::Br, Il::BltUn)) {
        if (op > Il::Brtrue) verifyComparison(op != Il::Beq && op != Il::BneUn);
        else if (op != Il::Br)
            if (const Item item = pop();
                item.kind == Kind::Float || item.kind == Kind::Value || item.kind == Kind::Function)
                refuse("a branch tests {}", describe(item));
        branchTo(instruction.operand);
        return true;
    }
    switch (op) {
    case Il::Nop:
    case Il::Break: break;
    case Il::Pop: pop(true); break;
    case Il::Dup: {
        Item item = pop(true);
        if (item.kind == Kind::Int32 && !item.number.isKnown()) item.number = {1, nullptr, offset_ + 1};
        push(item);
        push(item);
        break;
    }
    case Il::Switch:
        popIndex();
        for (std::int64_t i = 0; i < instruction.operand; ++i) branchTo(body_.switchTarget(instruction, i));
        break;
    case Il::Leave:
        state_.stack.clear();
        branchTo(instruction.operand, true);
        break;
    case Il::Ret:
        if (region.kind != Regions::Kind::Method) refuse("ret is inside a try block or a handler");
        verifyReturn();
        break;
    case Il::Throw: popReference(); break;
    case Il::Rethrow:
        if (!region.handler || region.handler->kind != Regions::Kind::Catch) refuse("rethrow is outside a catch");
        break;
    case Il::Endfinally:
        if (region.kind != Regions::Kind::Cleanup) refuse("endfinally is outside a finally");
        break;
    case Il::Endfilter:
        if (region.kind != Regions::Kind::Filter) refuse("endfilter is outside a filter");
        popAs(types_.primitive(ElementType::I4));
        break;
    default: return false;
    }
    return true;
}

void MethodVerifier::verifyReturn() {
    if (state_.isThisRaw) refuse("a constructor returns without calling its base constructor");
    if (Type* type = signatureOf(method_).result; type->elementType != ElementType::Void) {
        const Item result = popAs(type);
        if (result.scope > Scope::Return) refuse("it returns a ref to memory that does not outlive it");
        if (result.mutability != Mutability::Writable && !sandbox_.contractOf(method_).returnsReadOnly)
            refuse("it returns a read-only ref as a writable one");
    }
    if (!state_.stack.empty()) refuse("it returns with values left on the stack");
}

void MethodVerifier::verifyVariable(const IlInstruction& instruction) {
    const Il op = instruction.op;
    const bool isLocal = op >= Il::Ldloc;
    const std::size_t index = instruction.operand + (isLocal ? argumentCount_ : 0);
    if (index >= (isLocal ? variables_.size() : argumentCount_)) refuse("a variable does not exist");
    const auto [type, cell] = variables_[index];
    const bool isInt32 = type->elementType == ElementType::I4;

    if (op == Il::Starg || op == Il::Stloc) {
        const Item item = popAs(type);
        if (cell != kNoCell) setCell(cell, {item.scope, item.mutability, item.cell});
        std::erase_if(symbols_, [&](const auto& known) { return known.first == index; });
        if (isInt32 && item.kind == Kind::Int32 && item.number.symbol != 0 &&
            item.number == Quantity{1, nullptr, item.number.symbol})
            symbols_.emplace_back(index, item.number.symbol);
    } else if (op == Il::Ldarga || op == Il::Ldloca) {
        if (type->kind == TypeKind::ByRef) refuse("it takes the address of a ref");
        Item address = addressOf(type, Scope::Local);
        address.cell = cell;
        address.isWholeCell = true;
        push(address);
    } else {
        Item item = itemOf(type);
        item.isThis = index == 0 && keepsThis_;
        if (isInt32) item.number = {1, nullptr, symbolOf(index)};
        if (cell != kNoCell) {
            item.scope = state_.cells[cell].scope;
            item.mutability = state_.cells[cell].mutability;
            item.cell = state_.cells[cell].target;
        }
        push(item);
    }
}

void MethodVerifier::setCell(CellIndex index, Cell value) {
    if (value.scope > limits_[index]) refuse("it stores a ref in a ref struct that outlives what it refers to");
    state_.cells[index] = value;
    everHeld_[index].join(value);
    if (regions_->at(offset_).mayRunInPassing) writtenInPassing_[index].join(value);
}

Scope MethodVerifier::contentAt(const Item& address) {
    if (address.cell != kAnyCell) return address.cell == kNoCell ? Scope::Anywhere : state_.cells[address.cell].scope;
    spend(state_.cells.size());
    Scope scope = Scope::Anywhere;
    for (CellIndex cell = 0; cell < std::ssize(limits_); ++cell)
        if (!holdsByRef_[cell]) scope = std::max(scope, state_.cells[cell].scope);
    return scope;
}

void MethodVerifier::storeContent(const Item& address, Scope scope, bool replaces) {
    const auto add = [&](CellIndex cell) { setCell(cell, {std::max(scope, state_.cells[cell].scope)}); };
    if (address.cell == kAnyCell) {
        spend(state_.cells.size());
        for (CellIndex cell = 0; cell < std::ssize(limits_); ++cell)
            if (!holdsByRef_[cell]) add(cell);
    } else if (address.cell == kNoCell) {
        if (scope != Scope::Anywhere) refuse("it stores a ref in a ref struct that outlives what it refers to");
    } else if (replaces && address.isWholeCell) {
        setCell(address.cell, {scope});
    } else {
        add(address.cell);
    }
}

void MethodVerifier::push(const Item& item) {
    if (state_.stack.size() == body_.maxStack) refuse("the stack grows past its declared size");
    state_.stack.push_back(item);
}

Item MethodVerifier::pop(bool allowsRawThis) {
    if (state_.stack.empty()) refuse("the stack is empty");
    const Item item = state_.stack.back();
    state_.stack.pop_back();
    if (item.isThis && state_.isThisRaw && !allowsRawThis) refuse("`this` is used before the base constructor has run");
    return item;
}

Item MethodVerifier::popAs(Type* type) {
    const Item item = pop();
    if (!fits(item, type)) refuse("{} is used as {}", describe(item), nameOf(type));
    return item;
}

void MethodVerifier::popIndex() {
    if (const Item item = pop(); !item.isIndex()) refuse("{} is used as an index or a size", describe(item));
}

Item MethodVerifier::popReference() {
    const Item item = pop();
    if (!item.isReference()) refuse("{} is used as an object", describe(item));
    return item;
}

} // namespace codicil::vm
