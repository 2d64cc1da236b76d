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

    Root(DomainState& state, Object* object);
    ~Root() override;

    [[nodiscard]] Object* object() const { return object_; }
    [[nodiscard]] DomainState& state() const { return *state_; }
    [[nodiscard]] bool isIn(const DomainState& state) const { return state_.get() == &state; }

    [[nodiscard]] bool isAlive() const override { return !state_->isClosed; }
    std::optional<Error> invoke(const binding::TypeInfo& type, const void* const* arguments,
                                void* result) const override;
    [[nodiscard]] bool equals(const ScriptReference& other) const override;

private:
    std::shared_ptr<DomainState> state_;
    Object* object_;
    vm::Handle* handle_;
};

/// Makes and opens the public handles.
struct Internals {
    static ScriptObject wrap(Bridge& bridge, Object* object);
    static ScriptType wrap(DomainState& state, vm::Type* type);
    static const Root* rootOf(const ScriptObject& object) { return Root::from(object.root_.get()); }
    /// Null if it is null, or of another domain.
    static Object* objectIn(const DomainState& state, const ScriptObject& object) {
        return object.root_ && object.domain_ == &state ? object.object_ : nullptr;
    }
};

} // namespace codicil::embed
