#include "vm/translate/importer.h"

#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

using ir::Inst;
using ir::Op;

namespace {

// Every edge copies the known values, so only the first variables have them.
constexpr std::size_t kMaxTrackedVariables = 64;

bool hasUse(std::span<const std::uint8_t> uses, std::size_t index, std::uint8_t use) {
    return index < uses.size() && (uses[index] & use) != 0;
}

bool mayHoldAddress(Type* type) {
    return !type->isReference() && (layOut(type)->isByRefLike || !type->isValueType() ||
                                    type->elementType == ElementType::I || type->elementType == ElementType::U);
}

Type* receiverTypeOf(Method* method) {
    const bool takesValue = method->owner->isValueType() && method->kind != MethodKind::Unboxing;
    return takesValue                     ? typesOf(method->owner).byRefTo(method->owner)
           : method->owner->isValueType() ? typesOf(method->owner).primitive(ElementType::Object)
                                          : method->owner;
}

} // namespace

void translate(ir::Graph& graph, Environment& environment, const TranslationRequest& request) {
    environment.translated.push_back(request.method);
    Emitter emitter(graph, environment, request);
    Importer(emitter, request.method, nullptr).importMethod();
    // Stacks are scanned conservatively. A script that collects and then looks at a weak reference expects it to be
    // dead.
    graph.clearsFrame |= request.tier == Tier::Cold;
}

Importer::Importer(Emitter& emitter, Method* method, const Importer* caller)
    : emitter_(emitter), graph_(emitter.graph), method_(method), module_(*method->owner->module), caller_(caller),
      frame_(static_cast<std::uint32_t>(graph_.frames.size())), depth_(caller ? caller->depth_ + 1 : 0),
      entryWeight_(emitter.weight) {
    graph_.frames.push_back({method, emitter.site});
    const Signature& signature = signatureOf(method);
    if (signature.hasThis) variables_.push_back({receiverTypeOf(method)});
    for (Type* parameter : signature.parameters) variables_.push_back({parameter});
    argumentCount_ = variables_.size();
}

void Importer::importMethod() {
    const TranslationRequest& request = emitter_.request;
    if (method_->owner->isOpen || std::ranges::any_of(method_->arguments, &Type::isOpen))
        fail(FailureKind::BadImage, "{} is called without its generic arguments", nameOf(method_));
    emitter_.start(graph_.newBlock());
    emitter_.block->isRoot = true;
    statements_ = probedStatementsOf(method_, emitter_.environment);
    if (request.tier == Tier::Cold && !request.loopEntry && statements_.empty())
        emitter_.emit(Op::CountCall, ValueType::Void);
    declareArguments();

    // A method that calls expand in place still needs code of its own, for delegates and virtual slots.
    const MethodFacts& facts = factsOf(method_, emitter_.environment);
    if (!request.loopEntry && (facts.intrinsic || facts.bodyAddress == 0 || facts.native.replacesIl())) {
        std::vector<Value> arguments;
        for (std::size_t i = 0; i < argumentCount_; ++i) arguments.push_back(loadVariable(i));
        Exits exits;
        if (callWithoutIl(method_, arguments, exits)) {
            for (Edge& exit : exits) {
                stack_ = emitter_.merge({&exit, 1}).stack;
                importReturn();
            }
            return;
        }
    }
    body_ = bodyOf(method_, emitter_.environment);
    declareLocals();
    importBody(request.loopEntry.value_or(0));
}

void Importer::importInlined(std::span<const Value> arguments, Exits& exits) {
    const ir::Site callSite = emitter_.site;
    exits_ = &exits;
    body_ = bodyOf(method_, emitter_.environment);
    bindArguments(arguments);
    emitter_.site = {frame_, 0};
    declareLocals();
    importBody(0);
    emitter_.site = callSite;
    emitter_.weight = entryWeight_;
}

void Importer::declareArguments() {
    const std::vector<std::uint32_t> offsets = argumentOffsets(signatureOf(method_));
    for (std::size_t i = 0; i < argumentCount_; ++i) {
        ir::Local* local = graph_.newLocal(valueSizeOf(variables_[i].type));
        local->offset = offsets[i];
        local->isIncoming = true;
        local->isWidened = !emitter_.request.loopEntry && storageOf(variables_[i].type) < Storage::I32;
        variables_[i].address = graph_.addressOf(local);
    }
    graph_.fixedSize = offsets.back();
}

