// The calls under Assembly and Module.
#include "vm/corelib/managed.h"

#include <codicil/marshal.h>
#include <strings.h>

namespace codicil::vm::corelib {
namespace {

using namespace column;
using M = const ModuleArgument&;

/// The library leaves the check of some names to its runtime.
std::string requireName(Domain& domain, const char16_t* name) {
    if (!name) throwNew(domain, "System.ArgumentNullException");
    return binding::toUtf8(name);
}

std::optional<Bytes> findResource(Domain& domain, M assembly, const char16_t* name) {
    domain.types.charge(assembly->metadata.rowCount(Table::ManifestResource));
    return assembly->image->findResource(requireName(domain, name));
}

void getType(Domain& domain, M assembly, const char* name, const char** nestedNames, I32 nestedCount, Variable result) {
    Type* type = orThrow(domain, "System.IO.FileNotFoundException",
                         [&] { return domain.types.findType(*assembly, TypeName::parse(name)); });
    for (I32 i = 0; type && i < nestedCount; ++i)
        type = domain.types.findType(*assembly, TypeName::parse(nestedNames[i]), type);
    result = orThrow(domain, "System.TypeLoadException", [&] { return objectOf(domain, type); });
}

void getTypeIgnoringCase(Domain& domain, M assembly, const char16_t* name, const char16_t** nestedNames,
                         I32 nestedCount, Variable result) {
    const Image& image = *assembly->image;
    const auto find = [&](const char16_t* wanted, std::uint32_t enclosing) -> std::uint32_t {
        domain.types.charge(assembly->metadata.rowCount(Table::TypeDef) +
                            assembly->metadata.rowCount(Table::ExportedType));
        const std::string text = binding::toUtf8(wanted);
        for (const std::uint32_t row : assembly->metadata.rows(Table::TypeDef))
            if (strcasecmp(image.typeName({Table::TypeDef, row}).full().c_str(), text.c_str()) == 0 &&
                image.enclosingType(row) == enclosing)
                return row;
        return 0;
    };
    std::uint32_t row = find(name, 0);
    for (const std::uint32_t forwarder : row == 0 ? assembly->metadata.rows(Table::ExportedType) : RowRange{})
        if (const TypeName exported = image.typeName({Table::ExportedType, forwarder});
            strcasecmp(exported.full().c_str(), binding::toUtf8(name).c_str()) == 0)
            if (const Type* type = domain.types.findType(*assembly, exported))
                return getTypeIgnoringCase(domain, {nullptr, type->module}, name, nestedNames, nestedCount, result);
    for (I32 i = 0; row != 0 && i < nestedCount; ++i) row = find(nestedNames[i], row);
    if (row != 0) result = objectOf(domain, domain.types.definition(*assembly, row));
}

void getReferences(Domain& domain, M assembly, Variable result) {
    Type* type = complete(domain.types.core("System.Reflection.AssemblyName"));
    const Metadata& metadata = assembly->metadata;
    result = newReferences(domain, type, metadata.rows(Table::AssemblyRef), [&](std::uint32_t row) {
        const auto part = [&](std::uint8_t index) { return metadata.number({Table::AssemblyRef, index}, row); };
        std::string token;
        for (const std::byte byte : metadata.blob(kAssemblyRefKey, row).rest())
            token += fmt::format("{:02x}", static_cast<int>(byte));
        Object* name = domain.heap.allocate(type);
        invoke(domain, requireConstructor(type, {domain.types.primitive(ElementType::String)}), name,
               stringFromUtf8(domain, fmt::format("x, Version={}.{}.{}.{}, Culture=neutral, PublicKeyToken={}", part(0),
                                                  part(1), part(2), part(3), token.size() == 16 ? token : "null")));
        // The name may hold characters that the parser would take for its own.
        setReference(domain, name, "_name", stringFromUtf8(domain, metadata.string(kAssemblyRefName, row)));
        return name;
    });
}

template <bool kPublicOnly>
void getTypes(Domain& domain, M module, Variable result) {
    const auto isPublic = [&](std::uint32_t row) {
        for (; row != 0; row = module->image->enclosingType(row))
            if (const U32 visibility = module->metadata.number(kTypeFlags, row) & 0x7;
                visibility == 0 || visibility > 2)
                return false;
        return true;
    };
    domain.types.charge(module->metadata.rowCount(Table::TypeDef));
    std::vector<Type*> types;
    for (const std::uint32_t row : module->metadata.rows(Table::TypeDef))
        if (row != 1 && (!kPublicOnly || isPublic(row))) types.push_back(domain.types.definition(*module, row));
    result = orThrow(domain, "System.TypeLoadException", [&] { return newTypeArray(domain, types, !kPublicOnly); });
}

/// `name` is the first field of a NativeAssemblyNameParts.
void load(Domain& domain, const char16_t*& name, void*, void*, bool throwsIfMissing, void*, Variable result) {
    const std::string text = requireName(domain, name);
    Module* module = orThrow(domain, "System.IO.FileLoadException", [&] { return domain.types.findAssembly(text); });
    if (module) result = assemblyObjectOf(domain, *module);
    else if (throwsIfMissing)
        throwNew(domain, "System.IO.FileNotFoundException",
                 fmt::format("Could not load file or assembly '{}'. The system cannot find the file specified.", text));
}

const std::byte* getResource(Domain& domain, M assembly, const char16_t* name, U32& size) {
    const Bytes bytes = findResource(domain, assembly, name).value_or(Bytes());
    size = static_cast<U32>(bytes.size());
    return bytes.data();
}

void getResourceNames(Domain& domain, M assembly, Variable result) {
    result = newReferences(
        domain, domain.types.primitive(ElementType::String), assembly->metadata.rows(Table::ManifestResource),
        [&](std::uint32_t row) { return stringFromUtf8(domain, assembly->metadata.string(kResourceName, row)); });
}

void getVersion(M assembly, U32& major, U32& minor, U32& build, U32& revision) {
    major = assembly->metadata.number(kAssemblyMajor, 1);
    minor = assembly->metadata.number(kAssemblyMinor, 1);
    build = assembly->metadata.number(kAssemblyBuild, 1);
    revision = assembly->metadata.number(kAssemblyRevision, 1);
}

void getPublicKey(Domain& domain, M assembly, Variable result) {
    const Bytes key = assembly->metadata.blob(kAssemblyKey, 1).rest();
    result = newVector(domain, domain.types.primitive(ElementType::U1), key.size());
    std::ranges::copy(key, elementsOf<std::byte>(result).data());
}

void getModuleName(Domain& domain, M module, Variable result) {
    result = stringFromUtf8(domain, module->metadata.string(kModuleName, 1));
}
void getEmptyString(Domain& domain, M, Variable result) { result = domain.environment->literal({}); }

} // namespace

void addAssemblySeams(SeamTable& table) {
    table.in("System.Reflection.RuntimeAssembly")
        .constant("bool GetIsDynamic(nint)")
        .constant("int GetTokenInternal(System.Reflection.RuntimeAssembly)", Token(Table::Assembly, 1).value)
        .add("System.Reflection.RuntimeModule GetManifestModule(System.Reflection.RuntimeAssembly)",
             [](Object* assembly) { return fieldOf<Module*>(assembly, "m_assembly")->moduleObject; });
    table
        .entryPoints()
        // Every assembly is in the default context, which zero stands for.
        .add("AssemblyNative_GetLoadContextForAssembly", [](const ModuleArgument&) { return U64{0}; })
        .add("AssemblyNative_InitializeAssemblyLoadContext",
             [](Domain& domain, void*, I32 isDefault, I32) {
                 if (isDefault == 0) throwUnsupported(domain, "A further AssemblyLoadContext");
                 return U64{0};
             })
        .add("AssemblyNative_GetExecutingAssembly",
             [](Domain& domain, void*, Variable result) {
                 const Method* caller = callerOutsideCoreLibrary(domain);
                 result = assemblyObjectOf(domain, caller ? *caller->owner->module : domain.types.coreLibrary());
             })
        .add("AssemblyNative_GetEntryAssembly",
             [](Domain& domain, Variable result) {
                 if (domain.entryModule) result = assemblyObjectOf(domain, *domain.entryModule);
             })
        .add("AssemblyNative_GetLoadedAssemblies",
             [](Domain& domain, Variable result) {
                 std::vector<Module*> modules;
                 for (const auto& module : domain.types.modules()) modules.push_back(module.get());
                 result = newReferences(domain, domain.types.core("System.Reflection.RuntimeAssembly"), modules,
                                        [&](Module* module) { return assemblyObjectOf(domain, *module); });
             })
        .add<load>("AssemblyNative_InternalLoad")
        .add("AssemblyNative_GetFullName",
             [](Domain& domain, M assembly, Variable result) {
                 result = stringFromUtf8(domain, displayNameOf(*assembly));
             })
        .add("AssemblyNative_GetSimpleName",
             [](Domain& domain, M assembly, Variable result) {
                 result = stringFromUtf8(domain, assembly->image->name());
             })
        .add<getVersion>("AssemblyNative_GetVersion")
        .add<getPublicKey>("AssemblyNative_GetPublicKey")
        .add("AssemblyNative_GetHashAlgorithm", [](M assembly) { return assembly->metadata.number(kAssemblyHash, 1); })
        .add("AssemblyNative_GetFlags", [](M assembly) { return assembly->metadata.number(kAssemblyFlags, 1); })
        // Like an assembly that was loaded from memory, ours have no place that a script can see.
        .add<getEmptyString>("AssemblyNative_GetLocation")
        .constant("AssemblyNative_GetCodeBase")
        .constant("AssemblyNative_GetLocale")
        .constant("AssemblyNative_GetIsCollectible")
        .constant("AssemblyNative_IsApplyUpdateSupported")
        .add("AssemblyNative_GetEntryPoint",
             [](Domain& domain, M assembly, Variable result) {
                 if (const Token token = assembly->image->pe().entryPoint())
                     result = domain.environment->methodObject(resolveMethod(*assembly, token, {}));
             })
        .add<getType>("AssemblyNative_GetTypeCore")
        .add<getTypeIgnoringCase>("AssemblyNative_GetTypeCoreIgnoreCase")
        .add<getReferences>("AssemblyNative_GetReferencedAssemblies")
        .add("AssemblyNative_GetManifestResourceInfo",
             [](Domain& domain, M assembly, const char16_t* name, void*, void*) {
                 constexpr I32 kEmbeddedInManifestFile = 5;
                 return findResource(domain, assembly, name) ? kEmbeddedInManifestFile : -1;
             })
        .add("AssemblyNative_GetImageRuntimeVersion",
             [](Domain& domain, M, Variable result) { result = stringFromUtf8(domain, "v4.0.30319"); })
        .constant("ModuleHandle_GetMDStreamVersion", 0x20000)
        .add<getTypes<true>>("AssemblyNative_GetExportedTypes")
        .add<getResource>("AssemblyNative_GetResource")
        .add<getResourceNames>("AssemblyNative_GetManifestResourceNames")
        .add("AssemblyNative_GetModules",
             [](Domain& domain, M assembly, I32, I32, Variable result) {
                 result = newReferences(domain, domain.types.core("System.Reflection.RuntimeModule"),
                                        std::array{assembly.module},
                                        [&](Module* module) { return moduleObjectOf(domain, *module); });
             })
        .add<getTypes<false>>("RuntimeModule_GetTypes")
        .add<getModuleName>("RuntimeModule_GetScopeName")
        .add<getModuleName>("RuntimeModule_GetFullyQualifiedName")
        .constant("ModuleHandle_GetToken", Token(Table::Module, 1).value)
        .add("ModuleHandle_GetPEKind",
             [](M, I32& kind, I32& machine) { kind = 1, machine = 0x14C; }) // IL only, any processor.
        .add("ModuleHandle_GetModuleType", [](Domain& domain, M module, Variable result) {
            result = objectOf(domain, domain.types.definition(*module, 1));
        });
}

} // namespace codicil::vm::corelib
