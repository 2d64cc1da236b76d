// C++ types as data. The templates only fill these records in; all that acts on them is compiled once.
#pragma once

#include <codicil/type_code.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

namespace codicil {
struct Error;
}

namespace codicil::binding {

struct HostFunction;

/// Borrows a callable, which must outlive it.
template <class Signature>
class FunctionRef;
template <class R, class... P>
class FunctionRef<R(P...)> {
public:
    template <class Callable>
    FunctionRef(const Callable& callable)
        : callable_(&callable), call_([](const void* target, P... arguments) -> R {
              return (*static_cast<const Callable*>(target))(std::forward<P>(arguments)...);
          }) {}

    R operator()(P... arguments) const { return call_(callable_, std::forward<P>(arguments)...); }

private:
    const void* callable_;
    R (*call_)(const void*, P...);
};

enum class Kind : std::uint8_t {
    // A native call takes these as they are.
    Void,
    Scalar,
    Enum,
    Named, ///< A struct or a class. Its declaration says whether it is a value or a host object.
    Object,
    CString,
    Pointer,
    Reference, ///< It lies in memory as a pointer does.

    // A native call takes these by their address.
    Unsupported,
    String,
    StringView,
    Span,
    Rooted, ///< A ScriptObject.
    Callback,
    Shared,
    Unique,
    Result,
    Optional,

    // Containers.
    View, ///< A vector of object pointers that is in no other container.
    Vector,
    Set,
    Map,
    Array,
    Pair,
    Tuple,
};

/// What can be done to a value without knowing its type. Each kind has only those that make sense for it.
struct Operations {
    /// `key` is null unless the container is a map. Returns false to stop.
    using Visitor = FunctionRef<bool(const void* key, const void* value)>;

    void (*construct)(void* at) = nullptr;
    void (*destroy)(void* value) = nullptr;
    /// Gives `to` the contents of `from`, which may lose them. A container is cleared and refilled, not assigned.
    void (*refill)(void* to, void* from) = nullptr;

    std::size_t (*size)(const void* container) = nullptr;
    bool (*forEach)(const void* container, Visitor visit) = nullptr;
    /// Moves from `key` and `value`. Returns false for a duplicate.
    bool (*insert)(void* container, void* key, void* value) = nullptr;
    void (*reserve)(void* container, std::size_t count) = nullptr;
    /// A member of an array, a pair or a tuple; the value in a result.
    void* (*at)(const void* container, std::size_t index) = nullptr;
    /// For a string, and for plain elements that lie in a row.
    const void* (*data)(const void* container) = nullptr;
    void (*copyIn)(void* container, const void* data, std::size_t count) = nullptr;

    /// For a vector that is a row of a pointer grid.
    void* (*newRow)() = nullptr;
    void (*deleteRow)(void* row) = nullptr;

    /// Shares a std::shared_ptr, and empties a std::unique_ptr.
    std::shared_ptr<void> (*takeOwner)(void* pointer) = nullptr;
    void (*setOwner)(void* pointer, const std::shared_ptr<void>& owner, void* object) = nullptr;

    const Error* (*error)(const void* result) = nullptr;
    /// For a callback, the function through which a script calls one that the host has made.
    HostFunction (*invoker)() = nullptr;
};

/// One node of a type's tree. It is static data.
struct TypeInfo {
    Kind kind = Kind::Void;
    TypeCode code = TypeCode::Object; ///< Of a scalar, or of an enum's underlying integer.
    bool isConst = false;             ///< Of what a pointer, a reference or a span refers to.
    bool hasRows = false;             ///< It is or holds a pointer to a container.
    std::size_t size = 0;             ///< Zero for a Named type that cannot be copied as bytes, or is only pointed at.
    std::size_t length = 0;           ///< Of an array, a pair or a tuple.
    const void* id = nullptr;         ///< Links an enum, a Named type or a callback to its declaration.
    const char* (*mention)() = nullptr; ///< Compiler-made text that holds the C++ name.

    const TypeInfo* elementType = nullptr;
    const TypeInfo* keyType = nullptr;
    const TypeInfo* valueType = nullptr;
    std::span<const TypeInfo* const> tupleTypes = {}; ///< For a callback, the result and then the parameters.
    const Operations* operations = nullptr;

    [[nodiscard]] constexpr bool isContainer() const { return kind >= Kind::View; }
    [[nodiscard]] constexpr bool hasFixedLength() const { return kind >= Kind::Array; }
    [[nodiscard]] constexpr bool isIndirect() const { return kind == Kind::Pointer || kind == Kind::Reference; }
    [[nodiscard]] constexpr bool isPassedByAddress() const { return kind >= Kind::Unsupported; }
    /// Any bytes are a valid value, and C# lays them out alike.
    [[nodiscard]] constexpr bool isPlain() const {
        return (kind == Kind::Scalar || kind == Kind::Enum || kind == Kind::Named) && size != 0;
    }
    /// The type of what a container holds at `index`, apart from any key.
    [[nodiscard]] constexpr const TypeInfo& itemType(std::size_t index) const {
        return kind == Kind::Map ? *valueType : kind >= Kind::Pair ? *tupleTypes[index] : *elementType;
    }
};

/// How a std::span lies in memory.
struct RawSpan {
    void* data;
    std::size_t size;
};

} // namespace codicil::binding