void Importer::bindArguments(std::span<const Value> arguments) {
    known_.resize(std::min(argumentCount_, kMaxTrackedVariables));
    for (std::size_t i = 0; i < argumentCount_; ++i) {
        Variable& variable = variables_[i];
        const Storage storage = storageOf(variable.type);
        if (storage == Storage::Struct && arguments[i].structType == variable.type) {
            variable.address = arguments[i].inst;
        } else if (storage == Storage::Struct ||
                   hasUse(body_->argumentUses, i, IlBody::kStored | IlBody::kAddressTaken)) {
            variable.address = emitter_.temporary(variable.type).inst;
            variable.isTracked = i < known_.size() && !hasUse(body_->argumentUses, i, IlBody::kAddressTaken);
            storeVariable(i, arguments[i]);
        } else {
            variable.bound = emitter_.coerce(arguments[i], ir::valueTypeOf(storage));
        }
    }
}

void Importer::declareLocals() {
    const TranslationRequest& request = emitter_.request;
    for (Type* type : readLocals(module_, body_->locals, contextOf(method_))) variables_.push_back({type});
    known_.resize(std::min(variables_.size(), kMaxTrackedVariables));

    // Hot code takes over a cold frame in the middle of a loop, and a filter or a debugger reaches into a method's
    // frame. Either way, variables need places that do not depend on the optimiser.
    const bool isResumed = !caller_ && request.loopEntry;
    const bool isProbed = !statements_.empty();
    const bool isHandedOver = isProbed || (!caller_ && request.tier == Tier::Cold && body_->hasLoop);
    const bool hasFilter =
        std::ranges::count(body_->clauses, ExceptionClause::Kind::Filter, &ExceptionClause::kind) != 0;
    const bool mayBePointedAt = isResumed && std::ranges::any_of(variables_, [&](const Variable& variable) {
                                    const auto index = static_cast<std::size_t>(&variable - variables_.data());
                                    // An argument can point into this frame only if it has been changed, or through one
                                    // that has.
                                    return mayHoldAddress(variable.type) &&
                                           (index >= argumentCount_ || hasUse(body_->argumentUses, index,
                                                                              IlBody::kStored | IlBody::kAddressTaken));
                                });

    for (std::size_t i = 0; i < variables_.size(); ++i) {
        Variable& variable = variables_[i];
        const bool isLocal = i >= argumentCount_;
        const bool isAddressTaken = isLocal ? hasUse(body_->localUses, i - argumentCount_, IlBody::kAddressTaken)
                                            : hasUse(body_->argumentUses, i, IlBody::kAddressTaken);
        variable.isTracked = i < known_.size() && !isAddressTaken && storageOf(variable.type) != Storage::Struct;
        if (isLocal) variable.address = emitter_.temporary(variable.type).inst;
        if (variable.bound) continue;
        ir::Local* local = variable.address->local;
        local->isPinned |= isHandedOver || (mayBePointedAt && isAddressTaken);
        if (!isLocal) continue;

        if (isResumed || isHandedOver || hasFilter) {
            local->offset = graph_.fixedSize;
            graph_.fixedSize += alignUp(local->size, ir::kSlotSize);
            if (graph_.fixedSize > 4 * kMaxInstanceSize) emitter_.invalid("its locals are too large");
        }
        local->isIncoming = isResumed;
        // Garbage in a reference could be copied into the heap, where the collector trusts it.
        if (!isResumed && (body_->zeroesLocals || isProbed || holdsReferences(variable.type)))
            emitter_.zero(variable.address, local->size);
    }
}

void Importer::importBody(std::uint32_t entryOffset) {
    prepareCounts();
    if (!emitter_.request.loopEntry || caller_) {
        // The first type of a module is <Module>, whose constructor is the module's initializer.
        if (!module_.isFramework) emitter_.initialize(emitter_.types.definition(module_, 1));
        const bool triggersInitializer =
            method_->isStatic() || method_->name == ".ctor" || method_->owner->isValueType();
        if (triggersInitializer && (method_->owner->flags & flag::kTypeBeforeFieldInit) == 0)
            emitter_.initialize(method_->owner);
        if (body_->hasLocalloc) emitter_.callHelper(Helper::ResetStackAlloc, ValueType::Void, {});
    }
    branchTo(emitter_.jump(), entryOffset);

    std::vector<ir::Block*>* outerLayout = emitter_.layout;
    while (!pending_.empty()) {
        const Position position = pending_.extract(pending_.begin()).value();
        importBlock(position, blocks_[position]);
    }
    finishCleanups();
    emitter_.layout = outerLayout;
    for (const auto& [position, block] : blocks_)
        outerLayout->insert(outerLayout->end(), block.layout.begin(), block.layout.end());
    outerLayout->insert(outerLayout->end(), handlerEntries_.begin(), handlerEntries_.end());
}

