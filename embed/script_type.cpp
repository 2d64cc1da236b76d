// ScriptObject and ScriptType.
#include "embed/members.h"
#include "vm/runtime/domain_environment.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/strings.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil {
namespace {

using embed::Internals;
using embed::Members;

/// Enters the object's domain, and gives `use` its members.
template <class Use, class Value = std::invoke_result_t<Use, Members>>
Result<Value> withMembers(const ScriptObject& object, const Use& use) {
    const embed::Root* root = Internals::rootOf(object);
    if (!root) return Error{ErrorKind::Misuse, "the object is null"};
    return embed::enter(root->state(), [&](vm::Domain& domain) {
        return use(Members(domain, root->requireObject()->type, root->object()));
    });
}

std::optional<Error> errorOf(const Result<>& outcome) {
    return outcome ? std::nullopt : std::optional(outcome.error());
}

template <class... Arguments>
Object* callVirtual(vm::Domain& domain, std::string_view type, std::string_view name, Object* self,
                    Arguments... arguments) {
    vm::Method* method = requireMethod(domain.types.core(type), name, sizeof...(Arguments));
    return invoke(domain, findVirtualEntry(domain, self->type, method), self, arguments...).refValue;
}

std::vector<ScriptObject> attributesOf(vm::Domain& domain, Object* memberInfo) {
    Object* array =
        callVirtual(domain, "System.Reflection.MemberInfo", "GetCustomAttributes", memberInfo, std::int32_t{true});
    std::vector<ScriptObject> attributes;
    for (Object* attribute : vm::elementsOf<Object*>(array))
        attributes.push_back(Internals::wrap(embed::bridgeOf(domain), attribute));
    return attributes;
}

ScriptField describe(vm::Domain& domain, vm::Field& field) {
    constexpr std::int32_t kAnyOwnField = 0x3E; // BindingFlags
    vm::Type* const type = typeOf(&field);
    ScriptField description{std::string(field.name), vm::canonicalNamesOf({&type, 1}), field.isStatic(),
                            (field.flags & vm::flag::kAccessMask) == vm::flag::kPublic};
    if (field.owner->module->metadata.find(vm::column::kAttributeParent, {vm::Table::Field, field.row}).size() == 0)
        return description;
    Object* owner = domain.environment->typeObject(field.owner);
    if (Object* info =
            callVirtual(domain, "System.Type", "GetField", owner, stringFromUtf8(domain, field.name), kAnyOwnField))
        description.attributes = attributesOf(domain, info);
    return description;
}

Object* allocateInstance(vm::Domain& domain, vm::Type* type) {
    if ((type->flags & vm::flag::kTypeAbstract) != 0 || !type->isDeclared() || complete(type)->isByRefLike ||
        type->elementSize != 0)
        throw Error{ErrorKind::Misuse, fmt::format("the host cannot make an instance of {}", nameOf(type))};
    initializeType(domain, type);
    return domain.heap.allocate(type);
}

} // namespace

bool ScriptObject::operator==(const ScriptObject& other) const {
    const embed::Root *a = Internals::rootOf(*this), *b = Internals::rootOf(other);
    return a == b || (a && b && a->isIn(b->state()) && a->object() == b->object());
}

bool ScriptType::operator==(const ScriptType& other) const {
    return type_ == other.type_ || (domain_ == other.domain_ && type_->record && type_->record == other.type_->record);
}

Result<ScriptType> ScriptObject::type() const {
    const embed::Root* root = Internals::rootOf(*this);
    return withMembers(*this, [&](const Members&) { return Internals::wrap(root->state(), root->object()->type); });
}

Result<ScriptValue> ScriptObject::read(std::string_view name) const {
    return withMembers(*this, [&](Members members) { return members.read(name); });
}

Result<> ScriptObject::write(std::string_view name, const ScriptValue& value) const {
    return withMembers(*this, [&](Members members) { members.write(name, value); });
}

Result<ScriptValue> ScriptObject::invoke(std::string_view name, const std::vector<ScriptValue>& arguments) const {
    return withMembers(*this, [&](Members members) { return members.invoke(name, arguments); });
}

std::optional<Error> ScriptObject::getTyped(std::string_view name, embed::Signature getter, void* result) const {
    return errorOf(withMembers(*this, [&](Members members) { members.get(name, getter, result); }));
}

