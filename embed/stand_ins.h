#pragma once

#include "embed/script_types.h"

namespace codicil::embed {

/// The C# objects that stand for host objects in one domain: at most one for each. They are held weakly, and when one
/// has been collected or disposed the domain lets go of its host object. Any function may fail with OutOfMemory.
class StandIns {
public:
    StandIns(DomainState& state, ScriptTypes& types) : state_(state), heap_(state.domain->heap), types_(types) {}
    ~StandIns();

    static binding::ObjectKey keyOf(Object* standIn) { return vm::readAs<binding::ObjectKey>(standIn->data()); }
    /// Null if the object is gone.
    [[nodiscard]] const binding::ObjectRecord* recordOf(Object* standIn) const { return table().find(keyOf(standIn)); }
    [[nodiscard]] binding::ObjectTable& table() const { return *state_.runtime->registry.objects(); }

    /// Makes one if need be, or adopts `blank`. Returns null if the runtime's table is full.
    Object* standInFor(const binding::TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner,
                       Object* blank = nullptr);
    void dispose(Object* standIn);
    /// Holds the host objects of a domain that is being reloaded, for the stand-ins that have been carried over.
    void adopt(const StandIns& old, binding::FunctionRef<Object*(Object*)> copyOf);

    /// Runs the destructors that are due, unless a host function lies below on the stack and may be using one.
    void sweep() {
        if (heap_.collectionCount() != sweptAt_ || !doomed_.empty()) sweepSlowly();
    }
    /// The collector does not see host memory, so this collects when much of that has been taken on.
    void collectIfDue();

private:
    struct Entry {
        binding::ObjectKey key = 0;
        vm::Handle* standIn = nullptr;
        const binding::TypeDeclaration* type = nullptr;
        std::size_t chargedBytes = 0;
        bool isOwning = false;
    };

    void release(binding::ObjectKey key);
    void forget(const Entry& entry);
    void sweepSlowly();

    DomainState& state_;
    vm::Heap& heap_;
    ScriptTypes& types_;
    std::unordered_map<binding::ObjectIdentity, Entry, binding::ObjectIdentity::Hash> entries_;
    std::vector<std::shared_ptr<void>> doomed_;
    std::uint64_t sweptAt_ = 0;
    std::size_t bytesSinceCollection_ = 0;
};

} // namespace codicil::embed