void Importer::importBlock(Position position, IlBlock& block) {
    position_ = position;
    graph_.charge(body_->clauses.size() / 4);
    emitter_.site = {frame_, position.offset};
    if (!caller_) emitter_.region = regionAt(position);
    emitter_.layout = &block.layout;
    filter_ = filterAt(position.offset);
    isInLoop_ = body_->has(position.offset, IlBody::kInLoop) || (caller_ && caller_->isInLoop_);
    isRare_ = body_->has(position.offset, IlBody::kThrows) || hasNeverReached(position.offset) ||
              (caller_ && caller_->isRare_);
    emitter_.weight = weightAt(position.offset);
    startBlock(block);
    if (body_->has(position.offset, IlBody::kLoopTarget) && importLoopHeader()) return;
    count(position.offset);

    try {
        next_ = position.offset;
        bool isCopyingTest = false;
        do {
            if (next_ == body_->code.size()) emitter_.invalid("control runs off its end");
            const IlInstruction instruction = body_->decode(next_);
            emitter_.site = {frame_, next_};
            if (body_->has(next_, IlBody::kUnverified)) failUnverified();
            graph_.charge(1);
            if (!statements_.empty()) probeStatement();
            next_ = instruction.next;
            // A loop is entered by a jump to its test. With a copy of the test here, the loop proper is sure to run
            // once.
            isCopyingTest = instruction.op == Il::Br && isLoopTest(static_cast<std::uint32_t>(instruction.operand));
            if (isCopyingTest) next_ = static_cast<std::uint32_t>(instruction.operand);
            else importInstruction(instruction);
        } while (emitter_.block && (isCopyingTest || !body_->has(next_, IlBody::kBlockStart)));
        if (emitter_.block) branchTo(emitter_.jump(), next_);
    } catch (const Failure& failure) {
        // With an edge left open, the graph cannot be finished.
        if (!failure.isPermanent() || !emitter_.block || emitter_.block->end || emitter_.layout != &block.layout) throw;
        emitter_.finishWithFailure(failure);
    }
}

void Importer::failUnverified() const {
    const auto gap = std::ranges::lower_bound(body_->gaps, next_, {}, &IlBody::Gap::offset);
    if (gap == body_->gaps.end() || gap->offset != next_) emitter_.invalid("it could not be verified");
    fail(gap->kind, "{}", std::string_view(gap->message.data(), gap->message.size()));
}

void Importer::startBlock(IlBlock& block) {
    block.isStarted = true;
    const std::uint32_t offset = position_.offset;
    // Blocks are imported in order of offset, so a block that no backward edge spans has seen all of its edges.
    const bool hasAllEdges = !body_->has(offset, IlBody::kLoopTarget) &&
                             !(body_->has(offset, IlBody::kMerge) && body_->has(offset, IlBody::kInLoop));
    if (hasAllEdges) {
        Edge merged = emitter_.merge(block.edges);
        stack_ = std::move(merged.stack);
        known_ = std::move(merged.variables);
    } else {
        block.header = graph_.newBlock();
        block.stackShape = block.edges.front().stack;
        for (const Value& value : block.stackShape) block.stackSlots.push_back(emitter_.spillSlotFor(value));
        for (const Edge& edge : block.edges) connect(edge, block);
        emitter_.start(block.header);
        stack_.clear();
        known_.clear();
        for (std::size_t i = 0; i < block.stackSlots.size(); ++i)
            push(emitter_.reload(block.stackSlots[i], block.stackShape[i]));
    }
    known_.resize(std::min(variables_.size(), kMaxTrackedVariables));
    block.edges = {};
}

void Importer::connect(const Edge& edge, const IlBlock& block) {
    if (!block.header || edge.stack.size() != block.stackShape.size())
        emitter_.invalid("the stack has two depths where paths meet");
    emitter_.block = edge.from;
    for (std::size_t i = 0; i < edge.stack.size(); ++i)
        emitter_.spill(block.stackSlots[i], edge.stack[i], block.stackShape[i]);
    emitter_.block = nullptr;
    edge.from->successors[edge.successor] = block.header;
}

void Importer::flowTo(Edge edge, Position target) {
    IlBlock& block = blocks_[target];
    if (block.isStarted) return connect(edge, block);
    block.edges.push_back(std::move(edge));
    pending_.insert(target);
}

void Importer::branchTo(std::optional<Edge> edge, std::int64_t offset) {
    if (!edge) return;
    graph_.chargeMemory(stack_.size() * sizeof(Value));
    edge->stack = stack_;
    edge->variables = known_;
    flowTo(std::move(*edge), {static_cast<std::uint32_t>(offset), position_.copies});
}

