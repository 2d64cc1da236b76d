// The calls under FieldInfo. A field handle is the VM's own record.
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

bool listFields(Type* type, Field** buffer, I32& count) {
    std::vector<Field*> fields;
    for (Field& field : type->fields)
        if ((field.flags & flag::kFieldLiteral) == 0) fields.push_back(&field);
    std::stable_partition(fields.begin(), fields.end(), [](const Field* field) { return !field->isStatic(); });
    const bool fits = fields.size() <= static_cast<std::size_t>(count);
    if (fits) std::ranges::copy(fields, buffer);
    count = static_cast<I32>(fields.size());
    return fits;
}

/// From the first instance field, in a class as in a struct.
U32 dataOffsetOf(const Field* field) { return field->offset - (field->owner->isValueType() ? 0 : kObjectHeaderSize); }

Field* fieldIn(Object* fieldInfo) { return fieldOf<Field*>(fieldInfo, "m_fieldHandle"); }

std::byte* addressOf(Domain& domain, Field* field, Object* instance) {
    if (!field->isStatic()) return instance->data() + dataOffsetOf(field);
    if (Object* error = [&]() -> Object* {
            try {
                initializeType(domain, field->owner);
                return nullptr;
            } catch (const Thrown& thrown) {
                return thrown.exception;
            }
        }()) {
        Type* type = complete(domain.types.core("System.Reflection.TargetInvocationException"));
        Object* wrapper = domain.heap.allocate(type);
        invoke(domain, requireConstructor(type, {domain.types.core("System.Exception")}), wrapper, error);
        throw Thrown{wrapper};
    }
    return domain.environment->staticAddress(field);
}

Object* loadField(Domain& domain, Field* field, Type* type, const std::byte* address) {
    demandAccess(domain, field, false);
    return boxValue(domain, type, address);
}

void getValue(Domain& domain, Field* field, Variable instance, const TypeArgument& type, const TypeArgument&,
              I32& isInitialized, Variable result) {
    result = loadField(domain, field, type, addressOf(domain, field, instance));
    isInitialized = !field->isStatic() || field->owner->initState == InitState::Done;
}

void storeField(Domain& domain, Field* field, Type* type, Object* value, std::byte* address) {
    demandAccess(domain, field, true);
    // Hot code holds the value of such a field as a constant.
    if (field->isStatic() && (field->flags & flag::kFieldInitOnly) != 0 && field->owner->initState == InitState::Done)
        throwNew(domain, "System.FieldAccessException",
                 fmt::format("Cannot set initonly static field '{}' after type '{}' is initialized.", field->name,
                             nameOf(field->owner)));
    if (value && type->isReference() && !isInstanceOf(domain, value, type)) throwInvalidCast(domain, value->type, type);
    if (value) unboxValue(domain, type, value, address);
    else std::memset(address, 0, valueSizeOf(type));
}

void setValue(Domain& domain, Field* field, Variable instance, Variable value, const TypeArgument& type,
              const TypeArgument&, I32& isInitialized) {
    storeField(domain, field, type, value, addressOf(domain, field, instance));
    isInitialized = !field->isStatic() || field->owner->initState == InitState::Done;
}

/// The address of the field in the struct or the object that a TypedReference refers to.
std::byte* addressThrough(Domain& domain, Field* field, std::byte* target) {
    return field->isStatic() || !field->owner->isValueType()
               ? addressOf(domain, field, field->isStatic() ? nullptr : readAs<Object*>(target))
               : target + field->offset;
}

bool getConstantData(Domain& domain, Field* field, std::byte*& address, U32& size) {
    if ((field->flags & flag::kFieldHasRva) == 0 || !field->isStatic()) return false;
    address = domain.environment->staticAddress(field);
    size = valueSizeOf(typeOf(field));
    return true;
}

} // namespace

void addFieldSeams(SeamTable& table) {
    const auto ofHandle = [](std::string_view head, std::string_view rest = {}) {
        return fmt::format("{}(System.RuntimeFieldHandleInternal{})", head, rest);
    };
    table.in("System.RuntimeFieldHandle")
        .add(ofHandle("void* GetUtf8NameInternal"), [](Field* field) { return field->name.data(); })
        .add(ofHandle("System.Reflection.FieldAttributes GetAttributes"), [](Field* field) { return field->flags; })
        .add(ofHandle("System.Runtime.CompilerServices.MethodTable* GetApproxDeclaringMethodTable"),
             [](Field* field) { return complete(field->owner); })
        .add(ofHandle("System.RuntimeFieldHandleInternal GetStaticFieldForGenericType",
                      ",System.Runtime.CompilerServices.MethodTable*"),
             [](Field* field, Type* type) { return &type->fields[field - field->owner->fields.data()]; })
        .constant(ofHandle("bool AcquiresContextFromThis"))
        .constant(ofHandle("System.Reflection.LoaderAllocator GetLoaderAllocatorInternal"))
        .add("int GetToken(nint)", [](Field* field) { return Token(Table::Field, field->row).value; })
        .add("bool IsFastPathSupported(System.Reflection.RtFieldInfo)",
             [](Domain& domain, Object* info) {
                 return !fieldIn(info)->isStatic() && domain.sandbox.admitsReflection(fieldIn(info), true);
             })
        .add("int GetInstanceFieldOffset(System.Reflection.RtFieldInfo)",
             [](Object* info) { return dataOffsetOf(fieldIn(info)); });
    table.entryPoints()
        .add<listFields>("RuntimeTypeHandle_GetFields")
        .add<getValue>("RuntimeFieldHandle_GetValue")
        .add<setValue>("RuntimeFieldHandle_SetValue")
        .add("RuntimeFieldHandle_GetValueDirect",
             [](Domain& domain, Field* field, std::byte*& target, const TypeArgument& type, const TypeArgument&,
                Variable result) { result = loadField(domain, field, type, addressThrough(domain, field, target)); })
        .add("RuntimeFieldHandle_SetValueDirect",
             [](Domain& domain, Field* field, std::byte*& target, Variable value, const TypeArgument& type,
                const TypeArgument&) { storeField(domain, field, type, value, addressThrough(domain, field, target)); })
        .add<getConstantData>("RuntimeFieldHandle_GetRVAFieldInfo");
}

} // namespace codicil::vm::corelib
