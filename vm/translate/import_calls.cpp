#include "vm/heap/object.h"
#include "vm/ir/fold.h"
#include "vm/translate/importer.h"
#include "vm/types/casts.h"
#include "vm/types/delegates.h"
#include "vm/types/dispatch.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <utility>

namespace codicil::vm {

using ir::CallKind;
using ir::Inst;
using ir::Op;

namespace {

// Sizes of callees, in bytes of IL.
constexpr std::size_t kTinyCallee = 16;
constexpr std::size_t kSmallCallee = 100;
constexpr std::size_t kUsualCallee = 200; // On the usual path, or given a struct that could then stay out of memory.
constexpr std::size_t kCalleeInLoop = 420;
constexpr std::size_t kAggressiveCallee = 1200;

// Weights of call sites.
constexpr float kUsualWeight = 0.6F;
constexpr float kLoopWeight = 2;

// Sizes of the graph, in instructions, past which only tiny callees, and then none, are inlined.
constexpr std::uint32_t kInlineBudget = 5000;
constexpr std::uint32_t kTinyInlineBudget = 20000;
constexpr std::uint32_t kMaxInlineDepth = 20;

// A receiver gets a guard of its own if it made at least this share of the calls.
constexpr std::uint32_t kMinGuardedPercent = 12;

std::vector<Value> withReceiver(Value receiver, std::span<const Value> rest) {
    std::vector<Value> arguments{receiver};
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    return arguments;
}

std::size_t argumentCountOf(const Signature& signature) {
    return signature.parameters.size() + (signature.hasThis ? 1 : 0);
}

bool isDelegateInvoke(Method* method) {
    return (method->implFlags & flag::kImplCodeTypeMask) == flag::kImplRuntime && method->name == "Invoke" &&
           isDelegate(method->owner);
}

} // namespace

Method* Importer::methodOperand(const IlInstruction& instruction) {
    return resolveMethod(module_, instruction.token(), contextOf(method_));
}

void Importer::throwThroughHelper(Helper helper, std::initializer_list<Inst*> arguments) {
    emitter_.callHelper(helper, ValueType::Void, arguments);
    emitter_.finish(emitter_.make(Op::Unreachable, ValueType::Void));
}

void Importer::emitCall(CallKind kind, Method* method, const Signature& signature, std::span<const Value> arguments,
                        Exits& exits, Inst* indirect) {
    if (isMakingTailCall_) emitter_.finishWithTailCall(kind, method, signature, arguments, indirect);
    else exits.push_back(emitter_.jump(emitter_.call(kind, method, signature, arguments, indirect)));
}

void Importer::continueAfter(Exits& exits) {
    if (exits.empty()) return;
    const IlInstruction following = exits.size() > 1 ? peek() : IlInstruction{};
    const bool isConsumed = following.op == Il::Brtrue || following.op == Il::Brfalse || following.op == Il::Ret;
    const std::vector<Value> below = isConsumed ? stack_ : std::vector<Value>();
    // Testing or returning the result on each path, where it is often constant, saves merging the paths first.
    for (std::size_t i = 0; i < (isConsumed ? exits.size() : 1); ++i) {
        if (isConsumed) stack_ = below;
        for (const Value& result : emitter_.merge(isConsumed ? std::span(&exits[i], 1) : exits).stack) push(result);
        if (isConsumed) importInstruction(following);
    }
}

/// Trusted code may hand `this` or a byref to C++ unchecked, and safe IL can make either null.
void Importer::guardCallee(Method* method, std::span<const Value> arguments, bool hasReceiver) {
    if (module_.isTrusted) return;
    const bool isPlainScript = !method->owner->module->isTrusted && !method->isVirtual() &&
                               method->kind == MethodKind::Declared && ilAddressOf(method) != 0 &&
                               (method->implFlags & flag::kImplInternalCall) == 0;
    if (isPlainScript || (method->owner->module->isFramework && method->name == "IsNullRef")) return;
    if (hasReceiver) emitter_.checkNull(emitter_.coerce(arguments[0], ValueType::I64));
    const TypeList parameters = signatureOf(method).parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i)
        if (parameters[i]->kind == TypeKind::ByRef)
            emitter_.checkNull(emitter_.coerce(arguments[i + hasReceiver], ValueType::I64));
}

