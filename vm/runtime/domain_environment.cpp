#include "vm/runtime/domain_environment.h"

#include "vm/runtime/helpers.h"
#include "vm/runtime/host_calls.h"
#include "vm/runtime/strings.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

Object* DomainEnvironment::findInterned(std::u16string_view text) const {
    const auto found = interned_.find(text);
    return found == interned_.end() ? nullptr : found->second;
}

Object* DomainEnvironment::intern(Object* string) {
    constexpr std::size_t kEntryBytes = 64;
    if (Object* known = findInterned(textOf(string))) return known;
    domain_.heap.keepForever(string);
    domain_.heap.chargeExternal(kEntryBytes);
    return interned_[textOf(string)] = string;
}

Object* DomainEnvironment::literal(Bytes utf16) {
    Object* string = allocateString(domain_, utf16.size() / sizeof(char16_t));
    std::ranges::copy(utf16, reinterpret_cast<std::byte*>(charsOf(string)));
    return intern(string);
}

std::byte* DomainEnvironment::staticAddress(Field* field) {
    constexpr std::uint32_t kReferencesPerArray = 30;
    if (field->staticAddress) return field->staticAddress;
    TypeSystem& types = domain_.types;
    Heap& heap = domain_.heap;
    Type* type = typeOf(field);

    if ((field->flags & flag::kFieldHasRva) != 0) {
        // A copy is aligned and writable, which the image is not.
        const Module& module = *field->owner->module;
        const RowRange rows = module.metadata.find(column::kFieldRvaField, {Table::Field, field->row});
        if (rows.size() != 1 || holdsReferences(type) || !(module.isTrusted || isPlainData(type)))
            module.metadata.malformed("a field's constant data is invalid");
        ByteReader data = module.image->pe().at(module.metadata.number(column::kFieldRvaAddress, rows.first));
        return field->staticAddress = domain_.arena.copy(data.take(valueSizeOf(type))).data();
    }
    if (type->kind == TypeKind::ByRef || (type->isValueType() && layOut(type)->isByRefLike) ||
        type->elementType == ElementType::Void)
        field->owner->module->metadata.malformed("a static field holds a ref, a ref struct or void");
    statics.push_back(field);
    if (!type->isReference()) {
        Type* boxType = type->isValueType() ? type : types.primitive(ElementType::I);
        return field->staticAddress = heap.keepForever(heap.allocate(complete(boxType)))->data();
    }
    if (freeStaticReferences_.empty()) {
        Type* arrayType = complete(types.arrayOf(types.primitive(ElementType::Object)));
        freeStaticReferences_ =
            elementsOf<Object*>(heap.keepForever(heap.allocateArray(arrayType, kReferencesPerArray)));
    }
    field->staticAddress = reinterpret_cast<std::byte*>(freeStaticReferences_.data());
    freeStaticReferences_ = freeStaticReferences_.subspan(1);
    return field->staticAddress;
}

void DomainEnvironment::keepAlive(Object* object) {
    if (object && kept_.insert(object).second) domain_.heap.keepForever(object);
}

Object* DomainEnvironment::handleObject(std::string_view typeName, std::string_view fieldName, void* record) {
    if (const auto found = handleObjects_.find(record); found != handleObjects_.end()) return found->second;
    Object* object = domain_.heap.keepForever(domain_.heap.allocate(complete(domain_.types.core(typeName))));
    writeAs(object->bytes() + requireField(object->type, fieldName)->offset, record);
    return handleObjects_[record] = object;
}

Object* DomainEnvironment::typeObject(Type* type) {
    Object*& object = type->auxiliary.runtimeType;
    if (!object) object = handleObject("System.RuntimeType", "m_handle", handleOf(type));
    return object;
}

Object* DomainEnvironment::fieldObject(Field* field) {
    return handleObject("System.RuntimeFieldInfoStub", "m_fieldHandle", field);
}

Object* DomainEnvironment::methodObject(Method* method) {
    return handleObject("System.RuntimeMethodInfoStub", "m_value", method);
}

NativeTarget DomainEnvironment::nativeFor(Method* method) {
    return method->owner->module->isFramework ? domain_.seams->find(method) : findHostFunction(domain_, method);
}

const void* DomainEnvironment::helper(Helper helper) { return reinterpret_cast<const void*>(functionFor(helper)); }

} // namespace codicil::vm
