#pragma once

#include "binding/shape.h"

namespace codicil::binding {

class TrampolineFactory;
struct ObjectRecord;

/// The part of a binding that emitted code reads.
struct CallRecord {
    NativeCall native;
    const ObjectRecord* records = nullptr;
    std::uint64_t indexMask = 0;
    const Lineage* const* classes = nullptr; ///< For each parameter that is a handle.
};

/// One host function that scripts can call. Its address is that of its CallRecord, and of its NativeCall.
struct Binding : CallRecord {
    std::string signature;
    Prototype prototype; ///< As the script sees it.
    Shape shape;
    Route route = Route::Direct;
    std::vector<ObjectType> tags; ///< Of each slot that the script passes.

    SharedCall entry = nullptr;
    SharedCall callNative = nullptr; ///< The route. It is the entry too, if nothing needs converting.
    /// Set if its trampoline can be the handler of the call instruction.
    TrampolineFactory* trampolines = nullptr;
    /// Set for the constructor of a class, whose native function takes no instance and returns the object.
    const TypeInfo* constructed = nullptr;

    std::vector<const Lineage*> classList;
    std::shared_ptr<void> reflectiveCall;

    static const Binding& of(const NativeCall& call) {
        return *static_cast<const Binding*>(reinterpret_cast<const CallRecord*>(&call));
    }

    /// Takes the tagged arguments from `offset` on, and leaves the result, widened and tagged, at `offset`. Whatever
    /// the host function throws passes through.
    void call(Stack stack, int offset) const { entry(stack, offset, native); }
};

/// The entry of a binding whose arguments or result need converting. It wraps the route.
void callConverted(Stack stack, int offset, const NativeCall& call);

} // namespace codicil::binding