std::optional<Error> ScriptObject::setTyped(std::string_view name, embed::Signature setter,
                                            const void* const* value) const {
    return errorOf(withMembers(*this, [&](Members members) { members.set(name, setter, value); }));
}

Result<> ScriptObject::callAccessor(std::string_view prefix, std::string_view name, embed::Signature signature,
                                    const void* value) const {
    return withMembers(
        *this, [&](Members members) { members.call(fmt::format("{}{}", prefix, name), signature, &value, nullptr); });
}

std::optional<Error> ScriptObject::getNative(const binding::TypeInfo& pointer, void* result) const {
    const embed::Root* root = Internals::rootOf(*this);
    return errorOf(withMembers(*this, [&](const Members&) {
        embed::Bridge& bridge = *root->state().bridge;
        Object* standIn = root->object();
        vm::Type* type = bridge.types.ofClass(*pointer.elementType);
        if (!isAssignable(standIn->type, type))
            throw Error{ErrorKind::Misuse, fmt::format("a {} is no {}", nameOf(standIn->type), nameOf(type))};
        bridge.assign(pointer, {&standIn}, result, "object");
    }));
}

Result<std::vector<ScriptField>> ScriptType::fields() const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        vm::Type* const type = complete(domain_->follow<vm::Type>(*type_));
        std::vector<ScriptField> fields;
        for (vm::Type* owner : std::span(type->ancestors, type->isInterface() ? 0 : type->depth + 1)) {
            if (owner->module->isFramework || nameOf(owner) == binding::kHostObjectName) continue;
            for (vm::Field& field : owner->fields)
                if ((field.flags & vm::flag::kFieldLiteral) == 0) fields.push_back(describe(domain, field));
        }
        return fields;
    });
}

Result<std::vector<ScriptObject>> ScriptType::attributes() const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        return attributesOf(domain, domain.environment->typeObject(domain_->follow<vm::Type>(*type_)));
    });
}

Result<ScriptObject> ScriptType::create(const std::vector<ScriptValue>& arguments) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        Object* object = allocateInstance(domain, domain_->follow<vm::Type>(*type_));
        const bool isDefaultStruct =
            object->type->isValueType() && arguments.empty() && !vm::findMethod(object->type, ".ctor", 0);
        if (!isDefaultStruct) Members(domain, object->type, object).invoke(".ctor", arguments);
        return Internals::wrap(embed::bridgeOf(domain), object);
    });
}

Result<ScriptObject> ScriptType::createAround(const binding::TypeInfo& base,
                                              const std::shared_ptr<void>& native) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        embed::Bridge& bridge = embed::bridgeOf(domain);
        bridge.releaseGarbage();
        Object* object = allocateInstance(domain, domain_->follow<vm::Type>(*type_));
        if (!isAssignable(object->type, bridge.types.ofClass(base)))
            throw Error{ErrorKind::Misuse, fmt::format("{} has another base", name_)};
        if (!bridge.attach(object, *bridge.catalog.find(base), native))
            bridge.throwError({ErrorKind::Misuse, bridge.problem.message});
        Members(domain, object->type, object).invoke(".ctor", {});
        return Internals::wrap(bridge, object);
    });
}

Result<embed::MethodHandle> ScriptType::findMethod(std::string_view name, embed::Signature signature) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        const std::vector<vm::Method*> methods = embed::methodsNamed(domain_->follow<vm::Type>(*type_), name);
        if (methods.empty()) vm::fail(vm::FailureKind::Missing, "{} has no method {}", name_, name);
        return Internals::wrap(*domain_, selectCall(embed::bridgeOf(domain), methods, signature, false));
    });
}

Result<ScriptValue> ScriptType::read(std::string_view name) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        return Members(domain, domain_->follow<vm::Type>(*type_), nullptr).read(name);
    });
}

Result<> ScriptType::write(std::string_view name, const ScriptValue& value) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        Members(domain, domain_->follow<vm::Type>(*type_), nullptr).write(name, value);
    });
}

Result<ScriptValue> ScriptType::invoke(std::string_view name, const std::vector<ScriptValue>& arguments) const {
    return embed::enter(*domain_, [&](vm::Domain& domain) {
        return Members(domain, domain_->follow<vm::Type>(*type_), nullptr).invoke(name, arguments);
    });
}

} // namespace codicil