void Importer::importBranch(const IlInstruction& instruction) {
    using enum Condition;
    constexpr Condition kConditions[] = {Eq, Ne, Eq, Ge, Gt, Le, Lt, Ne, GeUn, GtUn, LeUn, LtUn};
    if (instruction.op == Il::Br) return branchTo(emitter_.jump(), instruction.operand);
    if (instruction.op <= Il::Brtrue) {
        const Value tested = pop();
        push(tested);
        push(graph_.constant(emitter_.scalar(tested)->type, 0));
    }
    const auto [a, b] = popOperands(instruction.op > Il::BneUn);
    auto [taken, passed] = emitter_.branch(kConditions[distanceFrom(Il::Brfalse, instruction.op)], a, b);
    branchTo(std::move(taken), instruction.operand);
    branchTo(std::move(passed), instruction.next);
}

void Importer::importSwitch(const IlInstruction& instruction) {
    const Value value = pop();
    Inst* index = emitter_.scalar(value)->type == ValueType::I64 ? emitter_.unary(Op::ClampIndex, value.inst)
                                                                 : emitter_.coerce(value, ValueType::I32);
    const auto target = [&](std::int64_t i) {
        return i < instruction.operand ? body_->switchTarget(instruction, i) : instruction.next;
    };
    if (index->isConstant()) return branchTo(emitter_.jump(), target(index->value));
    ir::Block* from = emitter_.block;
    emitter_.finish(emitter_.make(Op::Switch, ValueType::Void, {index}), instruction.operand + 1);
    for (std::size_t i = 0; i < from->successors.size(); ++i)
        branchTo(Edge{from, i, {}, {}}, target(static_cast<I64>(i)));
}

void Importer::importReturn() {
    Type* type = signatureOf(method_).result;
    const Storage storage = storageOf(type);
    Value result = storage == Storage::Void ? Value() : pop();
    if (!exits_) return emitter_.finishWithReturn(type, result);
    if (storage < Storage::Struct) result = emitter_.coerce(result, ir::valueTypeOf(storage));
    else if (storage == Storage::Struct && result.structType != type)
        result = emitter_.loadValue(type, emitter_.consume(result, type));
    exits_->push_back(emitter_.jump(result));
}

std::size_t Importer::variableIndex(const IlInstruction& instruction) const {
    const bool isLocal = instruction.op >= Il::Ldloc;
    const std::size_t index = instruction.operand + (isLocal ? argumentCount_ : 0);
    if (index >= (isLocal ? variables_.size() : argumentCount_)) emitter_.invalid("a variable does not exist");
    return index;
}

Inst* Importer::addressOf(std::size_t variable) {
    Inst* address = variables_[variable].address;
    if (!filter_) return address;
    address->local->isPinned = true;
    Inst* state = graph_.addressOf(regionOf(*filter_, position_.copies)->state);
    return emitter_.offset(emitter_.load(Storage::I64, state, offsetof(ir::HandlerState, frame)),
                           address->local->offset);
}

Value Importer::loadVariable(std::size_t index) {
    const Variable& variable = variables_[index];
    if (variable.bound) return variable.bound;
    if (variable.isTracked && known_[index]) return known_[index];
    const Value value = emitter_.loadValue(variable.type, addressOf(index));
    if (variable.isTracked) known_[index] = value.inst;
    return value;
}

void Importer::storeVariable(std::size_t index, const Value& value) {
    const Variable& variable = variables_[index];
    const Storage storage = storageOf(variable.type);
    if (storage >= Storage::Struct) return emitter_.storeValue(variable.type, addressOf(index), 0, value);
    Inst* narrowed = emitter_.reinterpret(emitter_.coerce(value, ir::valueTypeOf(storage)), storage);
    emitter_.store(storage, addressOf(index), 0, narrowed);
    if (variable.isTracked) known_[index] = narrowed;
}

Value Importer::pop() {
    if (stack_.empty()) emitter_.invalid("the stack is empty");
    const Value value = stack_.back();
    stack_.pop_back();
    return value;
}

std::vector<Value> Importer::popArguments(std::size_t count) {
    std::vector<Value> arguments(count);
    while (count > 0) arguments[--count] = pop();
    return arguments;
}

IlInstruction Importer::peek() const {
    const bool isBarred = body_->has(next_, IlBody::kBlockStart) || body_->has(next_, IlBody::kUnverified);
    return isBarred ? IlInstruction{Il::Nop, next_, 0} : body_->decode(next_);
}

} // namespace codicil::vm
