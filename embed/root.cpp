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
    bridge.domain.heap.chargeExternal(kRootBytes);
    return std::make_shared<Root>(bridge.state, object);
}

Root::Root(DomainState& state, Object* object)
    : state_(state.shared_from_this()), object_(object),
      handle_(state.domain->heap.newHandle(vm::Handle::Kind::Strong, object)) {}

Root::~Root() {
    const std::lock_guard lock(state_->droppedMutex);
    state_->droppedHandles.push_back(handle_);
    state_->hasDroppedHandles.store(true, std::memory_order_relaxed);
}

void Root::freeDropped(DomainState& state) {
    if (!state.hasDroppedHandles.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(state.droppedMutex);
    for (vm::Handle* handle : state.droppedHandles) state.domain->heap.freeHandle(handle);
    state.domain->heap.refundExternal(kRootBytes * state.droppedHandles.size());
    state.droppedHandles.clear();
    state.hasDroppedHandles.store(false, std::memory_order_relaxed);
}

std::optional<Error> Root::invoke(const binding::TypeInfo& type, const void* const* arguments, void* result) const {
    return tryEnter(*state_, [&](vm::Domain& domain) {
        Bridge& bridge = bridgeOf(domain);
        vm::Method* const method = invokeMethodOf(bridge.types.of(type));
        selectCall(bridge, {&method, 1}, type.tupleTypes, false).run(bridge, object_, arguments, result);
    });
}

bool Root::equals(const ScriptReference& other) const {
    const Root& root = *from(&other);
    if (!root.isIn(*state_)) return false;
    const Result<bool> isEqual = enter(*state_, [&](vm::Domain& domain) {
        vm::Method* method = requireMethod(domain.types.primitive(vm::ElementType::Object), "Equals", 1);
        return vm::invoke(domain, findVirtualEntry(domain, object_->type, method), object_, root.object_)
                   .primitive.int32 != 0;
    });
    return isEqual ? *isEqual : object_ == root.object_;
}

ScriptObject Internals::wrap(Bridge& bridge, Object* object) {
    ScriptObject wrapped;
    wrapped.root_ = Root::of(bridge, object);
    wrapped.domain_ = &bridge.state;
    wrapped.object_ = object;
    return wrapped;
}

ScriptType Internals::wrap(DomainState& state, vm::Type* type) {
    ScriptType wrapped;
    wrapped.domain_ = state.shared_from_this();
    wrapped.type_ = type;
    wrapped.name_ = nameOf(type);
    return wrapped;
}

} // namespace codicil::embed
