// Builds custom attributes from their blobs (ECMA-335 II.23.3).
#include "vm/corelib/managed.h"
#include "vm/types/casts.h"

namespace codicil::vm::corelib {
namespace {

constexpr std::uint8_t kSystemType = 0x50, kBoxed = 0x51, kProperty = 0x54, kEnum = 0x55, kNullString = 0xFF;

class BlobReader {
public:
    /// `cursor` follows what has been read.
    BlobReader(Domain& domain, Module& module, const std::byte*& cursor, const std::byte* end)
        : bytes({cursor, end}, module.metadata.file()), domain_(domain), module_(module), cursor_(cursor) {}
    BlobReader(const BlobReader&) = delete;
    ~BlobReader() { cursor_ = bytes.rest().data(); }

    Object* readString() {
        if (bytes.peek() != kNullString) return stringFromUtf8(domain_, bytes.text(bytes.compressed()));
        bytes.byte();
        return nullptr;
    }

    Type* readType() {
        checkNativeStack();
        TypeSystem& types = domain_.types;
        const std::uint8_t code = bytes.byte();
        if (code == kSystemType) return types.core("System.Type");
        if (code == kBoxed) return types.primitive(ElementType::Object);
        if (code == static_cast<std::uint8_t>(ElementType::SzArray)) return types.arrayOf(readType());
        Type* type = code == kEnum ? typeIn(readTypeByName()) : types.primitive(ElementType{code});
        if (!type) malformed();
        return type;
    }

    /// A number comes boxed.
    Object* readValue(Type* type) {
        domain_.types.charge(1);
        checkNativeStack();
        if (type->elementType == ElementType::String) return readString();
        if (type->elementType == ElementType::Object) return readValue(readType());
        if (type == domain_.types.core("System.Type")) return readTypeByName();
        if (storageOf(type) < Storage::Ref && type->isValueType())
            return boxValue(domain_, type, bytes.take(type->dataSize).data());
        if (type->kind != TypeKind::SzArray) malformed();

        const auto length = bytes.read<U32>();
        if (length == ~0U) return nullptr;
        if (length > bytes.remaining()) malformed();
        Object* array = newArray(domain_, type, length);
        for (std::size_t i = 0; i < length; ++i)
            unboxValue(domain_, type->element, readValue(type->element),
                       elementsOf<std::byte>(array).data() + i * type->elementSize);
        return array;
    }

    [[noreturn]] void malformed() const { throwNew(domain_, "System.Reflection.CustomAttributeFormatException"); }

    ByteReader bytes;

private:
    Object* readTypeByName() {
        Object* name = readString();
        Method* find = requireMethod(domain_.types.core("System.Reflection.TypeNameResolver"),
                                     "GetTypeReferencedByCustomAttribute");
        return name ? invoke(domain_, find, name, moduleObjectOf(domain_, module_)).refValue : nullptr;
    }

    Domain& domain_;
    Module& module_;
    const std::byte*& cursor_;
};

void createAttribute(Domain& domain, const ModuleArgument& module, Variable runtimeType, Variable constructorInfo,
                     const std::byte*& cursor, const std::byte* end, I32& namedCount, Variable result) {
    BlobReader blob(domain, *module, cursor, end);
    Method* constructor = methodIn(constructorInfo);
    const TypeList parameters = signatureOf(constructor).parameters;
    if (blob.bytes.read<std::uint16_t>() != 1 || constructor->name != ".ctor" ||
        constructor->owner != typeIn(runtimeType) ||
        !isAssignable(constructor->owner, domain.types.core("System.Attribute")) || constructor->owner->isOpen ||
        (constructor->owner->flags & flag::kTypeAbstract) != 0)
        blob.malformed();

    Object* values = newVector(domain, domain.types.primitive(ElementType::Object), parameters.size());
    std::vector<void*> addresses;
    for (Type* parameter : parameters) {
        Object** value = &elementsOf<Object*>(values)[addresses.size()];
        domain.heap.store(value, blob.readValue(parameter));
        addresses.push_back(parameter->isReference() ? static_cast<void*>(value) : (*value)->data());
    }
    namedCount = blob.bytes.read<std::uint16_t>();
    result = values; // The only root of the arguments until they are in a frame.
    Object* attribute = domain.heap.allocate(complete(typeIn(runtimeType)));
    invokeIndirectly(domain, constructor, attribute, addresses);
    result = attribute;
}

void readNamedArgument(Domain& domain, const ModuleArgument& module, const std::byte*& cursor, const std::byte* end,
                       Variable name, I32& isProperty, Variable runtimeType, Variable value) {
    BlobReader blob(domain, *module, cursor, end);
    isProperty = blob.bytes.byte() == kProperty;
    Type* type = blob.readType();
    name = blob.readString();
    value = blob.readValue(type);
    runtimeType = objectOf(domain, type);
}

/// Reads [AttributeUsage] without making one, which would need the attribute's own usage.
bool parseUsage(const std::byte* data, I32 size, I32& targets, I32& allowsMultiple, I32& isInherited) {
    ByteReader blob({data, static_cast<std::size_t>(size)}, "an AttributeUsage");
    targets = blob.seek(2).read<I32>();
    allowsMultiple = 0;
    isInherited = 1;
    for (auto count = blob.read<std::uint16_t>(); count > 0; --count) {
        blob.take(2);
        I32& setting = blob.text(blob.compressed()) == "AllowMultiple" ? allowsMultiple : isInherited;
        setting = blob.byte();
    }
    return true;
}

} // namespace

void addAttributeSeams(SeamTable& table) {
    table.entryPoints()
        .add<createAttribute>("CustomAttribute_CreateCustomAttributeInstance")
        .add<readNamedArgument>("CustomAttribute_CreatePropertyOrFieldData")
        .add<parseUsage>("CustomAttribute_ParseAttributeUsageAttribute")
        .constant("RuntimeMethodHandle_IsCAVisibleFromDecoratedType", 1);
}

} // namespace codicil::vm::corelib
