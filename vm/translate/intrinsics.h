// Methods that the translator expands itself: those whose IL is a placeholder, and those that must fold.
#pragma once

#include "vm/translate/emitter.h"

namespace codicil::vm {

struct IntrinsicCall {
    Emitter& emitter;
    Method* method;
    std::span<const Value> arguments;
};

/// Gives the result, which is an empty Value for void; or nothing, having emitted nothing, if this call needs the IL.
using Intrinsic = std::optional<Value> (*)(const IntrinsicCall& call);

/// One intrinsic serves all overloads of a name. Null if there is none.
Intrinsic findIntrinsic(Method* method);

/// Whether it stands for an instruction of one kind of processor. Its IL then only calls itself.
bool isProcessorIntrinsic(const Method* method);

/// The part of findIntrinsic that concerns the vector types.
Intrinsic findVectorIntrinsic(TypeName type, std::string_view method);

/// Get, Set and Address of a multi-dimensional array.
std::optional<Value> arrayIntrinsic(const IntrinsicCall& call);

} // namespace codicil::vm
