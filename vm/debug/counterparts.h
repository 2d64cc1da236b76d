#pragma once

#include "vm/types/type_system.h"

namespace codicil::vm {

/// Finds what the types and members of one domain have become in the domain that reloads it. Each `of` takes a record
/// of the old domain, and gives null if nothing in the new one can safely stand for it.
class Counterparts {
public:
    /// All of the new domain's own assemblies must be loaded.
    explicit Counterparts(TypeSystem& to) : to_(to) {}

    Module* of(const Module& module);
    /// It has the same name and is of the same kind, and its arguments meet their constraints.
    Type* of(Type* type);
    /// It has the same name and signature.
    Method* of(Method* method);

    /// Whether an object of the type can still be seen as all that it could before.
    bool keepsSupertypes(Type* type);
    /// Of a generated type.
    bool isUnchanged(Type* type);

private:
    bool findAll(TypeList types, std::vector<Type*>& found);
    Type* findType(Type* type);
    Type* findDefinition(Type* definition);
    Method* findMethod(Method* method);
    Method* instantiateLike(Method* old, Method* candidate);
    template <class Record>
    Record* pickRenumbered(Record* old, const std::vector<Record*>& olds, const std::vector<Record*>& news);
    template <class Record>
    std::uint64_t fingerprint(Record* record);

    TypeSystem& to_;
    std::unordered_map<const void*, void*> found_;
    std::unordered_map<const void*, std::uint64_t> fingerprints_;
    std::unordered_map<const Type*, bool> keepsSupertypes_;
};

} // namespace codicil::vm
