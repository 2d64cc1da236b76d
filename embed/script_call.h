// Calls from the host to a script's methods, with types that have been checked once.
#pragma once

#include "embed/state.h"

namespace codicil::embed {

struct ScriptCall {
    vm::Method* method;
    binding::Prototype prototype;       ///< Without the instance.
    std::vector<std::uint32_t> offsets; ///< As vm::argumentOffsets gives them.
    std::uint32_t resultSize;
    Signature signature = {}; ///< The host's.

    /// `self` is null for a static method. Throws Thrown, a Failure or an Error.
    void run(Bridge& bridge, Object* self, const void* const* arguments, void* result) const;

    /// Converts the arguments, lets `use` copy them into any number of calls, and writes `ref` ones back.
    void withArguments(Bridge& bridge, const void* const* arguments,
                       binding::FunctionRef<void(const StackData* slots)> use) const;
    /// The method to run on an object of that type; null if it has no such method.
    vm::Method* entryFor(vm::Domain& domain, vm::Type* type) const;
};

/// The call of whichever method has that signature. It lives as long as the domain. Fails with Missing and lists the
/// methods; or throws a Misuse if the signature has a type that cannot cross.
const ScriptCall& selectCall(Bridge& bridge, std::span<vm::Method* const> methods, Signature signature, bool isStatic);

/// Throws a Misuse unless the host can pass those parameters to a script, and take that result.
binding::Prototype checkedPrototype(const Bridge& bridge, Signature signature);
/// Whether a variable of that type can be passed as `parameter`. A ScriptObject fits any class.
bool fits(Bridge& bridge, const binding::Parameter& parameter, vm::Type* type);
/// Throws a Misuse if a ScriptObject has put an object of another class in `variable`.
void checkClass(vm::Domain& domain, const binding::Parameter& parameter, vm::Type* type, const void* variable);

/// Those of the type, then those of its bases.
std::vector<vm::Method*> methodsNamed(vm::Type* type, std::string_view name);

inline bool isGeneric(const vm::Method* method) { return method->owner->isOpen || !method->arguments.empty(); }

} // namespace codicil::embed
