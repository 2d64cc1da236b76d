#include "vm/debug/enums.h"

#include "vm/types/layout.h"
#include "vm/types/type_system.h"

namespace codicil::vm {

std::vector<EnumMember> membersOfEnum(Type* type) {
    const Metadata& metadata = type->module->metadata;
    std::vector<EnumMember> members;
    for (const Field& field : layOut(type)->fields) {
        for (const std::uint32_t row : metadata.find(column::kConstantParent, {Table::Field, field.row})) {
            const Bytes value = metadata.blob(column::kConstantValue, row).rest();
            if (value.size() == type->valueSize()) members.push_back({field.name, readEnum(type, value.data())});
        }
    }
    return members;
}

std::uint64_t readEnum(Type* type, const std::byte* value) {
    switch (layOut(type)->elementType) {
    case ElementType::I1: return readAs<std::int8_t>(value);
    case ElementType::I2: return readAs<std::int16_t>(value);
    case ElementType::I4: return readAs<std::int32_t>(value);
    default: break;
    }
    std::uint64_t bits = 0;
    std::memcpy(&bits, value, std::min<std::size_t>(type->valueSize(), sizeof(bits)));
    return bits;
}

} // namespace codicil::vm