void Importer::importCall(const IlInstruction& instruction) {
    const bool hasTailPrefix = std::exchange(hasTailPrefix_, false) && peek().op == Il::Ret;
    Type* constraint = std::exchange(constraint_, nullptr);
    Method* method = methodOperand(instruction);
    std::vector<Value> arguments = popArguments(argumentCountOf(signatureOf(method)));
    bool isVirtual = instruction.op == Il::Callvirt;
    if (isVirtual && method->isStatic()) emitter_.invalid("callvirt names a static method");
    isReadOnly_ = false;
    guardCallee(method, arguments, signatureOf(method).hasThis);
    if (!module_.isTrusted && method->name == ".ctor" && method->owner->isValueType() &&
        layOut(method->owner)->isByRefLike)
        emitter_.zero(emitter_.scalar(arguments[0]), method->owner->dataSize);
    Method* target = constraint ? applyConstraint(constraint, method, arguments, isVirtual) : method;
    if (!target)
        return throwThroughHelper(Helper::ThrowUnimplemented, {graph_.pointer(constraint), graph_.pointer(method)});

    Exits exits;
    const float weight = emitter_.weight;
    isMakingTailCall_ = hasTailPrefix && (!caller_ || caller_->isMakingTailCall_) && !emitter_.region && !constraint &&
                        std::ranges::none_of(arguments, [](const Value& value) {
                            return !value.structType && value.inst->op == Op::LocalAddress;
                        });
    if (isVirtual) callVirtual(target, arguments, exits);
    else callDirect(target, arguments, exits);
    isMakingTailCall_ = false;
    emitter_.weight = weight;
    continueAfter(exits);
}

Method* Importer::applyConstraint(Type* constraint, Method* method, std::span<Value> arguments, bool& isVirtual) {
    if (method->isStatic()) return findImplementation(constraint, method);
    Inst* address = emitter_.coerce(arguments[0], ValueType::I64);
    if (constraint->isValueType()) {
        // An enum hashes as its underlying type does, which needs no box.
        if (constraint->kind == TypeKind::Enum && method->name == "GetHashCode" && !method->owner->isInterface())
            constraint = emitter_.types.primitive(layOut(constraint)->elementType);
        Method* own = findImplementation(constraint, method);
        isVirtual = own && own->owner != constraint;
        if (!isVirtual) return own;
        if (layOut(constraint)->isByRefLike)
            emitter_.invalid("a ref struct is boxed to call a method that it inherits");
    }
    emitter_.checkNull(address);
    arguments[0] = emitter_.box(constraint, emitter_.loadValue(constraint, address));
    return method;
}

/// In cold code, records `key`. In hot code, calls `expand` under a guard for each key that was common.
template <class Expand>
void Importer::speculate(Inst* key, const Expand& expand) {
    MethodFacts& facts = factsOf(method_, emitter_.environment);
    if (emitter_.request.tier == Tier::Cold) {
        Inst* record = emitter_.make(Op::Profile, ValueType::Void, {key});
        record->profile = addProfile(facts, emitter_.site.ilOffset, emitter_.types.arena());
        emitter_.append(record);
        return;
    }
    const ir::SiteProfile* found = findProfile(facts, emitter_.site.ilOffset);
    if (!found || key->isConstant()) return;
    const float weight = emitter_.weight;
    for (ir::SiteProfile profile = *found;;) {
        std::uint32_t* best = std::ranges::max_element(profile.counts);
        if (*best == 0 || std::uint64_t{*best} * 100 < std::uint64_t{profile.total} * kMinGuardedPercent) return;
        const float share = weight * static_cast<float>(std::exchange(*best, 0)) / static_cast<float>(profile.total);
        const float rest = std::max(emitter_.weight - share, 0.0F);
        void* expected = profile.keys[best - profile.counts];
        std::optional<Edge> otherwise;
        expand(expected, [&] {
            auto [matches, differs] = emitter_.branch(Condition::Eq, key, graph_.pointer(expected));
            otherwise = std::move(differs);
            emitter_.weight = share;
            emitter_.resume(std::move(*matches));
        });
        if (!otherwise) continue;
        emitter_.weight = rest;
        emitter_.resume(std::move(*otherwise));
    }
}

