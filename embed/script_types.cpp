#include "embed/script_types.h"

#include "binding/type_names.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::embed {

using binding::Category;
using binding::TypeDeclaration;
using vm::FailureKind;

vm::Type* ScriptTypes::of(const binding::TypeInfo& type) {
    if (const auto found = known_.find(&type); found != known_.end()) return found->second;
    const std::string name = canonicalNameOf(catalog_, type);
    std::string_view text = name;
    vm::Type* const parsed = parse(text);
    return known_[&type] = parsed;
}

vm::Type* ScriptTypes::of(const binding::Parameter& parameter) {
    return parameter.isByRef ? domain_.types.byRefTo(of(*parameter.type)) : of(*parameter.type);
}

vm::Type* ScriptTypes::ofClass(const binding::TypeInfo& type) {
    const TypeDeclaration* declaration = catalog_.find(type);
    if (!declaration || !declaration->isClass())
        throw Error{ErrorKind::Misuse, fmt::format("{} is not declared as a class", cppNameOf(type))};
    return of(*declaration);
}

vm::Type* ScriptTypes::of(TypeCode code) {
    using enum vm::ElementType;
    constexpr vm::ElementType kTypes[] = {Boolean, Char, I1, U1, I2, U2,   I4,     U4,    I8,
                                          U8,      R4,   R8, I,  U,  Void, String, Object};
    return domain_.types.primitive(kTypes[static_cast<std::size_t>(code)]);
}

vm::Type* ScriptTypes::parse(std::string_view& text) {
    const std::string_view name = text.substr(0, text.find_first_of("<>,["));
    text.remove_prefix(name.size());
    vm::Type* type = named(name);
    if (text.starts_with('<')) {
        std::vector<vm::Type*> arguments;
        while (!text.starts_with('>')) {
            text.remove_prefix(1);
            arguments.push_back(parse(text));
        }
        text.remove_prefix(1);
        type = domain_.types.instantiate(type, arguments);
    }
    for (; text.starts_with("[]"); text.remove_prefix(2)) type = domain_.types.arrayOf(type);
    return type;
}

vm::Type* ScriptTypes::named(std::string_view name) {
    for (int code = 0; code <= static_cast<int>(TypeCode::Object); ++code)
        if (name == binding::keywordOf(static_cast<TypeCode>(code))) return of(static_cast<TypeCode>(code));
    const TypeDeclaration* declaration = catalog_.find(name);
    return declaration ? of(*declaration) : frameworkType(name);
}

vm::Type* ScriptTypes::frameworkType(std::string_view name) {
    vm::TypeSystem& types = domain_.types;
    vm::Type* type = types.findType(types.coreLibrary(), name);
    if (vm::Module* numerics = type ? nullptr : types.findAssembly("System.Runtime.Numerics"))
        type = types.findType(*numerics, name);
    if (!type) vm::fail(FailureKind::ClassLibrary, "the class library lacks {}", name);
    return type;
}

vm::Type* ScriptTypes::of(const TypeDeclaration& declaration) {
    if (const auto found = known_.find(&declaration); found != known_.end()) return found->second;
    vm::Type* type = declaration.category == Category::Alias ? frameworkType(declaration.name) : nullptr;
    const auto& modules = domain_.types.modules();
    for (std::size_t i = 0; i < modules.size() && !type; ++i)
        if (!modules[i]->isFramework) type = domain_.types.findType(*modules[i], declaration.name);
    if (!type) vm::fail(FailureKind::Missing, "no loaded assembly has the host's type {}", declaration.name);
    if (const std::string mismatch = mismatchOf(declaration, type); !mismatch.empty())
        vm::fail(FailureKind::Missing, "{} is not as the host declares it: {}", declaration.name, mismatch);
    return known_[&declaration] = type;
}

std::string ScriptTypes::mismatchOf(const TypeDeclaration& declaration, vm::Type* type) {
    const vm::TypeKind kind = declaration.isClass()  ? vm::TypeKind::Class
                              : declaration.isEnum() ? vm::TypeKind::Enum
                                                     : vm::TypeKind::Struct;
    if (type->kind != kind || !type->arguments.empty() || complete(type)->isByRefLike)
        return "it is another kind of type";
    const std::size_t size = declaration.isClass() ? sizeof(binding::ObjectKey) : declaration.facts.type->size;
    if (type->dataSize != size || !type->referenceOffsets.empty())
        return fmt::format("it should be {} bytes of plain data, and has {}", size, type->dataSize);

    if (declaration.isClass()) {
        vm::Type* base = declaration.name == binding::kHostObjectName ? of(TypeCode::Object)
                         : declaration.base                           ? of(*declaration.base)
                                                                      : named(binding::kHostObjectName);
        return parentOf(type) == base ? "" : fmt::format("its base should be {}", nameOf(base));
    }
    std::vector<std::string> mismatches;
    for (const binding::Member& member : declaration.members) {
        if (member.kind != binding::MemberKind::Field) continue;
        vm::Field* field = findField(type, member.name);
        if (!field || field->isStatic() || field->offset != member.offset || typeOf(field) != of(*member.type))
            mismatches.push_back(fmt::format("{} should be a {} at byte {}", member.name,
                                             canonicalNameOf(catalog_, *member.type), member.offset));
    }
    return binding::join(mismatches, ", ");
}

} // namespace codicil::embed
