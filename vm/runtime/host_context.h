#pragma once

#include "vm/metadata/failure.h"

#include <codicil/stack.h>

#include <memory>
#include <optional>

namespace codicil::binding {
struct Binding;
}

namespace codicil::vm {

class Domain;
struct Method;

/// What the VM asks of the layer that maps a host's types to a domain's own.
class HostBridge {
public:
    virtual binding::CallValues& values() = 0;
    /// Fails with Missing unless the method has the very types that the binding was made for.
    virtual void checkTypes(Method* method, const binding::Binding& binding) = 0;
    /// The script's own exception that `error` carries, or else a new one.
    virtual Object* exceptionFor(const Error& error) = 0;

protected:
    ~HostBridge() = default;
};

/// The side of a Domain that host functions see. Nothing here throws: the host's frames are not ours to unwind.
class HostContext : public CallContext {
public:
    Object* box(TypeCode code, const void* payload) override;
    BoxedValue inspect(Object* object) override;
    Object* newString(std::string_view utf8) override;
    std::u16string_view stringChars(Object* string) override;
    void raise(std::string_view message) override;
    void raiseError(const Error& error) override;
    binding::CallValues& values() override { return bridge->values(); }

    /// Ends the script's call once the host function has returned, whatever else that raises.
    void raiseFailure(const Failure& failure);

    /// Returns what `run` does, or else raises its Failure and returns a zero.
    template <class Run>
    auto guard(const Run& run) -> decltype(run()) {
        try {
            return run();
        } catch (const Failure& failure) {
            raiseFailure(failure);
            return {};
        }
    }

    HostBridge* bridge = nullptr; ///< It must be set if any host function is bound.

    /// Set while a host function runs, to take effect when it returns. Emitted code tests only the flag.
    bool hasRaised = false;
    std::optional<Failure> pendingFailure;
    std::shared_ptr<const Error> pendingError;

private:
    Domain& domain();
};

} // namespace codicil::vm
