#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

namespace codicil::embed {

/// Counts a domain's reloads, failed ones too. What the host holds is usable while it is of the current one.
using Generation = std::uint32_t;
inline constexpr Generation kNoGeneration = 0;

/// How an Assembly, a ScriptType or a MethodHandle reaches its record, so that a reload can redirect it.
struct Link {
    enum class Kind : std::uint8_t { Module, Type, Call };

    Kind kind;
    Generation generation;
    const void* record; ///< A vm::Module, a vm::Type or a ScriptCall.
};

/// By record. After a reload, two links may have the same one.
using Links = std::unordered_multimap<const void*, std::weak_ptr<Link>>;

} // namespace codicil::embed
