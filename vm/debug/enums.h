#pragma once

#include "vm/types/type.h"

#include <vector>

namespace codicil::vm {

struct EnumMember {
    std::string_view name;
    std::uint64_t bits; ///< As readEnum gives them.
};

std::vector<EnumMember> membersOfEnum(Type* type);

/// The value at that address, extended to 64 bits as its underlying type says.
std::uint64_t readEnum(Type* type, const std::byte* value);

} // namespace codicil::vm
