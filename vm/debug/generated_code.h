// What the C# compiler makes of lambdas, iterators and async methods. It numbers them by their place in the class, so
// an edit elsewhere renames them: `<Start>b__3_0` becomes `<Start>b__4_0`.
#pragma once

#include "vm/types/type.h"

#include <string>

namespace codicil::vm {

inline constexpr std::string_view kStateField = "<>1__state";

inline bool isGenerated(std::string_view name) { return name.starts_with('<'); }
bool isGenerated(const Type* type);
bool isStateMachine(Type* type);
/// Of the kind that `yield` makes without `await`.
bool isIterator(Type* type);
/// Whether a field of a state machine holds a local or a temporary, and not something that its caller supplies.
bool isHoistedLocal(std::string_view field);
/// The name in the source of the property, parameter or local that a generated field stands for. It is empty for a
/// temporary. Any other field keeps its name.
std::string_view writtenNameOf(std::string_view field);

/// What stays of a generated name when it is renumbered.
std::string stemOf(const Type* definition);
std::string stemOf(const Method* method);

/// Equal in two builds if the method has the same IL, whatever its tokens are. Zero for null.
std::uint64_t fingerprintOf(Method* method);
/// Of the fields of a generated type, and of the code that steps it if it is a state machine.
std::uint64_t fingerprintOf(Type* definition);

} // namespace codicil::vm
