#pragma once

#include "vm/metadata/failure.h"

#include <codicil/stack.h>

#include <optional>

namespace codicil::vm {

class Domain;

/// The side of a Domain that host functions see. Nothing here throws: the host's frames are not ours to unwind.
class HostContext : public CallContext {
public:
    Object* box(TypeCode code, const void* payload) override;
    BoxedValue inspect(Object* object) override;
    Object* newString(std::string_view utf8) override;
    std::u16string_view stringChars(Object* string) override;
    void raise(std::string_view message) override;

    /// Set while a host function runs, to take effect when it returns.
    std::optional<Failure> pendingFailure;
    std::optional<std::string> pendingError;

private:
    Domain& domain();
    template <class Allocate>
    Object* allocateForHost(const Allocate& allocate);
};

} // namespace codicil::vm
