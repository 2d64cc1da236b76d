// Reaches a script's members by name, with values whose types are known only at run time.
#pragma once

#include "embed/root.h"

namespace codicil::embed {

/// The members of one object or, with none, the static ones of a type. Each function may throw as ScriptCall::run does.
class Members {
public:
    Members(vm::Domain& domain, vm::Type* type, Object* object)
        : bridge_(bridgeOf(domain)), domain_(domain), type_(type), object_(object) {}

    ScriptValue read(std::string_view name);
    void write(std::string_view name, const ScriptValue& value);
    ScriptValue invoke(std::string_view name, std::span<const ScriptValue> arguments);

    void get(std::string_view name, Signature getter, void* result);
    void set(std::string_view name, Signature setter, const void* const* value);
    void call(std::string_view name, Signature signature, const void* const* arguments, void* result);

private:
    /// Null if there is none, in which case the name may be a property's.
    [[nodiscard]] vm::Field* fieldNamed(std::string_view name) const;
    [[nodiscard]] std::vector<vm::Method*> requireMethods(std::string_view name) const;
    void requireType(vm::Field* field, const binding::Parameter& parameter);
    std::byte* addressOf(vm::Field* field);
    /// A variable on the heap that holds the value, or null if it does not fit. Only a loose fit makes an integer a
    /// float.
    void* variableFor(const ScriptValue& value, vm::Type* type, bool isLoose);
    std::optional<Object*> boxAs(const ScriptValue& value, vm::Type* type, bool isLoose);
    ScriptValue valueOf(Object* boxed);

    Bridge& bridge_;
    vm::Domain& domain_;
    vm::Type* type_;
    Object* object_;
};

} // namespace codicil::embed
