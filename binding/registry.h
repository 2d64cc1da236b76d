#pragma once

#include "binding/binding.h"
#include "binding/signature_table.h"
#include "binding/trampoline_factory.h"

#include <codicil/function.h>

#include <optional>
#include <string>
#include <string_view>

namespace codicil::binding {

/// Empty on success, else a sentence that names the binding and says why it was refused.
using AddError = std::optional<std::string>;

/// The host functions that scripts can call, by canonical signature. Fill it on one thread; after
/// that, any number of threads may find and call its bindings.
///
/// `typeName` is a full name such as "Game.Host". A binding takes the first of the trampoline,
/// direct and reflective routes that can serve it. If `route` is given, it takes that one or is
/// refused. A refused binding is not added.
class Registry {
public:
    /// `trampolines` may be null. If it is not, it must outlive the registry.
    explicit Registry(TrampolineFactory* trampolines) : trampolines_(trampolines) {}

    [[nodiscard]] AddError addFunction(std::string_view typeName, std::string_view methodName,
                                       const HostFunction& function, std::optional<Route> route = std::nullopt);

    /// `shape` is text such as "int(int, int)".
    [[nodiscard]] AddError addDirectCall(std::string_view typeName, std::string_view methodName, std::string_view shape,
                                         DirectCall call);

    /// Binds a function known only at run time. `shape` must be scalar, and is taken on trust.
    [[nodiscard]] AddError addFunctionPointer(std::string_view typeName, std::string_view methodName,
                                              std::string_view shape, void* address,
                                              std::optional<Route> route = std::nullopt);

    /// Null if there is none. The binding lives as long as the registry.
    [[nodiscard]] const Binding* find(std::string_view canonicalSignature) const {
        return bindings_.find(canonicalSignature);
    }

    [[nodiscard]] const SignatureTable<Binding>& bindings() const { return bindings_; }

private:
    AddError insert(std::string_view typeName, std::string_view methodName, Binding binding);

    TrampolineFactory* trampolines_;
    SignatureTable<Binding> bindings_;
};

} // namespace codicil::binding
