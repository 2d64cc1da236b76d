#include "vm/types/resolve.h"

#include "vm/types/layout.h"
#include "vm/types/names.h"

namespace codicil::vm {
namespace {

using namespace column;

constexpr std::uint8_t kLocalsSignature = 0x07;

struct SignatureHeader {
    std::uint8_t convention;
    std::uint32_t genericCount;
    std::uint32_t parameterCount;

    explicit SignatureHeader(ByteReader& signature)
        : convention(signature.byte()),
          genericCount((convention & flag::kCallGeneric) != 0 ? signature.compressed() : 0),
          parameterCount(signature.compressed()) {}
    bool operator==(const SignatureHeader&) const = default;
};

Type* readNestedType(Module& module, ByteReader& signature, GenericContext context, unsigned depth);

std::vector<Type*> readTypes(Module& module, ByteReader& signature, std::size_t count, GenericContext context,
                             unsigned depth = 0) {
    std::vector<Type*> types;
    types.reserve(std::min(count, signature.remaining()));
    while (types.size() < count) types.push_back(readNestedType(module, signature, context, depth));
    return types;
}

Type* readGenericArgument(Module& module, ByteReader& signature, TypeList arguments) {
    const std::uint32_t index = signature.compressed();
    if (index >= arguments.size())
        module.metadata.malformed("a signature uses a generic parameter that does not exist");
    return arguments[index];
}

Type* readArray(Module& module, ByteReader& signature, Type* element) {
    const std::uint32_t rank = signature.compressed();
    for (int list = 0; list < 2; ++list) // Sizes and lower bounds are not part of the type.
        for (std::uint32_t count = signature.compressed(); count > 0; --count)
            module.types.charge(1), signature.compressed();
    return module.types.arrayOf(element, rank);
}

/// Layout goes by the `tag` alone, so as not to load the classes of fields.
Type* readDefinition(Module& module, ByteReader& signature, ElementType tag) {
    const Token token = module.metadata.readTypeToken(signature);
    if (token.table() == Table::TypeSpec) module.metadata.malformed("a signature refers to another signature");
    Type* type = resolveType(module, token, {});
    if (tag != (type->isValueType() ? ElementType::ValueType : ElementType::Class))
        module.metadata.malformed(
            fmt::format("a signature takes {} for a {}", nameOf(type), type->isValueType() ? "class" : "struct"));
    return type;
}

Type* withArguments(const Module& module, Type* type) {
    if (type->isGenericDefinition())
        module.metadata.malformed(fmt::format("{} is used without its generic arguments", definitionNameOf(type)));
    return type;
}

Type* readNestedType(Module& module, ByteReader& signature, GenericContext context, unsigned depth) {
    TypeSystem& types = module.types;
    const std::size_t start = signature.position();
    skipModifiers(signature);
    types.charge(1 + signature.position() - start);
    if (depth > TypeSystem::kMaxTypeNesting)
        module.metadata.malformed(fmt::format("a type nests more than {} levels deep", TypeSystem::kMaxTypeNesting));
    const auto inner = [&] { return readNestedType(module, signature, context, depth + 1); };
    switch (const ElementType kind{signature.byte()}) {
    case ElementType::Class:
    case ElementType::ValueType: return withArguments(module, readDefinition(module, signature, kind));
    case ElementType::Var: return readGenericArgument(module, signature, context.typeArguments);
    case ElementType::MethodVar: return readGenericArgument(module, signature, context.methodArguments);
    case ElementType::Pointer: return types.pointerTo(inner());
    case ElementType::ByRef: return types.byRefTo(inner());
    case ElementType::SzArray: return types.arrayOf(inner());
    case ElementType::Array: return readArray(module, signature, inner());
    case ElementType::GenericInst: {
        checkNativeStack();
        const ElementType tag{signature.byte()};
        Type* definition = readDefinition(module, signature, tag);
        const std::uint32_t count = signature.compressed();
        Type* type = types.instantiate(definition, readTypes(module, signature, count, context, depth + 1));
        type->isSuspect |= !module.isTrusted;
        return type;
    }
    case ElementType::FunctionPointer: {
        const SignatureHeader header(signature);
        return types.functionPointer(readTypes(module, signature, header.parameterCount + 1, context, depth + 1));
    }
    default:
        if (Type* type = types.primitive(kind)) return type;
        module.metadata.malformed("a signature has a type of an unknown kind");
    }
}

/// Compares a method's signature with a blob in which `!n` means `typeArguments[n]`, and `!!n` the method's own.
bool matches(Method* method, Module& module, ByteReader blob, TypeList typeArguments) {
    Module& home = *method->owner->module;
    ByteReader own = home.metadata.blob(kMethodSignature, method->row);
    const SignatureHeader header(own);
    module.types.charge(1);
    if (header != SignatureHeader(blob)) return false;
    for (std::uint32_t i = 0; i <= header.parameterCount; ++i) {
        skipModifiers(own);
        skipModifiers(blob);
        // A class against a struct, say, differs without loading the assemblies that hold them.
        const auto isArgument = [](const ByteReader& reader) { return ElementType{reader.peek()} == ElementType::Var; };
        if (own.peek() != blob.peek() && !isArgument(own) && !isArgument(blob)) return false;
        if (readType(home, own, contextOf(method)) != readType(module, blob, {typeArguments, method->arguments}))
            return false;
    }
    return true;
}

std::uint32_t matchMember(Type* type, Module& module, std::uint32_t memberRef, TypeList typeArguments) {
    const std::string_view name = module.metadata.string(kMemberRefName, memberRef);
    ByteReader blob = module.metadata.blob(kMemberRefSignature, memberRef);
    const Metadata& metadata = type->module->metadata;
    module.types.charge((methodRows(type).size() + metadata.list(kTypeFields, type->row).size()) / 16);
    if (blob.peek() != flag::kCallField) {
        for (const std::uint32_t row : methodRows(type))
            if (metadata.hasString(kMethodName, row, name) &&
                matches(module.types.method(type, row), module, blob, typeArguments))
                return row;
        return 0;
    }
    blob.byte();
    for (const std::uint32_t row : metadata.list(kTypeFields, type->row)) {
        if (!metadata.hasString(kFieldName, row, name)) continue;
        ByteReader own = metadata.blob(kFieldSignature, row).seek(1);
        ByteReader wanted = blob;
        if (readType(*type->module, own, contextOf(type)) == readType(module, wanted, {typeArguments, {}})) return row;
    }
    return 0;
}

[[noreturn]] void failMissingMember(Module& module, std::uint32_t memberRef, Type* owner) {
    const std::string_view name = module.metadata.string(kMemberRefName, memberRef);
    const ByteReader blob = module.metadata.blob(kMemberRefSignature, memberRef);
    std::string member = fmt::format("{}.{}", nameOf(owner), name);
    if (blob.peek() != flag::kCallField && (blob.peek() & flag::kCallGeneric) == 0)
        member = canonicalSignature(owner, name, readSignature(module, blob, contextOf(owner)));
    fail(FailureKind::Missing, "{} needs the {} {}, which {} does not have", module.image->name(),
         blob.peek() == flag::kCallField ? "field" : "method", member, owner->module->image->name());
}

/// Returns the member's row, and moves `owner` up to the class that declares it.
std::uint32_t resolveMemberRef(Module& module, std::uint32_t memberRef, Type*& owner) {
    if (!owner->isDeclared()) failMissingMember(module, memberRef, owner);
    // Matching is done on the generic definition, so that one result serves every instantiation.
    Module::Member& member = module.memberRefs[memberRef];
    if (member.row == 0) {
        Module::Member found{};
        for (Type* type = owner->definition;
             !(found.row = matchMember(type, module, memberRef, owner->definition->arguments));) {
            type = parentOf(type);
            if (!type || module.metadata.hasString(kMemberRefName, memberRef, ".ctor"))
                failMissingMember(module, memberRef, owner);
            ++found.steps;
        }
        member = found;
    }
    for (std::uint32_t step = 0; step < member.steps; ++step) owner = parentOf(owner);
    return member.row;
}

Method* resolveArrayMethod(Module& module, std::uint32_t memberRef, Type* array) {
    const std::string_view name = module.metadata.string(kMemberRefName, memberRef);
    ByteReader blob = module.metadata.blob(kMemberRefSignature, memberRef);
    const std::uint32_t count = SignatureHeader(blob).parameterCount;
    const auto make = [&](MethodKind kind) { return module.types.arrayMethod(array, kind, count); };
    if (name == ".ctor" && (count == array->rank || count == 2 * array->rank))
        return make(MethodKind::ArrayConstructor);
    if (name == "Get" && count == array->rank) return make(MethodKind::ArrayGet);
    if (name == "Set" && count == array->rank + 1) return make(MethodKind::ArraySet);
    if (name == "Address" && count == array->rank) return make(MethodKind::ArrayAddress);
    failMissingMember(module, memberRef, array);
}

Type* memberRefParent(Module& module, Token token, bool wantsField, GenericContext context) {
    if (token.table() != Table::MemberRef || namesField(module, token) != wantsField)
        module.metadata.malformed(wantsField ? "a token should name a field" : "a token should name a method");
    const Token parent = module.metadata.token(kMemberRefParent, token.row());
    if (parent.table() == Table::MethodDef)
        fail(FailureKind::BadImage, "{} makes a varargs call (__arglist), which is not supported",
             module.image->name());
    return resolveUsedType(module, parent, context);
}

} // namespace

void skipModifiers(ByteReader& signature) {
    for (;;) {
        const ElementType prefix{signature.peek()};
        const bool isModifier = prefix == ElementType::RequiredModifier || prefix == ElementType::OptionalModifier;
        if (!isModifier && prefix != ElementType::Pinned) return;
        signature.byte();
        if (isModifier) signature.compressed();
    }
}

Type* readType(Module& module, ByteReader& signature, GenericContext context) {
    return readNestedType(module, signature, context, 0);
}

Signature readSignature(Module& module, ByteReader signature, GenericContext context) {
    const SignatureHeader header(signature);
    const TypeList types = module.types.arena().copy(readTypes(module, signature, header.parameterCount + 1, context));
    for (const Type* parameter : types.subspan(1))
        if (parameter->elementType == ElementType::Void) module.metadata.malformed("a parameter has the type void");
    return {types.front(), types.subspan(1), (header.convention & flag::kCallHasThis) != 0};
}

TypeList readLocals(Module& module, Token token, GenericContext context) {
    if (!token) return {};
    ByteReader signature = module.metadata.blob(kStandAloneSignature, token.row());
    if (signature.byte() != kLocalsSignature) module.metadata.malformed("a method's locals have the wrong signature");
    const std::uint32_t count = signature.compressed();
    return module.types.arena().copy(readTypes(module, signature, count, context));
}

Type* resolveType(Module& module, Token token, GenericContext context) {
    switch (token.table()) {
    case Table::TypeDef: return module.types.definition(module, token.row());
    case Table::TypeRef: return module.types.resolveTypeRef(module, token.row());
    case Table::TypeSpec: {
        ByteReader signature = module.metadata.blob(kTypeSpecSignature, token.row());
        return readType(module, signature, context);
    }
    default: module.metadata.malformed("a token should name a type");
    }
}

Type* resolveUsedType(Module& module, Token token, GenericContext context) {
    Type* type = resolveType(module, token, context);
    return token.table() == Table::TypeSpec ? type : withArguments(module, type);
}

bool namesField(const Module& module, Token token) {
    return token.table() == Table::Field ||
           (token.table() == Table::MemberRef &&
            module.metadata.blob(kMemberRefSignature, token.row()).peek() == flag::kCallField);
}

Method* resolveMethod(Module& module, Token token, GenericContext context) {
    TypeSystem& types = module.types;
    const Metadata& metadata = module.metadata;
    if (token.table() == Table::MethodDef)
        return types.method(types.definition(module, metadata.ownerOf(kTypeMethods, token.row())), token.row());
    if (token.table() == Table::MethodSpec) {
        Method* definition = resolveMethod(module, metadata.token(kMethodSpecMethod, token.row()), context);
        ByteReader signature = metadata.blob(kMethodSpecArguments, token.row()).seek(1);
        const std::uint32_t count = signature.compressed();
        Method* method = types.instantiate(definition, readTypes(module, signature, count, context));
        method->isSuspect |= !module.isTrusted;
        return method;
    }
    Type* owner = memberRefParent(module, token, false, context);
    if (owner->isArray()) return resolveArrayMethod(module, token.row(), owner);
    const std::uint32_t row = resolveMemberRef(module, token.row(), owner);
    return types.method(owner, row);
}

Field* resolveField(Module& module, Token token, GenericContext context) {
    const bool isDefinition = token.table() == Table::Field;
    Type* owner = isDefinition ? module.types.definition(module, module.metadata.ownerOf(kTypeFields, token.row()))
                               : memberRefParent(module, token, true, context);
    const std::uint32_t row = isDefinition ? token.row() : resolveMemberRef(module, token.row(), owner);
    const std::span<Field> fields = layOut(owner)->fields;
    if (fields.empty() || row - fields.front().row >= fields.size())
        module.metadata.malformed("a field belongs to no type");
    return &fields[row - fields.front().row];
}

const Signature& signatureOf(Method* method) {
    if (!method->signature) {
        Module& module = *method->owner->module;
        auto* signature = module.types.arena().make<Signature>();
        *signature = readSignature(module, module.metadata.blob(kMethodSignature, method->row), contextOf(method));
        if (signature->hasThis == method->isStatic())
            module.metadata.malformed("a method's signature and flags disagree on whether it is static");
        method->signature = signature;
    }
    return *method->signature;
}

Type* typeOf(Field* field) {
    if (!field->type) {
        Module& module = *field->owner->module;
        ByteReader signature = module.metadata.blob(kFieldSignature, field->row).seek(1);
        field->type = readType(module, signature, contextOf(field->owner));
    }
    return field->type;
}

bool haveSameSignature(Method* a, Method* b) {
    Module& module = *b->owner->module;
    return matches(a, module, module.metadata.blob(kMethodSignature, b->row), b->owner->arguments);
}

RowRange methodRows(const Type* type) {
    return type->isDeclared() ? type->module->metadata.list(kTypeMethods, type->row) : RowRange{};
}

Method* findMethod(Type* type, std::string_view name, int parameterCount) {
    const Metadata& metadata = type->module->metadata;
    typesOf(type).charge(methodRows(type).size() / 16);
    for (const std::uint32_t row : methodRows(type)) {
        if (!metadata.hasString(kMethodName, row, name)) continue;
        ByteReader blob = metadata.blob(kMethodSignature, row);
        if (parameterCount < 0 || SignatureHeader(blob).parameterCount == static_cast<std::uint32_t>(parameterCount))
            return typesOf(type).method(type, row);
    }
    return nullptr;
}

Field* findField(Type* type, std::string_view name) {
    for (; type; type = parentOf(type))
        for (Field& field : layOut(type)->fields)
            if (field.name == name) return &field;
    return nullptr;
}

Method* stringFactoryFor(Method* constructor) {
    Type* string = constructor->owner;
    for (const std::uint32_t row : methodRows(string)) {
        if (!string->module->metadata.hasString(column::kMethodName, row, "Ctor")) continue;
        Method* factory = typesOf(string).method(string, row);
        if (std::ranges::equal(signatureOf(factory).parameters, signatureOf(constructor).parameters)) return factory;
    }
    fail(FailureKind::ClassLibrary, "the class library has no Ctor for {}", canonicalSignature(constructor));
}

Method* requireMethod(Type* type, std::string_view name, int parameterCount) {
    if (Method* method = findMethod(type, name, parameterCount)) return method;
    fail(FailureKind::ClassLibrary, "the class library has no method {}.{}", nameOf(type), name);
}

Field* requireField(Type* type, std::string_view name) {
    if (Field* field = findField(type, name)) return field;
    fail(FailureKind::ClassLibrary, "the class library has no field {}.{}", nameOf(type), name);
}

} // namespace codicil::vm
