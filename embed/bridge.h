#pragma once

#include "embed/collections.h"
#include "embed/script_call.h"
#include "embed/stand_ins.h"

namespace codicil::embed {

/// Joins the runtime's bindings to one domain: it is how binding/ sees C# values, and how the VM sees host types.
class Bridge final : public binding::CallValues, public vm::HostBridge {
    using TypeInfo = binding::TypeInfo;
    using Place = binding::Place;
    using Cursor = binding::Cursor;

public:
    explicit Bridge(DomainState& state);

    DomainState& state;
    vm::Domain& domain;
    ScriptTypes types;
    StandIns standIns;
    std::map<std::pair<vm::Method*, const void*>, ScriptCall> calls; ///< By method and host signature.
    std::unordered_set<const vm::Module*> checkedModules;

    /// For the host's own calls. They throw a Failure, or an Error whose path starts with `name`.
    void push(const TypeInfo& type, const void* native, Place to, std::string_view name);
    void assign(const TypeInfo& type, Place from, void* native, std::string_view name);
    [[noreturn]] void throwError(Error error);

    binding::CallValues& values() override { return *this; }
    void checkTypes(vm::Method* method, const binding::Binding& binding) override;
    Object* exceptionFor(const Error& error) override;

    bool readLeaf(const TypeInfo& type, Place from, void* native) override;
    bool writeLeaf(const TypeInfo& type, const void* native, Place to) override;
    bool readText(Place from, binding::Utf8Buffer& text) override;
    bool writeText(std::string_view utf8, Place to) override;
    bool readObject(const binding::TypeDeclaration& type, Place from, void*& object,
                    std::shared_ptr<void>* owner) override;
    bool writeObject(const binding::TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner,
                     Place to) override;
    bool writeNull(const TypeInfo& type, Place to) override;
    bool open(Cursor& cursor) override;
    bool forEach(Cursor& cursor, Entry visit) override { return collections_.forEach(cursor, visit); }
    bool create(Cursor& cursor) override;
    bool add(Cursor& cursor, std::size_t index, Entry fill) override;
    bool charge(std::size_t bytes) override;
    void refund(std::size_t bytes) override { domain.heap.refundExternal(bytes); }

    bool freeze(const TypeInfo& view, Place from, Place to) override;
    void releaseGarbage() override { standIns.collectIfDue(); }
    bool isAlive(Object* standIn) override { return standIn && standIns.recordOf(standIn); }
    void dispose(Object* standIn) override;
    bool attach(Object* standIn, const binding::TypeDeclaration& type, const std::shared_ptr<void>& object) override;

private:
    /// Raises what `run` throws, as the frames above may be the host's.
    template <class Run>
    bool guard(const Run& run);
    bool store(Place to, Object* object);
    bool writeReference(const binding::ScriptReference* reference, Place to);
    bool writeCallback(const TypeInfo& type, const binding::CallbackTarget& target, Place to);
    bool failFull() { return fail("scripts refer to too many host objects", "System.InvalidOperationException"); }

    Collections collections_;
};

inline Bridge& bridgeOf(vm::Domain& domain) { return static_cast<Bridge&>(*domain.bridge); }

} // namespace codicil::embed
