// The records that a domain keeps for its types, fields and methods. They live in its arena, and fill in lazily.
#pragma once

#include "vm/metadata/tables.h"

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace codicil {
struct Object;
}

namespace codicil::vm {

struct Code;
struct Field;
struct Method;
struct MethodFacts;
struct Module;
struct Type;

using TypeList = std::span<Type* const>;

/// How a value lies in memory. Pointers and byrefs are I64: only Ref is traced from the heap.
enum class Storage : std::uint8_t { I8, U8, I16, U16, I32, I64, F32, F64, Ref, Struct, Void };

constexpr std::uint32_t sizeOf(Storage scalar) {
    constexpr std::uint8_t kSizes[] = {1, 1, 2, 2, 4, 8, 4, 8, 8, 0, 0};
    return kSizes[static_cast<std::size_t>(scalar)];
}

inline constexpr std::uint32_t kObjectHeaderSize = 8;

/// CoreCLR's MethodTable, as far as the class library's own IL reads it.
struct MethodTable {
    static constexpr std::uint32_t kHasComponentSize = 0x80000000, kContainsGenericVariables = 0x20000000,
                                   kContainsReferences = 0x01000000, kHasFinalizer = 0x00100000, kIsByRefLike = 0x1000,
                                   kHasDefaultConstructor = 0x200, kInstantiation = 0x10, kGenericDefinition = 0x30,
                                   kStruct = 0x40000, kNullable = 0x50000, kEnum = 0x60000, kPrimitive = 0x70000,
                                   kArray = 0x80000, kSzArray = 0xA0000, kInterface = 0xC0000;

    /// MethodTableAuxiliaryData. Its last 16 bytes double as the TypeDesc of a type that has no method table.
    struct Auxiliary {
        std::uint64_t flags;
        std::uint64_t typeDescKind;
        Object* runtimeType;
    };

    std::uint32_t flags; ///< The low 16 bits are the element size of an array or a string.
    std::uint32_t baseSize;
    std::uint64_t counts;
    Type* parent;
    void* module;
    Auxiliary* auxiliary;
    void* canonical;
    void* elementHandle;
    std::uint32_t nullableValueOffset;
    std::uint32_t nullableValueSize;
};
static_assert(sizeof(MethodTable) == 64);

// clang-format off
enum class TypeKind : std::uint8_t {
    Class, Interface, Struct, Enum, Primitive, SzArray, MdArray, Pointer, ByRef, FunctionPointer, TypeParameter,
    MethodParameter,
};
// clang-format on

enum class LoadState : std::uint8_t { Named, LayingOut, LaidOut, Complete };
enum class InitState : std::uint8_t { Pending, Running, Done, Failed };

/// One scalar inside a value type.
struct Leaf {
    std::uint32_t offset;
    Storage storage;
};

/// The method that fills a virtual slot: a MethodDef row of the ancestor at `depth`.
struct VirtualSlot {
    std::uint32_t depth;
    std::uint32_t row;
    bool operator==(const VirtualSlot&) const = default;
};

/// One type, generic arguments included. Records are interned, so equal types are equal pointers.
struct Type {
    // Valid once complete().
    MethodTable table;
    MethodTable::Auxiliary auxiliary;
    Method** vtable;  ///< Each entry starts as TypeSystem::unresolved().
    Type** ancestors; ///< From System.Object at 0 to this type at `depth`.
    std::uint32_t depth;
    std::uint32_t baseSize;    ///< Bytes of an instance on the heap, less any elements.
    std::uint32_t elementSize; ///< Of an array or a string.
    std::uint32_t slotCount;

    // Valid from creation.
    TypeKind kind;
    ElementType elementType; ///< As in a signature; for an enum, its underlying type once laid out.
    LoadState state;
    InitState initState;
    bool isOpen; ///< It mentions a generic parameter.
    bool isNullable;
    bool isSuspect;        ///< Untrusted code has named it, so its arguments may not meet their constraints.
    bool isChecked;        ///< Of a definition: the TypeGuard has accepted it.
    std::uint16_t nesting; ///< How deeply its arguments and elements nest.
    std::uint32_t flags;   ///< TypeAttributes, or GenericParamAttributes.
    std::uint32_t row;     ///< TypeDef or GenericParam.
    std::uint32_t rank;    ///< Of an array; for a generic parameter, its position.
    Module* module;
    Type* definition;   ///< Itself, unless it is an instantiation.
    TypeList arguments; ///< A generic definition has its own parameters.
    Type* element;

