// Decides which method a virtual or interface call reaches (ECMA-335 II.10.3, II.12.2).
#pragma once

#include "vm/types/type.h"

namespace codicil::vm {

/// Slots are assigned once per generic definition. An interface has none.
std::span<const VirtualSlot> virtualSlotsOf(Type* type);

/// The slot of a virtual method of a class.
std::uint32_t slotOf(Method* method);

/// The method that fills `slot` in `type`.
Method* methodInSlot(Type* type, std::uint32_t slot);

/// The method that runs when `declared` is called on `type`; static virtual methods included. Null when the type has
/// no implementation, or several equally specific ones.
Method* findImplementation(Type* type, Method* declared);

/// The method to call with an object as the receiver: for a method of a value type, its unboxing stub.
Method* objectEntryOf(Method* method);

} // namespace codicil::vm
