#include "embed/root.h"

#include "vm/runtime/helpers.h"
#include "vm/types/delegates.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::embed {
namespace {

constexpr std::size_t kRootBytes = 96;

} // namespace

std::shared_ptr<Root> Root::of(Bridge& bridge, Object* object) {
    if (!object) return nullptr;
    freeDropped(bridge.state);
    return std::make_shared<Root>(bridge.state, object);
}

vm::Handle* Root::hold(vm::Domain& domain, Object* object) {
    domain.heap.chargeExternal(kRootBytes);
    return domain.heap.newHandle(vm::Handle::Kind::Strong, object);
}

Root::Root(DomainState& state, Object* object) : state_(state.shared_from_this()) {
    vm::Handle* handle = hold(*state.domain, object);
    if (state.freeRootSlots.empty()) state.freeRootSlots.push_back(&state.rootSlots.emplace_back());
    slot_ = state.freeRootSlots.back();
    state.freeRootSlots.pop_back();
    *slot_ = {object, handle, state.generation};
}

Root::~Root() {
    const std::lock_guard lock(state_->mutex);
    state_->droppedRoots.push_back(slot_);
    state_->hasDroppedRoots.store(true, std::memory_order_relaxed);
}

void Root::freeDropped(DomainState& state) {
    // A reload has slots of two heaps.
    if (!state.hasDroppedRoots.load(std::memory_order_relaxed) || state.isReloading) return;
    const std::lock_guard lock(state.mutex);
    for (RootSlot* slot : state.droppedRoots) {
        if (slot->handle) {
            state.domain->heap.freeHandle(slot->handle);
            state.domain->heap.refundExternal(kRootBytes);
        }
        *slot = {};
        state.freeRootSlots.push_back(slot);
    }
    state.droppedRoots.clear();
    state.hasDroppedRoots.store(false, std::memory_order_relaxed);
}

Object* Root::requireObject() const {
    if (!isIn(*state_)) DomainState::failUnlinked(slot_->generation);
    return object();
}

std::optional<Error> Root::invoke(const binding::TypeInfo& type, const void* const* arguments, void* result) const {
    return tryEnter(*state_, [&](vm::Domain& domain) {
        Bridge& bridge = bridgeOf(domain);
        vm::Method* const method = invokeMethodOf(bridge.types.of(type));
        selectCall(bridge, {&method, 1}, type.tupleTypes, false).run(bridge, requireObject(), arguments, result);
    });
}

bool Root::equals(const ScriptReference& other) const {
    const Root& root = *from(&other);
    if (!isIn(*state_) || !root.isIn(*state_)) return this == &root;
    const Result<bool> isEqual = enter(*state_, [&](vm::Domain& domain) {
        vm::Method* method = requireMethod(domain.types.primitive(vm::ElementType::Object), "Equals", 1);
        return vm::invoke(domain, findVirtualEntry(domain, object()->type, method), object(), root.object())
                   .primitive.int32 != 0;
    });
    return isEqual ? *isEqual : object() == root.object();
}

ScriptObject Internals::wrap(Bridge& bridge, Object* object) {
    ScriptObject wrapped;
    wrapped.root_ = Root::of(bridge, object);
    wrapped.domain_ = &bridge.state;
    wrapped.object_ = object;
    wrapped.generation_ = bridge.state.generation;
    return wrapped;
}

Object* Internals::refresh(const DomainState& state, const ScriptObject& object) {
    if (!rootOf(object)->isIn(state)) return nullptr;
    object.generation_ = state.generation;
    return object.object_ = rootOf(object)->object();
}

Assembly Internals::wrap(DomainState& state, vm::Module& module) {
    return {state.shared_from_this(), state.linkTo(Link::Kind::Module, &module)};
}

MethodHandle Internals::wrap(DomainState& state, const ScriptCall& call) {
    return {state.shared_from_this(), state.linkTo(Link::Kind::Call, &call)};
}

ScriptType Internals::wrap(DomainState& state, vm::Type* type) {
    ScriptType wrapped;
    wrapped.domain_ = state.shared_from_this();
    wrapped.type_ = state.linkTo(Link::Kind::Type, type);
    wrapped.name_ = nameOf(type);
    return wrapped;
}

} // namespace codicil::embed