    // Valid once layOut().
    Storage storage; ///< Of a variable of this type.
    bool isByRefLike;
    bool isFlat;            ///< `leaves` describes the whole value.
    std::uint32_t dataSize; ///< The instance fields, inherited ones included.
    std::uint32_t alignment;
    std::span<const std::uint32_t> referenceOffsets; ///< From the start of the instance fields.
    std::span<const Leaf> leaves;                    ///< Ascending.
    std::span<Field> fields;

    // Caches.
    std::span<Method*> methods;
    TypeList interfaces;
    std::span<const VirtualSlot> slots;         ///< Kept by the definition only.
    std::span<const std::uint32_t> methodSlots; ///< Likewise; by position among its methods.
    bool knowsInterfaces;
    bool knowsSlots;
    Object* initError; ///< The TypeInitializationException, once InitState::Failed.

    [[nodiscard]] bool isValueType() const { return kind >= TypeKind::Struct && kind <= TypeKind::Primitive; }
    [[nodiscard]] bool isArray() const { return kind == TypeKind::SzArray || kind == TypeKind::MdArray; }
    [[nodiscard]] bool isReference() const { return kind <= TypeKind::Interface || isArray(); }
    [[nodiscard]] bool isInterface() const { return kind == TypeKind::Interface; }
    [[nodiscard]] bool isParameter() const { return kind >= TypeKind::TypeParameter; }
    /// It has a TypeDef row, and so members of its own.
    [[nodiscard]] bool isDeclared() const { return kind <= TypeKind::Primitive; }
    [[nodiscard]] bool hasMethodTable() const { return kind <= TypeKind::MdArray; }
    [[nodiscard]] bool hasFinalizer() const { return (table.flags & MethodTable::kHasFinalizer) != 0; }
    [[nodiscard]] bool isGenericDefinition() const { return isDeclared() && definition == this && !arguments.empty(); }

    /// The bytes that a variable or an array element of this type takes.
    [[nodiscard]] std::uint32_t valueSize() const { return storage == Storage::Struct ? dataSize : sizeOf(storage); }
    /// Whether a variable of this type holds references.
    [[nodiscard]] bool valueHoldsReferences() const {
        return storage == Storage::Ref || (storage == Storage::Struct && !referenceOffsets.empty());
    }
};
static_assert(offsetof(Type, table) == 0);

struct Field {
    Type* owner;
    std::string_view name;
    std::uint32_t row;
    std::uint32_t flags;
    std::uint32_t offset; ///< From the object's start in a class, and from the value's start in a struct.
    Type* type;           ///< Use typeOf().
    std::byte* staticAddress;

    [[nodiscard]] bool isStatic() const { return (flags & flag::kStatic) != 0; }
};

struct Signature {
    Type* result;
    TypeList parameters; ///< `this` is not among them.
    bool hasThis;
};

// clang-format off
enum class MethodKind : std::uint8_t {
    Declared,
    ArrayConstructor, ArrayGet, ArraySet, ArrayAddress,
    Unboxing,     ///< Calls `target` on the value inside a box.
    Dispatching,  ///< Makes a virtual call to `target`.
    OpenDelegate, ///< Has the signature of the Invoke in `target`; calls the delegate's method with no receiver.
    Multicast,    ///< Likewise; calls each delegate in the list.
    ObjectArray,  ///< Likewise; boxes the arguments for its receiver, a Func<object[], object>.
};
// clang-format on

struct Method {
    const Code* code; ///< Never null: it starts as a stub that no stack has room for, so calls need no further test.
    Type* owner;
    std::string_view name;
    MethodKind kind;
    bool isSuspect; ///< As for a Type.
    std::uint16_t flags;
    std::uint16_t implFlags;
    std::uint32_t row;
    Method* definition; ///< Itself, unless it is an instantiation of a generic method.
    TypeList arguments; ///< A generic method definition has its own parameters.
    Method* target;
    const Signature* signature; ///< Use signatureOf().
    MethodFacts* facts;         ///< The translator's.

    [[nodiscard]] bool isStatic() const { return (flags & flag::kStatic) != 0; }
    [[nodiscard]] bool isVirtual() const { return (flags & flag::kMethodVirtual) != 0; }
    [[nodiscard]] bool isAbstract() const { return (flags & flag::kMethodAbstract) != 0; }
};

/// What `!0` and `!!0` stand for.
struct GenericContext {
    TypeList typeArguments;
    TypeList methodArguments;
};

inline GenericContext contextOf(const Type* type) { return {type->arguments, {}}; }
inline GenericContext contextOf(const Method* method) { return {method->owner->arguments, method->arguments}; }

} // namespace codicil::vm
