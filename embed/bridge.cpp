#include "embed/bridge.h"

#include "binding/transfer.h"
#include "binding/type_names.h"
#include "embed/root.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/host_calls.h"
#include "vm/runtime/strings.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::embed {
namespace {

using binding::as;
using binding::Kind;
using binding::TypeDeclaration;

/// Span<T> and ReadOnlySpan<T>.
struct ScriptSpan {
    void* data;
    std::int32_t length;
};

Object* objectAt(binding::Place place) { return vm::readAs<Object*>(place.variable); }

bool hasMessageConstructor(vm::Domain& domain, std::string_view name) try {
    vm::Type* type = domain.types.findType(domain.types.coreLibrary(), name);
    vm::Type* exception = domain.types.core("System.Exception");
    return type && isAssignable(type, exception) &&
           requireConstructor(type, {domain.types.primitive(vm::ElementType::String), exception});
} catch (const vm::Failure& failure) {
    if (!failure.isPermanent()) throw;
    return false;
}

} // namespace

Bridge::Bridge(DomainState& state)
    : CallValues(state.runtime->registry.catalog(), 0), state(state), domain(*state.domain), types(domain, catalog),
      standIns(state, types), collections_(domain, types, *this) {
    domain.bridge = this;
}

template <class Run>
bool Bridge::guard(const Run& run) {
    return domain.guard([&] {
        try {
            return run();
        } catch (const vm::Thrown& thrown) {
            domain.raiseError(errorFrom(domain, thrown.exception));
            return false;
        }
    });
}

void Bridge::throwError(Error error) {
    domain.hasRaised = false;
    const std::shared_ptr<const Error> raised = std::exchange(domain.pendingError, nullptr);
    if (domain.pendingFailure) throw *std::exchange(domain.pendingFailure, std::nullopt);
    if (raised) throw Error(*raised);
    throw std::move(error);
}

void Bridge::push(const TypeInfo& type, const void* native, Place to, std::string_view name) {
    if (binding::Transfer transfer(*this); !transfer.push(type, native, to)) throwError(transfer.error(name));
}

void Bridge::assign(const TypeInfo& type, Place from, void* native, std::string_view name) {
    if (binding::Transfer transfer(*this); !transfer.assign(type, from, native)) throwError(transfer.error(name));
}

void Bridge::checkTypes(vm::Method* method, const binding::Binding& binding) {
    const binding::Prototype& prototype = binding.prototype;
    const vm::Signature& signature = signatureOf(method);
    if (signature.hasThis != prototype.hasInstance)
        vm::fail(vm::FailureKind::Missing, "{} should {}be static", binding.signature, signature.hasThis ? "" : "not ");
    const auto typeOf = [&](const binding::Parameter& parameter) { return types.of(parameter); };
    if (signature.result != typeOf(prototype.result) ||
        !std::ranges::equal(signature.parameters, prototype.explicitParameters(), {}, {}, typeOf) ||
        (prototype.hasInstance && method->owner != types.of(*prototype.parameters[0].type)))
        vm::fail(vm::FailureKind::Missing, "{} uses a type that only has the name of the host's", binding.signature);
}

Object* Bridge::exceptionFor(const Error& error) {
    if (const Root* root = Root::from(error.exception.get()); root && root->isIn(state)) return root->object();
    const bool isKnown = hasMessageConstructor(domain, error.exceptionType);
    return newException(domain, isKnown ? std::string_view(error.exceptionType) : "System.InvalidOperationException",
                        error.message);
}

bool Bridge::store(Place to, Object* object) {
    domain.heap.store(to.variable, object);
    return true;
}

bool Bridge::readLeaf(const TypeInfo& type, Place from, void* native) {
    if (type.code == TypeCode::Boolean) {
        as<bool>(native) = vm::readAs<std::uint8_t>(from.variable) != 0;
    } else if (type.kind == Kind::Span) {
        const auto span = vm::readAs<ScriptSpan>(from.variable);
        as<binding::RawSpan>(native) = {span.data, static_cast<std::size_t>(span.length)};
    } else if (type.kind == Kind::Rooted) {
        return guard([&] { return as<ScriptObject>(native) = Internals::wrap(*this, objectAt(from)), true; });
    } else if (type.kind == Kind::Callback) {
        return guard(
            [&] { return as<binding::CallbackTarget>(native).script = Root::of(*this, objectAt(from)), true; });
    } else {
        std::memcpy(native, from.variable, type.size);
    }
    return true;
}

bool Bridge::writeLeaf(const TypeInfo& type, const void* native, Place to) {
    switch (type.kind) {
    case Kind::Object: return store(to, as<Object*>(native));
    case Kind::Rooted: return writeReference(Internals::rootOf(as<ScriptObject>(native)), to);
    case Kind::Callback: return writeCallback(type, as<binding::CallbackTarget>(native), to);
    case Kind::Span: {
        const auto [data, size] = as<binding::RawSpan>(native);
        vm::writeAs(to.variable, ScriptSpan{data, static_cast<std::int32_t>(size)});
        return size <= vm::kMaxArrayLength || fail(fmt::format("a span cannot have {} elements", size));
    }
    default: return std::memcpy(to.variable, native, type.size), true;
    }
}

