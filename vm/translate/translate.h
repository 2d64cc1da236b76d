#pragma once

#include "vm/translate/environment.h"

#include <optional>

namespace codicil::vm {

enum class Tier : std::uint8_t {
    Cold, ///< Nothing is inlined, and the code counts its calls, loops and receivers.
    Hot,
};

struct TranslationRequest {
    Method* method;
    Tier tier;
    /// Set to make code that takes over a running frame at the loop that starts at this IL offset.
    std::optional<std::uint32_t> loopEntry;
};

/// Builds the IR of a method, folding and inlining as it goes; predecessors are not filled in. Code that cannot be
/// translated, say for a missing member, becomes a Fail instruction, so that it matters only if it is reached.
void translate(ir::Graph& graph, Environment& environment, const TranslationRequest& request);

/// A seam takes and returns a struct that wraps one scalar, such as a handle, as that scalar.
inline bool wrapsScalar(const Type* type) { return type->isFlat && type->leaves.size() == 1; }

/// Where `this` and each parameter lie at the start of a frame. The last entry is their total size.
std::vector<std::uint32_t> argumentOffsets(const Signature& signature);
/// The same with the locals after them, in code that has statement probes.
std::vector<std::uint32_t> variableOffsets(const Signature& signature, TypeList locals);

/// Has every method translated afresh when it is next called. No script frame may be live.
void forgetCode(TypeSystem& types, Environment& environment);

} // namespace codicil::vm