void Importer::callVirtual(Method* method, std::span<const Value> arguments, Exits& exits) {
    Inst* receiver = emitter_.coerce(arguments[0], ValueType::I64);
    emitter_.checkNull(receiver);
    if (!method->isVirtual() || isDelegateInvoke(method) || method->owner->isValueType())
        return callDirect(method, arguments, exits);
    if (tryIntrinsic(method, arguments, exits)) return;

    Type* exact = ir::exactTypeOf(receiver);
    Type* known = receiver->known.type;
    if (!exact && !method->owner->isInterface()) {
        // The declared class of the receiver may seal what a base class leaves open.
        const bool isNarrower = known && known->kind == TypeKind::Class && isAssignable(known, method->owner);
        Type* bound = isNarrower ? known : method->owner;
        Method* found = findImplementation(bound, method);
        if (found && ((found->flags & flag::kMethodFinal) != 0 || (bound->flags & flag::kTypeSealed) != 0))
            return callOnObject(found, arguments, exits);
    }
    if (Method* found = exact && isAssignable(exact, method->owner) ? findImplementation(exact, method) : nullptr)
        return callOnObject(found, arguments, exits);

    speculate(emitter_.emit(Op::TypeOf, ValueType::I64, {receiver}), [&](void* type, const auto& guard) {
        Method* found = findImplementation(static_cast<Type*>(type), method);
        if (!found || !shouldInline(found, arguments)) return;
        guard();
        callOnObject(found, arguments, exits);
    });
    const bool hasSlot = !method->owner->isInterface() && method->arguments.empty();
    emitCall(hasSlot ? CallKind::Virtual : CallKind::Lookup, method, signatureOf(method), arguments, exits);
}

void Importer::callOnObject(Method* method, std::span<const Value> arguments, Exits& exits) {
    if (!method->owner->isValueType() || method->isStatic()) return callDirect(method, arguments, exits);
    callDirect(method,
               withReceiver(emitter_.offset(emitter_.scalar(arguments[0]), kObjectHeaderSize), arguments.subspan(1)),
               exits);
}

void Importer::callDelegate(Method* invoke, std::span<const Value> arguments, Exits& exits) {
    const DelegateFields fields(invoke->owner);
    Inst* delegate = emitter_.coerce(arguments[0], ValueType::I64);
    emitter_.checkNull(delegate);
    Inst* entry = emitter_.load(Storage::I64, delegate, fields.entry->offset, fields.entry);
    const std::vector<Value> forwarded =
        withReceiver(emitter_.load(Storage::Ref, delegate, fields.target->offset, fields.target), arguments.subspan(1));
    speculate(entry, [&](void* key, const auto& guard) {
        auto* method = static_cast<Method*>(key);
        if (method->kind != MethodKind::Declared || !shouldInline(method, forwarded)) return;
        guard();
        callDirect(method, forwarded, exits);
    });
    emitCall(CallKind::Indirect, invoke, signatureOf(invoke), forwarded, exits, entry);
}

bool Importer::tryIntrinsic(Method* method, std::span<const Value> arguments, Exits& exits) {
    const Intrinsic intrinsic = factsOf(method, emitter_.environment).intrinsic;
    const std::optional<Value> result = intrinsic ? intrinsic({emitter_, method, arguments}) : std::nullopt;
    if (result) exits.push_back(emitter_.jump(*result));
    return result.has_value();
}