bool Bridge::writeReference(const binding::ScriptReference* reference, Place to) {
    const Root* root = Root::from(reference);
    return root && !root->isIn(state)
               ? fail(&root->state() != &state ? "it belongs to another domain" : "a reload has lost it")
               : store(to, root ? root->object() : nullptr);
}

bool Bridge::writeCallback(const TypeInfo& type, const binding::CallbackTarget& target, Place to) {
    if (!target.host) return writeReference(target.script.get(), to);
    const TypeDeclaration* invoker = catalog.find(type);
    if (!invoker) return fail("the API has no callback of this signature; add one with Api::callback");
    Object* standIn = nullptr;
    return writeObject(*invoker, target.host.get(), target.host, {&standIn}) && guard([&] {
               Object* delegate = domain.heap.allocate(complete(types.of(type)));
               vm::Method* invoke = findMethod(standIn->type, "Invoke");
               if (!invoke || !findHostFunction(domain, invoke).exists())
                   vm::fail(vm::FailureKind::Missing, "{} has no Invoke of the host's", invoker->name);
               constructDelegate(domain, delegate, standIn, invoke);
               return store(to, delegate);
           });
}

bool Bridge::readText(Place from, binding::Utf8Buffer& text) {
    Object* string = objectAt(from);
    if (!string) return failNull("a string");
    domain.chargeForBytes(vm::lengthOf(string));
    text.convert(vm::textOf(string));
    return true;
}

bool Bridge::writeText(std::string_view utf8, Place to) {
    return guard([&] {
        if (std::ranges::any_of(utf8, [](char byte) { return (byte & 0x80) != 0; }))
            return store(to, stringFromUtf8(domain, utf8));
        Object* string = allocateString(domain, utf8.size());
        std::ranges::copy(utf8, vm::charsOf(string));
        return store(to, string);
    });
}

bool Bridge::readObject(const TypeDeclaration& type, Place from, void*& object, std::shared_ptr<void>* owner) {
    Object* standIn = objectAt(from);
    object = nullptr;
    if (!standIn) return true;
    const binding::ObjectRecord* record = standIns.recordOf(standIn);
    if (!record) return fail(fmt::format("the {} no longer exists", type.name), "System.ObjectDisposedException");
    if (!record->declaration().derivesFrom(type))
        return fail(fmt::format("expected {}, got {}", type.name, record->declaration().name),
                    "System.InvalidCastException");
    object = record->root + type.fromRoot;
    if (owner) *owner = standIns.table().ownerOf(StandIns::keyOf(standIn));
    return !owner || *owner || fail(fmt::format("the {} is only borrowed, and so cannot be shared", type.name));
}

bool Bridge::writeObject(const TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner, Place to) {
    if (!object) return store(to, nullptr);
    return guard([&] {
        Object* standIn = standIns.standInFor(type, object, owner);
        if (!standIn) return failFull();
        return isInstanceOf(domain, standIn, types.of(type))
                   ? store(to, standIn)
                   : fail(fmt::format("the script's {} is no {}", nameOf(standIn->type), type.name),
                          "System.InvalidCastException");
    });
}

bool Bridge::writeNull(const TypeInfo& type, Place to) {
    if (type.isPlain() || isScriptStruct(type))
        return fail("the host gave a null pointer for a value", "System.InvalidOperationException");
    return store(to, nullptr);
}

bool Bridge::open(Cursor& cursor) {
    return guard([&] { return collections_.open(cursor); });
}

bool Bridge::create(Cursor& cursor) {
    return guard([&] { return collections_.create(cursor); });
}

bool Bridge::add(Cursor& cursor, std::size_t index, Entry fill) {
    return guard([&] { return collections_.add(cursor, index, fill); });
}

bool Bridge::charge(std::size_t bytes) {
    domain.chargeForBytes(bytes);
    return guard([&] { return domain.heap.chargeExternal(bytes), true; });
}

bool Bridge::freeze(const TypeInfo& view, Place from, Place to) {
    return guard([&] { return store(to, objectAt(from) ? collections_.listOf(view, objectAt(from)) : nullptr); });
}

void Bridge::dispose(Object* standIn) {
    if (standIn) standIns.dispose(standIn);
}

bool Bridge::attach(Object* standIn, const TypeDeclaration& type, const std::shared_ptr<void>& object) {
    if (!standIn) return failNull(type.name);
    return guard([&] { return standIns.standInFor(type, object.get(), object, standIn) || failFull(); });
}

} // namespace codicil::embed
