#pragma once

#include "embed/bridge.h"

namespace codicil::embed {

/// The host's hold on one script object. It counts against the domain's heap.
class Root final : public binding::ScriptReference {
public:
    /// Null for null. Fails with OutOfMemory.
    static std::shared_ptr<Root> of(Bridge& bridge, Object* object);
    /// There is no other kind of reference.
    static const Root* from(const binding::ScriptReference* reference) { return static_cast<const Root*>(reference); }
    static void freeDropped(DomainState& state);
    /// Keeps the object alive for a slot, and charges for that.
    static vm::Handle* hold(vm::Domain& domain, Object* object);

    Root(DomainState& state, Object* object);
    ~Root() override;

    /// Use it only if isIn holds.
    [[nodiscard]] Object* object() const { return slot_->object; }
    /// Fails if a reload has lost it.
    [[nodiscard]] Object* requireObject() const;
    [[nodiscard]] DomainState& state() const { return *state_; }
    [[nodiscard]] bool isIn(const DomainState& state) const {
        return state_.get() == &state && slot_->generation == state.generation;
    }

    [[nodiscard]] bool isAlive() const override { return !state_->isClosed && slot_->object; }
    std::optional<Error> invoke(const binding::TypeInfo& type, const void* const* arguments,
                                void* result) const override;
    [[nodiscard]] bool equals(const ScriptReference& other) const override;

private:
    std::shared_ptr<DomainState> state_;
    RootSlot* slot_;
};

/// Makes and opens the public handles.
struct Internals {
    static ScriptObject wrap(Bridge& bridge, Object* object);
    static ScriptType wrap(DomainState& state, vm::Type* type);
    static Assembly wrap(DomainState& state, vm::Module& module);
    static MethodHandle wrap(DomainState& state, const ScriptCall& call);
    static const std::shared_ptr<DomainState>& stateOf(const Domain& domain) { return domain.state_; }
    static const Root* rootOf(const ScriptObject& object) { return Root::from(object.root_.get()); }
    /// Null if it is null, or of another domain.
    static Object* objectIn(const DomainState& state, const ScriptObject& object) {
        if (!object.root_ || object.domain_ != &state) return nullptr;
        return object.generation_ == state.generation ? object.object_ : refresh(state, object);
    }

private:
    static Object* refresh(const DomainState& state, const ScriptObject& object);
};

} // namespace codicil::embed