/// Returns false, having emitted nothing, if the method's IL must run.
bool Importer::callWithoutIl(Method* method, std::span<const Value> arguments, Exits& exits) {
    if (tryIntrinsic(method, arguments, exits)) return true;
    const MethodFacts& facts = factsOf(method, emitter_.environment);
    if (facts.native.replacesIl())
        exits.push_back(emitter_.jump(facts.native.kind == CallKind::Host
                                          ? emitter_.callHost(facts.native, method, arguments)
                                          : emitter_.callNative(facts.native, method, arguments)));
    else if (facts.bodyAddress != 0) return false;
    else if (method->kind != MethodKind::Declared) callStub(method, arguments, exits);
    else if (isDelegateInvoke(method)) callDelegate(method, arguments, exits);
    else if (method->owner->module->isTrusted && callAccessor(method, arguments, exits)) return true;
    else if (method->isAbstract())
        throwThroughHelper(Helper::ThrowUnimplemented, {graph_.pointer(method->owner), graph_.pointer(method)});
    else if (!method->owner->module->isFramework && (method->implFlags & flag::kImplInternalCall) != 0)
        fail(FailureKind::Missing, "{} needs the host function {}, which is not bound",
             method->owner->module->image->name(), canonicalSignature(method));
    else throwThroughHelper(Helper::ThrowUnsupported, {graph_.pointer(method)});
    return true;
}

void Importer::callDirect(Method* method, std::span<const Value> arguments, Exits& exits) {
    graph_.clearsFrame |= method->name.ends_with("Collect") && simpleNameOf(method->owner) == "GC";
    if (callWithoutIl(method, arguments, exits)) return;
    const Signature& signature = signatureOf(method);
    const NativeTarget& shortcut = factsOf(method, emitter_.environment).native;
    if (shortcut.function) {
        const bool hasResult = storageOf(signature.result) != Storage::Void;
        Inst* buffer = hasResult ? emitter_.temporary(signature.result).inst : graph_.int64(0);
        Inst* isDone = emitter_.callNative(shortcut, method, arguments, buffer).inst;
        auto [declined, done] = emitter_.branch(Condition::Eq, isDone, graph_.int32(0));
        emitter_.resume(std::move(*done));
        exits.push_back(emitter_.jump(hasResult ? emitter_.loadValue(signature.result, buffer) : Value()));
        emitter_.resume(std::move(*declined));
        emitter_.block->isCold = true;
    } else if (shouldInline(method, arguments)) {
        return Importer(emitter_, method, this).importInlined(arguments, exits);
    }
    // Cold code does not read its callees, most of which never run.
    if (emitter_.request.tier == Tier::Cold || bodyOf(method, emitter_.environment)->returns)
        return emitCall(CallKind::Direct, method, signature, arguments, exits);
    emitter_.call(CallKind::Direct, method, signature, arguments);
    emitter_.finish(emitter_.make(Op::Unreachable, ValueType::Void));
}

bool Importer::shouldInline(Method* callee, std::span<const Value> arguments) const {
    if (emitter_.request.tier == Tier::Cold || (callee->implFlags & flag::kImplNoInlining) != 0) return false;
    if (!probedStatementsOf(callee, emitter_.environment).empty()) return false;
    if (factsOf(callee, emitter_.environment).native.exists()) return true;
    const IlBody* body = bodyOf(callee, emitter_.environment);
    if (!body || !body->returns || !body->clauses.empty() || body->hasLocalloc || depth_ >= kMaxInlineDepth)
        return false;
    // One level of recursion halves the calls; more only adds code.
    for (const Importer* outer = this; outer->caller_; outer = outer->caller_)
        if (outer->method_ == callee) return false;

    const std::size_t size = body->code.size();
    if (graph_.instCount() > (size <= kTinyCallee ? kTinyInlineBudget : kInlineBudget)) return false;
    if (size <= kTinyCallee) return true;
    const bool takesStruct =
        std::ranges::any_of(arguments, [](const Value& value) { return value.inst->op == Op::LocalAddress; });
    // Cold code inlines nothing, so a callee that has no code has never run.
    const bool hasRun = callee->code != emitter_.types.unresolved()->code;
    if (isRare_) return takesStruct && !body_->has(position_.offset, IlBody::kThrows) && size <= kUsualCallee;
    if (!hasRun && !isInLoop_ && !takesStruct) return false;
    if ((callee->implFlags & flag::kImplAggressiveInlining) != 0) return size <= kAggressiveCallee;
    if (hasRun && emitter_.weight >= kLoopWeight) return size <= kCalleeInLoop;
    return size <= (hasRun && (emitter_.weight >= kUsualWeight || takesStruct) ? kUsualCallee : kSmallCallee);
}

