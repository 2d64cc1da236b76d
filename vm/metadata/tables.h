// The names that ECMA-335 Partition II gives to metadata: tables, the columns that we read, and flags.
#pragma once

#include <cstddef>
#include <cstdint>

namespace codicil::vm {

// clang-format off
enum class Table : std::uint8_t {
    Module, TypeRef, TypeDef, FieldPtr, Field, MethodPtr, MethodDef, ParamPtr, Param, InterfaceImpl, MemberRef,
    Constant, CustomAttribute, FieldMarshal, DeclSecurity, ClassLayout, FieldLayout, StandAloneSig, EventMap, EventPtr,
    Event, PropertyMap, PropertyPtr, Property, MethodSemantics, MethodImpl, ModuleRef, TypeSpec, ImplMap, FieldRva,
    EncLog, EncMap, Assembly, AssemblyProcessor, AssemblyOs, AssemblyRef, AssemblyRefProcessor, AssemblyRefOs, File,
    ExportedType, ManifestResource, NestedClass, GenericParam, MethodSpec, GenericParamConstraint,
    // Those of a portable PDB.
    Document = 0x30, MethodDebugInformation, LocalScope, LocalVariable, LocalConstant, ImportScope, StateMachineMethod,
    CustomDebugInformation,
    UserString = 0x70,
};

enum class ElementType : std::uint8_t {
    End, Void, Boolean, Char, I1, U1, I2, U2, I4, U4, I8, U8, R4, R8, String, Pointer, ByRef, ValueType, Class, Var,
    Array, GenericInst, TypedByRef, I = 0x18, U, FunctionPointer = 0x1B, Object, SzArray, MethodVar, RequiredModifier,
    OptionalModifier, Sentinel = 0x41, Pinned = 0x45,
};
// clang-format on

inline constexpr std::size_t kTableCount = static_cast<std::size_t>(Table::GenericParamConstraint) + 1;
inline constexpr std::size_t kTableCountWithPdb = static_cast<std::size_t>(Table::CustomDebugInformation) + 1;

/// A row of a table. Rows count from 1; row 0 refers to nothing.
struct Token {
    std::uint32_t value = 0;

    constexpr Token() = default;
    constexpr explicit Token(std::uint32_t raw) : value(raw) {}
    constexpr Token(Table table, std::uint32_t row) : value(static_cast<std::uint32_t>(table) << 24 | row) {}

