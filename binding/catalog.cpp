#include "binding/catalog.h"

#include "binding/type_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace codicil::binding {
namespace {

/// Only a static class can be nested, with '+'.
bool isTypeName(std::string_view name, Category category) {
    const std::size_t end = name.find_first_of(category == Category::Statics ? ".+" : ".");
    if (end == std::string_view::npos) return isIdentifier(name);
    const std::string_view rest = name.substr(end + 1);
    return isIdentifier(name.substr(0, end)) && isTypeName(rest, category) &&
           (name[end] == '.' || rest.find('.') == std::string_view::npos);
}

} // namespace

bool isIdentifier(std::string_view name) {
    const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
    const auto isPart = [&](char c) {
        return c == '_' || isDigit(c) || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || (c & 0x80) != 0;
    };
    return !name.empty() && !isDigit(name[0]) && std::all_of(name.begin(), name.end(), isPart);
}

TypeDeclaration& Catalog::declare(Category category, std::string name, const TypeFacts& facts) {
    const TypeInfo* named = facts.type && facts.type->isIndirect() ? facts.type->elementType : facts.type;
    const auto sameName = byName_.find(name);
    std::string problem;
    if (sameName != byName_.end()) {
        if (category == Category::Statics && sameName->second->category == category) return *sameName->second;
        problem = "that name is already declared";
    } else if (!isTypeName(name, category)) {
        problem = "the name should look like 'Game.Host'";
    } else if (const TypeDeclaration* first = named ? find(*named) : nullptr) {
        problem = fmt::format("{} is already declared as {}", cppNameOf(*named), first->name);
    }

    TypeDeclaration& type = (problem.empty() ? types : refused_).emplace_back();
    type.category = category;
    type.name = std::move(name);
    type.facts = facts;
    if (!problem.empty()) {
        problems.push_back(fmt::format("{}: {}", type.name, problem));
        return type;
    }
    byName_.emplace(type.name, &type);
    if (named) byId_.emplace(named->id, &type);
    return type;
}

TypeDeclaration* Catalog::findById(const void* id) const {
    const auto found = id ? byId_.find(id) : byId_.end();
    return found == byId_.end() ? nullptr : found->second;
}

const TypeDeclaration* Catalog::find(std::string_view name) const {
    const auto found = byName_.find(name);
    return found == byName_.end() ? nullptr : found->second;
}

const TypeDeclaration* Catalog::classBehind(const TypeInfo& type) const {
    const bool refers = type.isIndirect() || type.kind == Kind::Shared || type.kind == Kind::Unique;
    if (!refers || type.elementType->kind != Kind::Named) return nullptr;
    const TypeDeclaration* declaration = find(*type.elementType);
    return declaration && declaration->isClass() ? declaration : nullptr;
}

} // namespace codicil::binding
