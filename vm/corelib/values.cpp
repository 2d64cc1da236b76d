// Equals and GetHashCode for a struct that has none of its own. The library's own go through reflection, and mix the
// address of the type into the hash, so that no two runs would agree.
#include "vm/corelib/managed.h"
#include "vm/types/dispatch.h"

#include <xxhash.h>

namespace codicil::vm::corelib {
namespace {

Method* objectMethod(Type* type, std::string_view name, int parameterCount) {
    return requireMethod(typesOf(type).primitive(ElementType::Object), name, parameterCount);
}

bool fieldsCompareAsBits(Domain& domain, Type* type);

/// Whether two fields of this type are equal exactly when their bytes are.
bool comparesAsBits(Domain& domain, Type* type) {
    if (storageOf(type) != Storage::Struct) return storageOf(type) <= Storage::I64;
    return findImplementation(type, objectMethod(type, "Equals", 1))->owner != type &&
           findImplementation(type, objectMethod(type, "GetHashCode", 0))->owner != type &&
           fieldsCompareAsBits(domain, type);
}

bool fieldsCompareAsBits(Domain& domain, Type* type) {
    constexpr U64 kIsChecked = 2, kCanCompareBits = 4;
    if ((type->auxiliary.flags & kIsChecked) != 0) return (type->auxiliary.flags & kCanCompareBits) != 0;
    checkNativeStack();
    if (inlineArrayLengthOf(type) != 0)
        throwNew(domain, "System.NotSupportedException",
                 "Calling built-in Equals() or GetHashCode() on type marked as InlineArray is invalid.");
    std::size_t size = 0;
    bool answer = true;
    for (Field& field : type->fields) {
        if (field.isStatic()) continue;
        answer &= comparesAsBits(domain, typeOf(&field));
        size += valueSizeOf(field.type);
    }
    answer &= size == type->dataSize || size == 0;
    type->auxiliary.flags |= kIsChecked | (answer ? kCanCompareBits : 0);
    return answer;
}

Object* boxedField(Domain& domain, Object* box, Field& field) {
    return boxValue(domain, typeOf(&field), box->data() + field.offset);
}

bool valuesAreEqual(Domain& domain, Object* self, Object* other) {
    Type* type = self->type;
    if (!other || other->type != type) return false;
    if (fieldsCompareAsBits(domain, type)) return std::memcmp(self->data(), other->data(), type->dataSize) == 0;
    return std::ranges::all_of(type->fields, [&](Field& field) {
        if (field.isStatic()) return true;
        if (storageOf(typeOf(&field)) <= Storage::I64)
            return std::memcmp(self->data() + field.offset, other->data() + field.offset, valueSizeOf(field.type)) == 0;
        Object* mine = boxedField(domain, self, field);
        Object* theirs = boxedField(domain, other, field);
        if (!mine) return !theirs;
        return invoke(domain, findVirtualEntry(domain, mine->type, objectMethod(type, "Equals", 1)), mine, theirs)
                   .primitive.int32 != 0;
    });
}

/// As in CoreCLR, only the first field that is not null counts, unless all are plain bits.
I32 hashOfValue(Domain& domain, Object* self) {
    Type* type = self->type;
    if (fieldsCompareAsBits(domain, type)) return static_cast<I32>(XXH3_64bits(self->data(), type->dataSize));
    for (Field& field : type->fields)
        if (Object* value = field.isStatic() ? nullptr : boxedField(domain, self, field))
            return invoke(domain, findVirtualEntry(domain, value->type, objectMethod(type, "GetHashCode", 0)), value)
                .primitive.int32;
    return 0;
}

} // namespace

void addValueSeams(SeamTable& table) {
    table.in("System.ValueType").add<valuesAreEqual>("bool Equals(object)").add<hashOfValue>("int GetHashCode()");
}

} // namespace codicil::vm::corelib
