// MetadataImport: how reflection reads the tables. Its scope is a Module, and its functions return an HRESULT.
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

using namespace column;

constexpr I32 kOk = 0;

struct ConstArray {
    I32 length;
    const std::byte* data;

    void operator=(const ByteReader& blob) {
        length = static_cast<I32>(blob.remaining());
        data = blob.rest().data();
    }
};

/// The rows that a type owns through the property map or the event map, which need not be sorted.
RowRange mappedRows(const Metadata& metadata, Column parent, Column list, Token type) {
    for (const std::uint32_t row : metadata.rows(parent.table))
        if (metadata.number(parent, row) == type.row()) return metadata.list(list, row);
    return {};
}

std::vector<U32> childrenOf(const Metadata& metadata, Table table, Token parent) {
    std::vector<U32> tokens;
    RowRange rows;
    switch (table) {
    case Table::TypeDef:
        for (const std::uint32_t row : metadata.rows(Table::NestedClass))
            if (metadata.number(kNestedEnclosing, row) == parent.row())
                tokens.push_back(metadata.token(kNestedType, row).value);
        break;
    case Table::MethodDef: // The accessors of a property or an event, each followed by its role.
        for (const std::uint32_t row : metadata.find(kSemanticsAssociation, parent))
            tokens.insert(tokens.end(),
                          {metadata.token(kSemanticsMethod, row).value, metadata.number(kSemanticsKind, row)});
        break;
    case Table::CustomAttribute: rows = parent ? metadata.find(kAttributeParent, parent) : RowRange{}; break;
    case Table::Param: rows = metadata.list(kMethodParams, parent.row()); break;
    case Table::Field: rows = metadata.list(kTypeFields, parent.row()); break;
    case Table::Property: rows = mappedRows(metadata, kPropertyMapParent, kPropertyMapProperties, parent); break;
    case Table::Event: rows = mappedRows(metadata, kEventMapParent, kEventMapEvents, parent); break;
    default: rows = metadata.rows(table);
    }
    for (const std::uint32_t row : rows) tokens.push_back(Token(table, row).value);
    return tokens;
}

void enumerate(Domain& domain, Module& module, Token kind, Token parent, I32& length, U32* buffer, Variable overflow) {
    const std::vector<U32> tokens = childrenOf(module.metadata, kind.table(), parent);
    domain.types.charge(tokens.size() + module.metadata.rowCount(Table::TypeDef) / 8);
    if (tokens.size() > static_cast<std::size_t>(length))
        buffer = elementsOf<U32>(overflow = newVector(domain, domain.types.primitive(ElementType::I4), tokens.size()))
                     .data();
    std::ranges::copy(tokens, buffer);
    length = static_cast<I32>(tokens.size());
}

I32 getName(Module& module, Token token, const char*& name) {
    for (const Column column : {kTypeName, kFieldName, kMethodName, kParamName, kPropertyName, kEventName, kModuleName,
                                kMemberRefName, kGenericParamName})
        if (column.table == token.table()) name = module.metadata.string(column, token.row()).data();
    return kOk;
}

Token parentTokenOf(const Module& module, Token token) {
    const Metadata& metadata = module.metadata;
    const std::uint32_t row = token.row();
    switch (token.table()) {
    case Table::TypeDef: return {Table::TypeDef, module.image->enclosingType(row)};
    case Table::MethodDef: return {Table::TypeDef, metadata.ownerOf(kTypeMethods, row)};
    case Table::Field: return {Table::TypeDef, metadata.ownerOf(kTypeFields, row)};
    case Table::Param: return {Table::MethodDef, metadata.ownerOf(kMethodParams, row)};
    case Table::Property: return metadata.token(kPropertyMapParent, metadata.ownerOf(kPropertyMapProperties, row));
    case Table::Event: return metadata.token(kEventMapParent, metadata.ownerOf(kEventMapEvents, row));
    case Table::MemberRef: return metadata.token(kMemberRefParent, row);
    case Table::MethodSpec: return metadata.token(kMethodSpecMethod, row);
    case Table::GenericParam: return metadata.token(kGenericParamOwner, row);
    case Table::CustomAttribute: return metadata.token(kAttributeParent, row);
    default: return {};
    }
}

I32 getDefaultValue(Module& module, Token token, I64& value, const std::byte*& text, I32& length, I32& type) {
    value = length = 0;
    text = nullptr;
    type = static_cast<I32>(ElementType::Void);
    for (const std::uint32_t row : module.metadata.find(kConstantParent, token)) {
        const Bytes bytes = module.metadata.blob(kConstantValue, row).rest();
        type = static_cast<I32>(module.metadata.number(kConstantType, row) & 0xFF);
        const bool isString = type == static_cast<I32>(ElementType::String);
        length = static_cast<I32>(bytes.size() / (isString ? sizeof(char16_t) : 1));
        if (isString) text = bytes.data();
        else std::copy_n(bytes.data(), std::min(bytes.size(), sizeof(value)), reinterpret_cast<std::byte*>(&value));
    }
    return kOk;
}

template <const Column& kColumn>
I32 getBlob(Module& module, Token token, ConstArray& blob) {
    blob = module.metadata.blob(kColumn, token.row());
    return kOk;
}

template <const Column& kColumn>
I32 getNumber(Module& module, Token token, U32& number) {
    number = module.metadata.number(kColumn, token.row());
    return kOk;
}

bool isValidToken(Module& module, Token token) {
    return static_cast<std::size_t>(token.table()) < kTableCount &&
           module.metadata.rows(token.table()).contains(token.row());
}

template <class Resolve>
auto resolve(Domain& domain, void** types, I32 typeCount, void** methods, I32 methodCount, const Resolve& load) {
    return orThrow(domain, "System.TypeLoadException", [&] {
        return load(GenericContext{typesFromHandles(types, typeCount), typesFromHandles(methods, methodCount)});
    });
}

