#pragma once

#include "vm/ir/graph.h"

#include <optional>

namespace codicil::vm {

// clang-format off
/// Operations that are too rare to be instructions. The runtime implements each once, for every back end.
enum class Helper : std::uint8_t {
    BoxNullable,       ///< (Type* nullable, address) -> object
    UnboxNullable,     ///< (Type* nullable, object, address)
    NewMdArray,        ///< (Type* array, int32* sizes, count) -> object
    CheckArrayStore,   ///< (array, object)
    InitializeArray,   ///< (array, Field*)
    FindVirtual,       ///< (object, Method*) -> Method*
    ConstructDelegate, ///< (delegate, target, Method*)
    ResetStackAlloc,   ///< (): frees what earlier methods allocated at this depth
    StackAlloc,        ///< (size) -> address
    FillBytes,         ///< (address, value, size)
    CheckTypedReference, ///< (TypeHandle, Type*)
    ThrowMissing,      ///< (Type*, name, isField)
    ThrowUnsupported,  ///< (Method*)
    ThrowUnimplemented ///< (Type*, Method*)
};
// clang-format on

/// The C++ function that stands for a method.
struct NativeTarget {
    ir::CallKind kind = ir::CallKind::Native;
    const void* function = nullptr; ///< Null if there is none.
    /// It takes a result buffer last, and returns whether it did the job; if not, the method's own IL does.
    bool isShortcut = false;
    bool writesNothing = false;       ///< It changes no memory that a script can read.
    std::optional<I64> constant = {}; ///< Instead of a function: the method does nothing but return this.

    [[nodiscard]] bool exists() const { return function || constant; }
    [[nodiscard]] bool replacesIl() const { return exists() && !isShortcut; }
};

/// Natives that a tool has the translator call from the code that it makes. Each takes `context` first.
struct Probe {
    const void* function = nullptr; ///< Null while no tool wants it.
    void* context = nullptr;
};

struct Probes {
    /// (SequencePoint*), at each one that is not hidden. A method that has any is then never optimised or inlined, and
    /// its variables stay where variableOffsets() says.
    Probe statement;
    Probe beforeHostCall; ///< ()
    Probe afterHostCall;  ///< (Method*), unless the call throws.
};

/// What the translator needs of the running domain. Objects that it returns live as long as the domain.
class Environment {
public:
    virtual Object* literal(Bytes utf16) = 0;
    virtual std::byte* staticAddress(Field* field) = 0;
    /// For an object that code is to hold as a constant.
    virtual void keepAlive(Object* object) = 0;
    virtual Object* typeObject(Type* type) = 0;
    /// What a RuntimeFieldHandle or a RuntimeMethodHandle wraps.
    virtual Object* fieldObject(Field* field) = 0;
    virtual Object* methodObject(Method* method) = 0;
    /// What is found for a generic definition also serves each instantiation that has none of its own.
    virtual NativeTarget nativeFor(Method* method) = 0;
    virtual const void* helper(Helper helper) = 0;

    Probes probes;
    std::vector<Method*> translated; ///< Each method that may have code; some more than once.

protected:
    ~Environment() = default;
};

} // namespace codicil::vm
