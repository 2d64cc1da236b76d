#include "embed/script_call.h"

#include "binding/transfer.h"
#include "binding/type_names.h"
#include "binding/validation.h"
#include "embed/root.h"
#include "vm/interp/host_batch.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/tiering.h"
#include "vm/types/casts.h"
#include "vm/types/dispatch.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <alloca.h>

namespace codicil::embed {
namespace {

using binding::Kind;
using binding::Parameter;

bool hasSignature(Bridge& bridge, vm::Method* method, const binding::Prototype& prototype) {
    const vm::Signature& signature = signatureOf(method);
    const auto fit = [&](const Parameter& parameter, vm::Type* type) { return fits(bridge, parameter, type); };
    return !isGeneric(method) && fit(prototype.result, signature.result) &&
           std::ranges::equal(prototype.parameters, signature.parameters, fit);
}

bool isWrittenBack(const Parameter& parameter) {
    return parameter.isByRef && parameter.passing != binding::Passing::Raw;
}

Error wrongObject(const ScriptCall& call) {
    return {ErrorKind::Misuse,
            fmt::format("the object is null, lost in a reload, of another domain, or has no {}", nameOf(call.method))};
}

using ObjectAt = binding::FunctionRef<const ScriptObject*(std::size_t)>;
using OnError = binding::FunctionRef<void(std::size_t, const Error&)>;

class EachObject final : vm::interp::Batch {
public:
    EachObject(DomainState& state, ObjectAt objectAt, OnError onError)
        : state_(state), objectAt_(objectAt), onError_(onError) {}

    void callAll(const ScriptCall* call, const StackData* slots) {
        call_ = call;
        vm::Domain& domain = *state_.domain;
        vm::Invocation invocation(domain, call_->offsets.back(), call_->resultSize);
        arguments_ = {slots, call_->offsets.back() / sizeof(StackData)};
        window_ = &invocation.argument(0);
        while (Object* exception = run(domain, invocation)) report(errorFrom(domain, exception));
        next_ = 0;
    }

    /// Blames the object that was reached last, if any.
    void report(const Error& error) const {
        if (next_ != 0) onError_(next_ - 1, error);
    }

private:
    const vm::Code* prepareNext() override {
        const ScriptObject* object = state_.isClosed ? nullptr : objectAt_(next_++);
        if (!object) return nullptr;
        Object* self = Internals::objectIn(state_, *object);
        return self && self->type == lastType_ ? pass(self) : prepareSlowly(self);
    }

    [[gnu::noinline]] const vm::Code* prepareSlowly(Object* self) {
        lastType_ = nullptr;
        while (!self || !(entry_ = call_->entryFor(*state_.domain, self->type))) {
            report(wrongObject(*call_));
            const ScriptObject* object = state_.isClosed ? nullptr : objectAt_(next_++);
            if (!object) return nullptr;
            self = Internals::objectIn(state_, *object);
        }
        codeFor(*state_.domain, entry_);
        lastType_ = self->type;
        return pass(self);
    }

    /// A method may change its arguments, so each call gets them afresh.
    const vm::Code* pass(Object* self) {
        StackData* to = window_;
        to->refValue = self;
        for (const StackData& argument : arguments_.subspan(1)) {
            *++to = argument;
            asm(""); // Keeps the compiler from calling memcpy for a slot or two.
        }
        return entry_->code;
    }

