#pragma once

#include "embed/state.h"

namespace codicil::embed {

/// Finds the type that stands for a host's type in one domain. Anyone can write an assembly that has the API's names,
/// so each is checked, once, to be laid out as the host will assume. Each function fails with Missing if it is not.
class ScriptTypes {
public:
    ScriptTypes(vm::Domain& domain, const binding::Catalog& catalog) : domain_(domain), catalog_(catalog) {}

    vm::Type* of(const binding::TypeInfo& type);
    vm::Type* of(const binding::TypeDeclaration& declaration);
    vm::Type* of(const binding::Parameter& parameter);
    /// For a Named type. Throws a Misuse unless that is declared as a class.
    vm::Type* ofClass(const binding::TypeInfo& type);
    /// The code is a scalar's, or Void, String or Object.
    vm::Type* of(TypeCode code);

private:
    /// Consumes a canonical name.
    vm::Type* parse(std::string_view& text);
    vm::Type* named(std::string_view name);
    vm::Type* frameworkType(std::string_view name);
    std::string mismatchOf(const binding::TypeDeclaration& declaration, vm::Type* type);

    vm::Domain& domain_;
    const binding::Catalog& catalog_;
    std::unordered_map<const void*, vm::Type*> known_;
};

} // namespace codicil::embed
