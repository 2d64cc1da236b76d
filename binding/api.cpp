#include "binding/catalog.h"

#include <codicil/api.h>

#include <fmt/core.h>

namespace codicil {
namespace binding {
namespace {

Member& append(const Catalog& catalog, TypeDeclaration& type, MemberKind kind, std::string_view name) {
    const bool hasInstance = kind != MemberKind::Function && kind != MemberKind::Constant;
    return type.members.emplace_back(Member{kind, std::string(name), hasInstance, catalog.route});
}

} // namespace

void Declarer::document(std::string_view text) { (member_ ? member_->doc : type_->doc) = text; }

void Declarer::add(MemberKind kind, std::string_view name, Names parameters, const HostFunction& function) {
    member_ = &append(*catalog_, *type_, kind, name);
    member_->parameterNames.assign(parameters.begin(), parameters.end());
    member_->functions.push_back(function);
}

void Declarer::addByShape(MemberKind kind, std::string_view name, Names parameters, std::string_view shape,
                          void* address, DirectCall call) {
    add(kind, name, parameters, {.address = address});
    member_->shape = shape;
    member_->directCall = call;
}

void Declarer::addAccessors(MemberKind kind, std::string_view name, bool hasInstance, const HostFunction& first,
                            const HostFunction& second) {
    add(kind, name, {}, first);
    member_->hasInstance = hasInstance;
    if (second.address) member_->functions.push_back(second);
}

void Declarer::addField(std::string_view name, const TypeInfo& type, std::ptrdiff_t offset) {
    member_ = &append(*catalog_, *type_, MemberKind::Field, name);
    member_->type = &type;
    member_->offset = offset;
}

void Declarer::addConstant(std::string_view name, const TypeInfo& type, std::string_view bytes) {
    member_ = &append(*catalog_, *type_, MemberKind::Constant, name);
    member_->type = &type;
    member_->constant = bytes;
}

void Declarer::setBase(const TypeInfo& base, std::ptrdiff_t offset, bool (*isInstance)(void* base)) {
    if (type_->baseType) catalog_->problems.push_back(fmt::format("{}: a C# class has only one base", type_->name));
    type_->baseType = &base;
    type_->baseOffset = offset;
    type_->isInstance = isInstance;
}

Error indexOutOfRange(std::int32_t index, std::size_t count) {
    return {ErrorKind::Misuse, fmt::format("the index is {}, and the list has {} elements", index, count), "",
            "System.ArgumentOutOfRangeException"};
}

} // namespace binding

Api Api::ns(std::string_view name) const {
    Api inner = *this;
    inner.prefix_.append(name).push_back('.');
    return inner;
}

void Api::prefer(Route route) { catalog_->route = route; }

binding::Declarer Api::declare(Category category, std::string_view name, const binding::TypeFacts& facts) {
    return {*catalog_, catalog_->declare(category, prefix_ + std::string(name), facts)};
}

void Api::declareCallback(const binding::TypeInfo& type) { catalog_->callbacks.push_back(&type); }

} // namespace codicil
