// What a method promises about the byrefs and ref structs that it is given, by the rules of C# 11. Its body is verified
// against the promise, and its callers rely on it.
#pragma once

#include "vm/types/type_system.h"

#include <vector>

namespace codicil::vm {

/// How far a byref may travel from the method that holds it.
enum class Scope : std::uint8_t {
    Anywhere, ///< Also into the caller's ref structs.
    Return,   ///< Only into the result and the `out` parameters.
    Local,
};

struct Passing {
    Scope reference = Scope::Local;  ///< Of the parameter, if it is a byref.
    Scope content = Scope::Anywhere; ///< Of the byrefs in the ref struct that it is or refers to.
    bool isReadOnly = false;

    /// An `out` parameter, or the `this` of a constructor.
    [[nodiscard]] bool isOut() const { return content == Scope::Return; }
};

struct Contract {
    Passing self; ///< For a struct, or for an interface that one implements.
    std::vector<Passing> parameters;
    bool returnsReadOnly = false;
};

Contract readContract(Method* method);

/// Whether the type is a ref struct, or a generic parameter that allows one.
bool isRefLike(Type* type);

/// Whether a callee of that signature has any way to hand a byref back.
bool canLeak(const Signature& signature);

/// Whether a parameter of that type, passed as `actual`, keeps every promise of `promised`.
bool keeps(Type* type, Passing actual, Passing promised, bool mayLeak);

/// Whether a call through `promised`, which has `signature`, can safely reach a method with the contract `actual`,
/// whose first `skipped` parameters are bound.
bool keeps(const Signature& signature, const Contract& actual, const Contract& promised, std::size_t skipped = 0);

bool hasReadOnlyAttribute(const Module& module, Token token);

/// Roslyn indexes inline arrays through generic methods of the assembly's own, whose IL is unsafe. That IL never runs:
/// the translator expands each with checks.
enum class InlineArrayHelper : std::uint8_t { None, FirstElement, Element, Span };
InlineArrayHelper inlineArrayHelperOf(Method* method);

} // namespace codicil::vm