    DomainState& state_;
    const ScriptCall* call_ = nullptr;
    ObjectAt objectAt_;
    OnError onError_;
    std::span<const StackData> arguments_;
    StackData* window_ = nullptr;
    std::size_t next_ = 0;
    vm::Type* lastType_ = nullptr;
    vm::Method* entry_ = nullptr;
};

} // namespace

binding::Prototype checkedPrototype(const Bridge& bridge, Signature signature) {
    binding::Prototype prototype = prototypeOf(bridge.catalog, signature, false);
    binding::Problems problems;
    validate(bridge.catalog, *signature[0], {"result", true}, problems);
    if (prototype.result.type != signature[0])
        problems.push_back("result: a script can return a pointer only to a host object");
    for (const Parameter& parameter : prototype.parameters)
        validate(bridge.catalog, *parameter.declared, {parameter.name}, problems);
    if (!problems.empty()) throw Error{ErrorKind::Misuse, binding::join(problems, "\n")};
    return prototype;
}

bool fits(Bridge& bridge, const Parameter& parameter, vm::Type* type) {
    return parameter.type->kind == Kind::Rooted && !parameter.isByRef ? type->isReference()
                                                                      : type == bridge.types.of(parameter);
}

void checkClass(vm::Domain& domain, const Parameter& parameter, vm::Type* type, const void* variable) {
    Object* object =
        parameter.type->kind == Kind::Rooted && !parameter.isByRef ? vm::readAs<Object*>(variable) : nullptr;
    if (object && !isInstanceOf(domain, object, type))
        throw Error{ErrorKind::Misuse,
                    fmt::format("{}: expected {}, got {}", parameter.name, nameOf(type), nameOf(object->type))};
}

std::vector<vm::Method*> methodsNamed(vm::Type* type, std::string_view name) {
    std::vector<vm::Method*> methods;
    for (; type; type = name == ".ctor" ? nullptr : parentOf(type))
        for (const std::uint32_t row : type->isDeclared() ? methodRows(type) : vm::RowRange{})
            if (type->module->metadata.string(vm::column::kMethodName, row) == name)
                methods.push_back(typesOf(type).method(type, row));
    return methods;
}

const ScriptCall& selectCall(Bridge& bridge, std::span<vm::Method* const> methods, Signature signature, bool isStatic) {
    for (vm::Method* method : methods)
        if (const auto known = bridge.calls.find({method, signature.data()});
            known != bridge.calls.end() && method->isStatic() == isStatic)
            return known->second;

    const binding::Prototype prototype = checkedPrototype(bridge, signature);
    std::string others;
    for (vm::Method* method : methods) {
        if (method->isStatic() == isStatic && hasSignature(bridge, method, prototype)) {
            const vm::Signature& actual = signatureOf(method);
            return bridge.calls[{method, signature.data()}] = {method, prototype, argumentOffsets(actual),
                                                               valueSizeOf(actual.result), signature};
        }
        others += fmt::format("\n  {}{}{}", method->isStatic() ? "static " : "", isGeneric(method) ? "generic " : "",
                              canonicalSignature(method));
    }
    vm::fail(
        vm::FailureKind::Missing, "there is no {} {}; there is only:{}", isStatic ? "static" : "instance method",
        canonicalSignature(bridge.catalog, definitionNameOf(methods.back()->owner), methods.back()->name, prototype),
        others);
}

vm::Method* ScriptCall::entryFor(vm::Domain& domain, vm::Type* type) const {
    if (type != method->owner && !isAssignable(type, method->owner)) return nullptr;
    return method->isVirtual() ? findVirtualEntry(domain, type, method) : objectEntryOf(method);
}

void ScriptCall::withArguments(Bridge& bridge, const void* const* arguments,
                               binding::FunctionRef<void(const StackData*)> use) const {
    // On the native stack, where the collector sees them; as are the variables for `ref` parameters.
    auto* const slots = static_cast<StackData*>(std::memset(alloca(offsets.back() + 1), 0, offsets.back()));
    const std::span<const Parameter> parameters = prototype.parameters;
    const auto slotOf = [&](std::size_t index) -> StackData& {
        return slots[offsets[index + !method->isStatic()] / sizeof(StackData)];
    };

    binding::Transfer transfer(bridge);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Parameter& parameter = parameters[i];
        StackData& slot = slotOf(i);
        bool isPushed = true;
        if (!parameter.isByRef) {
            isPushed = parameter.isStruct ? transfer.push(*parameter.declared, arguments[i], {&slot})
                                          : transfer.pushToSlot(parameter, arguments[i], slot);
        } else if (!(slot.byRef = binding::as<void*>(arguments[i]))) {
            isPushed = bridge.failNull("a variable");
        } else if (isWrittenBack(parameter)) {
            const std::size_t size = valueSizeOf(bridge.types.of(*parameter.type));
            slot.byRef = std::memset(alloca(size), 0, size);
            isPushed = transfer.push(*parameter.declared, arguments[i], {slot.byRef});
        }
        if (!isPushed) bridge.throwError(transfer.error(parameter.name));
        checkClass(bridge.domain, parameter, method->signature->parameters[i], &slot);
    }
    use(slots);
    for (std::size_t i = 0; i < parameters.size(); ++i)
        if (isWrittenBack(parameters[i]))
            bridge.assign(*parameters[i].type, {slotOf(i).byRef}, binding::as<void*>(arguments[i]), parameters[i].name);
}

void ScriptCall::run(Bridge& bridge, Object* self, const void* const* arguments, void* result) const {
    vm::Method* const entry = method->isStatic() ? method : self ? entryFor(bridge.domain, self->type) : nullptr;
    if (!entry) throw wrongObject(*this);
    withArguments(bridge, arguments, [&](const StackData* slots) {
        vm::Invocation invocation(bridge.domain, offsets.back(), resultSize);
        std::copy_n(slots, offsets.back() / sizeof(StackData), &invocation.argument(0));
        if (self) invocation.argument(0).refValue = self;
        invocation.run(entry);
        const binding::TypeInfo& type = *prototype.result.type;
        binding::Transfer transfer(bridge);
        if (type.kind != Kind::Void && !transfer.check(type, {&invocation.result()}, result))
            bridge.throwError(transfer.error("result"));
    });
}

std::optional<Error> MethodHandle::call(const ScriptObject* self, const void* const* arguments, void* result) const {
    return tryEnter(*domain_, [&](vm::Domain& domain) {
        domain_->follow<const ScriptCall>(*call_)->run(
            bridgeOf(domain), self ? Internals::objectIn(*domain_, *self) : nullptr, arguments, result);
    });
}

std::optional<Error> MethodHandle::callEach(ObjectAt objectAt, const void* const* arguments, OnError onError) const {
    EachObject each(*domain_, objectAt, onError);
    std::optional<Error> error = tryEnter(*domain_, [&](vm::Domain& domain) {
        const auto* call = domain_->follow<const ScriptCall>(*call_);
        call->withArguments(bridgeOf(domain), arguments, [&](const StackData* slots) { each.callAll(call, slots); });
    });
    if (error) each.report(*error);
    return error;
}

} // namespace codicil::embed