    [[nodiscard]] constexpr Table table() const { return static_cast<Table>(value >> 24); }
    [[nodiscard]] constexpr std::uint32_t row() const { return value & 0xFFFFFF; }
    constexpr explicit operator bool() const { return row() != 0; }
    constexpr bool operator==(const Token&) const = default;
};

struct Column {
    Table table;
    std::uint8_t index;
};

namespace column {
// clang-format off
inline constexpr Column
    kModuleName{Table::Module, 1}, kModuleVersionId{Table::Module, 2},
    kTypeRefScope{Table::TypeRef, 0}, kTypeRefName{Table::TypeRef, 1}, kTypeRefNamespace{Table::TypeRef, 2},
    kTypeFlags{Table::TypeDef, 0}, kTypeName{Table::TypeDef, 1}, kTypeNamespace{Table::TypeDef, 2},
    kTypeExtends{Table::TypeDef, 3}, kTypeFields{Table::TypeDef, 4}, kTypeMethods{Table::TypeDef, 5},
    kFieldFlags{Table::Field, 0}, kFieldName{Table::Field, 1}, kFieldSignature{Table::Field, 2},
    kMethodRva{Table::MethodDef, 0}, kMethodImplFlags{Table::MethodDef, 1}, kMethodFlags{Table::MethodDef, 2},
    kMethodName{Table::MethodDef, 3}, kMethodSignature{Table::MethodDef, 4}, kMethodParams{Table::MethodDef, 5},
    kParamFlags{Table::Param, 0}, kParamSequence{Table::Param, 1}, kParamName{Table::Param, 2},
    kInterfaceImplClass{Table::InterfaceImpl, 0}, kInterfaceImplInterface{Table::InterfaceImpl, 1},
    kMemberRefParent{Table::MemberRef, 0}, kMemberRefName{Table::MemberRef, 1},
    kMemberRefSignature{Table::MemberRef, 2},
    kConstantType{Table::Constant, 0}, kConstantParent{Table::Constant, 1}, kConstantValue{Table::Constant, 2},
    kAttributeParent{Table::CustomAttribute, 0}, kAttributeConstructor{Table::CustomAttribute, 1},
    kAttributeValue{Table::CustomAttribute, 2},
    kLayoutPacking{Table::ClassLayout, 0}, kLayoutSize{Table::ClassLayout, 1}, kLayoutParent{Table::ClassLayout, 2},
    kFieldLayoutOffset{Table::FieldLayout, 0}, kFieldLayoutField{Table::FieldLayout, 1},
    kStandAloneSignature{Table::StandAloneSig, 0},
    kEventMapParent{Table::EventMap, 0}, kEventMapEvents{Table::EventMap, 1},
    kEventFlags{Table::Event, 0}, kEventName{Table::Event, 1},
    kPropertyMapParent{Table::PropertyMap, 0}, kPropertyMapProperties{Table::PropertyMap, 1},
    kPropertyFlags{Table::Property, 0}, kPropertyName{Table::Property, 1}, kPropertySignature{Table::Property, 2},
    kSemanticsKind{Table::MethodSemantics, 0}, kSemanticsMethod{Table::MethodSemantics, 1},
    kSemanticsAssociation{Table::MethodSemantics, 2},
    kMethodImplClass{Table::MethodImpl, 0}, kMethodImplBody{Table::MethodImpl, 1},
    kMethodImplDeclaration{Table::MethodImpl, 2},
    kModuleRefName{Table::ModuleRef, 0},
    kTypeSpecSignature{Table::TypeSpec, 0},
    kImplMapFlags{Table::ImplMap, 0},
    kImplMapMember{Table::ImplMap, 1}, kImplMapName{Table::ImplMap, 2}, kImplMapScope{Table::ImplMap, 3},
    kFieldRvaAddress{Table::FieldRva, 0}, kFieldRvaField{Table::FieldRva, 1},
    kAssemblyHash{Table::Assembly, 0},
    kAssemblyMajor{Table::Assembly, 1}, kAssemblyMinor{Table::Assembly, 2}, kAssemblyBuild{Table::Assembly, 3},
    kAssemblyRevision{Table::Assembly, 4}, kAssemblyFlags{Table::Assembly, 5}, kAssemblyKey{Table::Assembly, 6},
    kAssemblyName{Table::Assembly, 7},
    kAssemblyRefKey{Table::AssemblyRef, 5}, kAssemblyRefName{Table::AssemblyRef, 6},
    kExportedName{Table::ExportedType, 2}, kExportedNamespace{Table::ExportedType, 3},
    kExportedImplementation{Table::ExportedType, 4},
    kResourceOffset{Table::ManifestResource, 0}, kResourceName{Table::ManifestResource, 2},
    kResourceImplementation{Table::ManifestResource, 3},
    kNestedType{Table::NestedClass, 0}, kNestedEnclosing{Table::NestedClass, 1},
    kGenericParamFlags{Table::GenericParam, 1}, kGenericParamOwner{Table::GenericParam, 2},
    kGenericParamName{Table::GenericParam, 3},
    kMethodSpecMethod{Table::MethodSpec, 0}, kMethodSpecArguments{Table::MethodSpec, 1},
    kConstraintOwner{Table::GenericParamConstraint, 0}, kConstraintType{Table::GenericParamConstraint, 1};
// clang-format on
} // namespace column

namespace flag {
inline constexpr std::uint32_t kTypeLayoutMask = 0x18, kTypeSequential = 0x08, kTypeExplicit = 0x10,
                               kTypeInterface = 0x20, kTypeAbstract = 0x80, kTypeSealed = 0x100,
                               kTypeBeforeFieldInit = 0x100000;
inline constexpr std::uint32_t kAccessMask = 0x7, kPublic = 0x6, kStatic = 0x10;
inline constexpr std::uint32_t kFieldInitOnly = 0x20, kFieldLiteral = 0x40, kFieldHasRva = 0x100;
inline constexpr std::uint32_t kMethodFinal = 0x20, kMethodVirtual = 0x40, kMethodNewSlot = 0x100,
                               kMethodAbstract = 0x400, kMethodIsConstructor = 0x1000, kMethodPInvoke = 0x2000;
inline constexpr std::uint32_t kImplCodeTypeMask = 0x3, kImplRuntime = 0x3, kImplNoInlining = 0x8,
                               kImplAggressiveInlining = 0x100, kImplInternalCall = 0x1000;
inline constexpr std::uint32_t kVarianceMask = 0x3, kCovariant = 0x1, kContravariant = 0x2;
inline constexpr std::uint32_t kMustBeClass = 0x4, kMustBeStruct = 0x8, kNeedsConstructor = 0x10,
                               kAllowsRefStruct = 0x20;
inline constexpr std::uint32_t kCallKindMask = 0x0F, kCallVarargs = 0x05, kCallField = 0x06, kCallGeneric = 0x10,
                               kCallHasThis = 0x20;
} // namespace flag

} // namespace codicil::vm