void Importer::importIndirectCall(Token token) {
    hasTailPrefix_ = false;
    const ByteReader blob = module_.metadata.blob(column::kStandAloneSignature, token.row());
    if ((blob.peek() & flag::kCallKindMask) != 0)
        return throwThroughHelper(Helper::ThrowUnsupported, {graph_.pointer(method_)});
    const Signature signature = readSignature(module_, blob, contextOf(method_));
    Inst* target = popWord();
    const std::vector<Value> arguments = popArguments(argumentCountOf(signature));
    const Value result = emitter_.call(CallKind::Indirect, nullptr, signature, arguments, target);
    if (result.inst) push(result);
}

void Importer::importFunctionPointer(const IlInstruction& instruction) {
    Type* constraint = std::exchange(constraint_, nullptr);
    Method* method = methodOperand(instruction);
    if (instruction.op == Il::Ldvirtftn) {
        Inst* receiver = popWord();
        emitter_.checkNull(receiver);
        return push(emitter_.callHelper(Helper::FindVirtual, ValueType::I64, {receiver, graph_.pointer(method)}));
    }
    if (Method* target = constraint ? findImplementation(constraint, method) : method)
        push(lastFunctionPointer_ = graph_.pointer(target));
    else throwThroughHelper(Helper::ThrowUnimplemented, {graph_.pointer(constraint), graph_.pointer(method)});
}

void Importer::importNewDelegate(Type* type, std::span<const Value> arguments) {
    if (arguments.size() != 2) emitter_.invalid("a delegate's constructor has the wrong parameters");
    Inst* target = emitter_.coerce(arguments[0], ValueType::I64);
    Inst* method = emitter_.coerce(arguments[1], ValueType::I64);
    Inst* delegate = emitter_.allocate(type);
    push(delegate);
    // The common case is a lambda over a closure that has just been made.
    const bool isKnown = lastFunctionPointer_ == method && target->known.isNonNull;
    const DelegateBinding binding = isKnown ? bindDelegate(type, method->pointer<Method>()) : DelegateBinding{};
    if (!binding.entry || binding.openMethod) {
        emitter_.callHelper(Helper::ConstructDelegate, ValueType::Void, {delegate, target, method});
        return;
    }
    const DelegateFields fields(type);
    emitter_.store(Storage::Ref, delegate, fields.target->offset, target, fields.target);
    emitter_.store(Storage::I64, delegate, fields.entry->offset, graph_.pointer(binding.entry), fields.entry);
}

void Importer::importNew(Method* constructor) {
    Type* type = constructor->owner;
    if (constructor->isStatic() || (type->flags & flag::kTypeAbstract) != 0 || type->isOpen)
        emitter_.invalid("newobj names something that cannot be constructed");
    const std::vector<Value> arguments = popArguments(signatureOf(constructor).parameters.size());
    guardCallee(constructor, arguments, false);
    Exits exits;
    if (isDelegate(type)) return importNewDelegate(type, arguments);
    if (type->elementType == ElementType::String) {
        callDirect(stringFactoryFor(constructor), arguments, exits);
        return continueAfter(exits);
    }
    if (type->isArray()) {
        Inst* sizes = graph_.addressOf(graph_.newLocal(static_cast<std::uint32_t>(sizeof(I32) * arguments.size())));
        I64 count = 0;
        for (const Value& size : arguments)
            emitter_.store(Storage::I32, sizes, 4 * count++, emitter_.coerce(size, ValueType::I32));
        return push(declareAs(emitter_.callHelper(Helper::NewMdArray, ValueType::I64,
                                                  {graph_.pointer(complete(type)), sizes, graph_.int32(count)}),
                              type));
    }

    Inst* receiver = type->isValueType() ? emitter_.temporary(type).inst : emitter_.allocate(type);
    if (type->isValueType()) emitter_.zero(receiver, type->dataSize);
    callDirect(constructor, withReceiver(receiver, arguments), exits);
    if (exits.empty()) return;
    emitter_.merge(exits);
    push(type->isValueType() ? emitter_.loadValue(type, receiver) : receiver);
}

} // namespace codicil::vm