void addResolvers(SeamTable& table) {
    using M = const ModuleArgument&;
    table.entryPoints()
        .add("ModuleHandle_ResolveType",
             [](Domain& domain, M module, Token token, void** types, I32 typeCount, void** methods, I32 methodCount,
                Variable result) {
                 result = resolve(domain, types, typeCount, methods, methodCount, [&](GenericContext context) {
                     return objectOf(domain, resolveType(*module, token, context));
                 });
             })
        .add("ModuleHandle_ResolveMethod",
             [](Domain& domain, M module, Token token, void** types, I32 typeCount, void** methods, I32 methodCount) {
                 return resolve(domain, types, typeCount, methods, methodCount,
                                [&](GenericContext context) { return resolveMethod(*module, token, context); });
             })
        .add("ModuleHandle_ResolveField", [](Domain& domain, M module, Token token, void** types, I32 typeCount,
                                             void** methods, I32 methodCount, Variable result) {
            result = resolve(domain, types, typeCount, methods, methodCount, [&](GenericContext context) {
                return domain.environment->fieldObject(resolveField(*module, token, context));
            });
        });
}

} // namespace

void addMetadataSeams(SeamTable& table) {
    addResolvers(table);
    table.entryPoints().add<enumerate>("MetadataImport_Enum");
    table.in("System.Reflection.MetadataImport")
        .add("nint GetMetadataImport(System.Reflection.RuntimeModule)",
             [](Object* module) { return fieldOf<Module*>(module, "m_pData"); })
        .add<isValidToken>("bool IsValidToken(nint,int)")
        .add<getName>("int GetName(nint,int,byte*&)")
        .add("int GetNamespace(nint,int,byte*&)",
             [](Module& module, Token token, const char*& name) {
                 return name = module.metadata.string(kTypeNamespace, token.row()).data(), kOk;
             })
        .add("int GetParentToken(nint,int,int&)",
             [](Module& module, Token token, Token& parent) { return parent = parentTokenOf(module, token), kOk; })
        .add<getDefaultValue>("int GetDefaultValue(nint,int,long&,char*&,int&,int&)")
        .add("int GetScopeProps(nint,System.Guid&)",
             [](Module& module, std::byte* id) { return std::ranges::copy(module.metadata.versionId(), id), kOk; })
        .add<getNumber<kFieldFlags>>("int GetFieldDefProps(nint,int,int&)")
        .add<getNumber<kGenericParamFlags>>("int GetGenericParamProps(nint,int,int&)")
        .add("int GetEventProps(nint,int,void*&,int&)",
             [](Module& module, Token token, const char*& name, U32& flags) {
                 return getName(module, token, name) | getNumber<kEventFlags>(module, token, flags);
             })
        .add("int GetPropertyProps(nint,int,void*&,int&,System.Reflection.ConstArray&)",
             [](Module& module, Token token, const char*& name, U32& flags, ConstArray& signature) {
                 return getName(module, token, name) | getNumber<kPropertyFlags>(module, token, flags) |
                        getBlob<kPropertySignature>(module, token, signature);
             })
        .add("int GetParamDefProps(nint,int,int&,int&)",
             [](Module& module, Token token, U32& sequence, U32& flags) {
                 return getNumber<kParamSequence>(module, token, sequence) |
                        getNumber<kParamFlags>(module, token, flags);
             })
        .add("int GetCustomAttributeProps(nint,int,int&,System.Reflection.ConstArray&)",
             [](Module& module, Token token, Token& constructor, ConstArray& value) {
                 constructor = module.metadata.token(kAttributeConstructor, token.row());
                 return getBlob<kAttributeValue>(module, token, value);
             })
        .add<getBlob<kMethodSignature>>("int GetSigOfMethodDef(nint,int,System.Reflection.ConstArray&)")
        .add<getBlob<kFieldSignature>>("int GetSigOfFieldDef(nint,int,System.Reflection.ConstArray&)")
        .add<getBlob<kStandAloneSignature>>("int GetSignatureFromToken(nint,int,System.Reflection.ConstArray&)")
        .add("int GetUserString(nint,int,char*&,int&)",
             [](Module& module, Token token, const std::byte*& text, I32& length) {
                 const Bytes bytes = module.metadata.userString(token.row());
                 text = bytes.data();
                 length = static_cast<I32>(bytes.size() / sizeof(char16_t));
                 return kOk;
             })
        .add<getBlob<kMemberRefSignature>>("int GetMemberRefProps(nint,int,System.Reflection.ConstArray&)")
        // Nothing is marshalled here, so no member has a MarshalAs attribute to report.
        .add("int GetFieldMarshal(nint,int,System.Reflection.ConstArray&)",
             [](Module&, Token, ConstArray& blob) { return blob = ByteReader(), kOk; })
        .add("int GetClassLayout(nint,int,int&,int&)",
             [](Module& module, Token type, U32& packing, U32& size) {
                 packing = size = 0;
                 for (const std::uint32_t row : module.metadata.find(kLayoutParent, type)) {
                     packing = module.metadata.number(kLayoutPacking, row);
                     size = module.metadata.number(kLayoutSize, row);
                 }
                 return kOk;
             })
        .add("int GetFieldOffset(nint,int,int,int&,bool&)",
             [](Module& module, Token, Token field, U32& offset, bool& isFound) {
                 const RowRange rows = module.metadata.find(kFieldLayoutField, field);
                 isFound = rows.size() != 0;
                 offset = isFound ? module.metadata.number(kFieldLayoutOffset, rows.first) : 0;
                 return kOk;
             });
}

} // namespace codicil::vm::corelib
