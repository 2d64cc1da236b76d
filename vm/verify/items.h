// What the verifier knows of a value on the evaluation stack.
#pragma once

#include "vm/verify/contract.h"

namespace codicil::vm {

/// A number that is known to be factor * sizeof(unit) * some unknown, where the last two may be absent. This is enough
/// to prove that a `stackalloc` block has room for the span that is made over it.
struct Quantity {
    std::int64_t factor = -1; ///< Negative if nothing is known.
    Type* unit = nullptr;
    std::uint32_t symbol = 0;

    bool operator==(const Quantity&) const = default;
    [[nodiscard]] bool isKnown() const { return factor >= 0; }

    static Quantity sizeOf(Type* type);
    friend Quantity operator*(const Quantity& a, const Quantity& b);
    friend Quantity operator+(const Quantity& a, const Quantity& b);
    [[nodiscard]] bool isAtMost(const Quantity& limit) const;
};

enum class Mutability : std::uint8_t {
    Writable,
    ByMembers, ///< From `unbox` or `readonly. ldelema`: only its fields and methods may change it.
    ReadOnly,
};

/// The variables that hold byrefs or ref structs are numbered. A byref to a ref struct refers to one of them.
using CellIndex = std::int32_t;
inline constexpr CellIndex kNoCell = -1, kAnyCell = -2;

struct Item {
    enum class Kind : std::uint8_t {
        Int32,
        Int64,
        Native,
        Float,
        Null,
        Object,       ///< With a value type or a generic parameter as its type, a box.
        Value,        ///< A struct, or a generic parameter.
        Address,      ///< A byref to its type.
        Function,     ///< From `ldftn`: good only for making a delegate.
        Block,        ///< From `localloc`: a pointer `number` bytes into `extent` bytes.
        RefStructBox, ///< Good only for the type test or the unboxing that follows at once.
        Opaque,       ///< Good only for a comparison with null.
    };

    Kind kind;
    Type* type = nullptr;
    TypeList alternatives = {};    ///< Where paths have met: the object may instead be of one of these.
    Scope scope = Scope::Anywhere; ///< Of an address, or of the byrefs in a ref struct.
    Mutability mutability = Mutability::Writable;
    CellIndex cell = kNoCell;
    bool isWholeCell = false;
    bool isThis = false;
    bool isVirtual = false; ///< Of a Function.
    Method* method = nullptr;
    Quantity number = {};
    Quantity extent = {};     ///< Also of an address of constant data.
    std::uint32_t origin = 0; ///< Of a Block: the offset of its `localloc`.

    [[nodiscard]] bool isInteger() const { return kind <= Kind::Native; }
    [[nodiscard]] bool isIndex() const { return kind == Kind::Int32 || kind == Kind::Native; }
    [[nodiscard]] bool isReference() const { return kind == Kind::Null || kind == Kind::Object; }

    template <class Test>
    [[nodiscard]] bool allTypes(const Test& test) const {
        return kind == Kind::Null || (test(type) && std::ranges::all_of(alternatives, test));
    }
};

/// What loading a variable of that type gives.
Item itemOf(Type* type);
Item boxOf(Type* type);
Item addressOf(Type* type, Scope scope = Scope::Anywhere, Mutability mutability = Mutability::Writable);

/// Whether the item can be stored in a variable of that type, lifetimes and read-only refs aside.
bool fits(const Item& item, Type* type);
/// Whether memory of one type can be read and written as the other.
bool haveSameSlot(Type* a, Type* b);
/// Whether a value of type `from` can be passed on, as it is, for one of type `to`.
bool passesAs(Type* from, Type* to);

CellIndex join(CellIndex a, CellIndex b);
/// Widens `into` to cover `other` too, and returns whether that changed it. Fails with Refused if nothing covers both.
bool join(Item& into, const Item& other);

std::string describe(const Item& item);

} // namespace codicil::vm
