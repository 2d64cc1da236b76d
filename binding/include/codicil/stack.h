#pragma once

#include <codicil/stack_data.h>

#include <string_view>

namespace codicil {

struct Error;

namespace binding {
class CallValues;
}

/// What a host function may ask of the script world that called it. The VM implements and owns it.
/// Use it only during the call, and on the calling thread.
class CallContext : public Boxer {
public:
    /// Copies `utf8` into a new script string. Fails as Boxer::box does.
    virtual Object* newString(std::string_view utf8) = 0;

    /// The text of a string that is not null, valid for as long as the string is.
    virtual std::u16string_view stringChars(Object* string) = 0;

    /// Makes the call end in a script exception once the host function has returned. The result
    /// slot is then ignored. `message` is copied.
    virtual void raise(std::string_view message) = 0;
    /// The same, with the exception that `error` carries or names.
    virtual void raiseError(const Error& error) = 0;

    /// What loadArgument and storeResult convert through.
    virtual binding::CallValues& values() = 0;
};

/// A view of the script stack, valid during one call. Pass it by value. Indices are not checked.
class Stack {
public:
    Stack(StackData* slots, CallContext& context) : slots_(slots), context_(&context) {}

    StackData& operator[](int index) const { return slots_[index]; }
    [[nodiscard]] CallContext& context() const { return *context_; }

private:
    // Trampolines rely on this order: the slots arrive in the first argument register.
    StackData* slots_;
    CallContext* context_;
};

/// A host function over raw slots. The instance, if there is one, is at `offset`, and the arguments
/// follow, one slot each. The function writes its result, with the tag, to `stack[offset]`.
/// A struct, `ref` or `out` argument is a ByRef slot. A struct result goes to the buffer that one more
/// ByRef slot, after the last argument, points at.
using DirectCall = void (*)(Stack stack, int offset);

} // namespace codicil
