#include "embed/members.h"

#include "binding/type_names.h"
#include "vm/runtime/domain_environment.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/strings.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

#include <alloca.h>

namespace codicil::embed {
namespace {

using vm::FailureKind;

/// In the order of ScriptValue.
constexpr TypeCode kNaturalCodes[] = {TypeCode::Object, TypeCode::Boolean, TypeCode::Int64, TypeCode::UInt64,
                                      TypeCode::Double, TypeCode::String,  TypeCode::Object};

template <class T>
std::optional<T> scalarFrom(const ScriptValue& value, bool isLoose) {
    const auto convert = [&]<class From>(const From& from) -> std::optional<T> {
        constexpr bool kIsInteger = std::is_integral_v<From> && !std::is_same_v<From, bool>;
        if constexpr (std::is_same_v<T, bool> || std::is_same_v<From, bool>) {
            if constexpr (std::is_same_v<T, From>) return from;
        } else if constexpr (std::is_floating_point_v<T> && std::is_arithmetic_v<From>) {
            if (isLoose || !kIsInteger) return static_cast<T>(from);
        } else if constexpr (kIsInteger) {
            if (std::in_range<std::conditional_t<std::is_same_v<T, char16_t>, std::uint16_t, T>>(from))
                return static_cast<T>(from);
        }
        return std::nullopt;
    };
    return std::visit(convert, value);
}

bool canHold(vm::Type* type) { return type->hasMethodTable() && !layOut(type)->isByRefLike; }

} // namespace

std::optional<Object*> Members::boxAs(const ScriptValue& value, vm::Type* type, bool isLoose) {
    const auto* wrapped = std::get_if<ScriptObject>(&value);
    const Root* root = wrapped ? Internals::rootOf(*wrapped) : nullptr;
    if (value.index() == 0 || (wrapped && !root))
        return type->isReference() || type->isNullable ? std::optional<Object*>(nullptr) : std::nullopt;
    if (type->isNullable) type = type->arguments[0];

    Object* object = nullptr;
    if (root) {
        if (root->isIn(bridge_.state)) object = root->object();
    } else if (const auto* text = std::get_if<std::string>(&value)) {
        object = stringFromUtf8(domain_, *text);
    } else {
        Object* box = domain_.heap.allocate(
            complete(type->isValueType() ? type : bridge_.types.of(kNaturalCodes[value.index()])));
        visitScalar(domain_.inspect(box).code, [&]<class T>(T) {
            const std::optional<T> scalar = scalarFrom<T>(value, isLoose);
            if (scalar) vm::writeAs((object = box)->data(), *scalar);
        });
    }
    return object && isInstanceOf(domain_, object, type) ? std::optional(object) : std::nullopt;
}

void* Members::variableFor(const ScriptValue& value, vm::Type* type, bool isLoose) {
    const std::optional<Object*> object = canHold(type) ? boxAs(value, type, isLoose) : std::nullopt;
    if (!object) return nullptr;
    void* variable = newArray(domain_, domain_.types.arrayOf(type), 1)->bytes() + vm::kArrayDataOffset;
    unboxValue(domain_, type, *object, variable);
    return variable;
}

ScriptValue Members::valueOf(Object* boxed) {
    if (!boxed) return {};
    const BoxedValue content = domain_.inspect(boxed);
    if (content.code == TypeCode::String) return vm::utf8Of(boxed);
    if (!isScalar(content.code)) return Internals::wrap(bridge_, boxed);
    ScriptValue value;
    visitScalar(content.code, [&]<class T>(T) {
        using Integer =
            std::conditional_t<std::is_same_v<T, bool> || std::is_same_v<T, std::uint64_t>, T, std::int64_t>;
        value = static_cast<std::conditional_t<std::is_floating_point_v<T>, double, Integer>>(
            vm::readAs<T>(content.payload));
    });
    return value;
}

vm::Field* Members::fieldNamed(std::string_view name) const {
    vm::Field* field = findField(type_, name);
    const bool isVariable = field && (field->flags & vm::flag::kFieldLiteral) == 0 && canHold(typeOf(field));
    return isVariable && field->isStatic() == !object_ ? field : nullptr;
}

std::byte* Members::addressOf(vm::Field* field) {
    if (object_) return (field->owner->isValueType() ? object_->data() : object_->bytes()) + field->offset;
    initializeType(domain_, field->owner);
    return domain_.environment->staticAddress(field);
}

std::vector<vm::Method*> Members::requireMethods(std::string_view name) const {
    std::vector<vm::Method*> methods = methodsNamed(type_, name);
    std::erase_if(methods, [&](vm::Method* method) { return method->isStatic() != !object_; });
    if (!methods.empty()) return methods;
    const bool isAccessor = name.starts_with("get_") || name.starts_with("set_");
    vm::fail(FailureKind::Missing, "{} has no {}{} {}", nameOf(type_), object_ ? "" : "static ",
             !isAccessor      ? "method"
             : name[0] == 'g' ? "field or property"
                              : "field or settable property",
             name.substr(isAccessor ? 4 : 0));
}

ScriptValue Members::read(std::string_view name) {
    vm::Field* field = fieldNamed(name);
    return field ? valueOf(boxValue(domain_, typeOf(field), addressOf(field)))
                 : invoke(fmt::format("get_{}", name), {});
}

void Members::write(std::string_view name, const ScriptValue& value) {
    vm::Field* field = fieldNamed(name);
    if (!field) return void(invoke(fmt::format("set_{}", name), {&value, 1}));
    // Optimised code has folded its value.
    if (field->isStatic() && (field->flags & vm::flag::kFieldInitOnly) != 0)
        throw Error{ErrorKind::Misuse, fmt::format("{} is static and readonly", name)};
    const void* variable = variableFor(value, typeOf(field), true);
    if (!variable)
        throw Error{ErrorKind::Misuse, fmt::format("{}: the value does not fit a {}", name, nameOf(typeOf(field)))};
    domain_.heap.copyValue(addressOf(field), variable, layOut(typeOf(field)));
}

ScriptValue Members::invoke(std::string_view name, std::span<const ScriptValue> arguments) {
    const std::vector<vm::Method*> methods = requireMethods(name);
    // On the native stack, where the collector sees them.
    const std::span variables(static_cast<void**>(alloca((arguments.size() + 1) * sizeof(void*))), arguments.size());
    const auto fit = [&](vm::Method* method, bool isLoose) {
        const vm::Signature& signature = signatureOf(method);
        if (isGeneric(method) || signature.parameters.size() != arguments.size() ||
            layOut(signature.result)->isByRefLike)
            return false;
        for (std::size_t i = 0; i < arguments.size(); ++i)
            if (!(variables[i] = variableFor(arguments[i], signature.parameters[i], isLoose))) return false;
        return true;
    };
    std::string others;
    for (const bool isLoose : {false, true}) {
        for (vm::Method* method : methods) {
            if (fit(method, isLoose)) {
                vm::Method* entry = object_ ? ScriptCall{method, {}, {}, 0}.entryFor(domain_, type_) : method;
                return valueOf(invokeIndirectly(domain_, entry, object_, variables));
            }
            if (isLoose) others += "\n  " + canonicalSignature(method);
        }
    }
    throw Error{ErrorKind::Misuse, "the arguments fit none of:" + others};
}

void Members::requireType(vm::Field* field, const binding::Parameter& parameter) {
    if (!fits(bridge_, parameter, typeOf(field)))
        throw Error{ErrorKind::Misuse,
                    fmt::format("{} is a {}, not a {}", field->name, vm::canonicalNamesOf({&field->type, 1}),
                                canonicalNameOf(bridge_.catalog, *parameter.type))};
}

void Members::get(std::string_view name, Signature getter, void* result) {
    vm::Field* field = fieldNamed(name);
    if (!field) return call(fmt::format("get_{}", name), getter, nullptr, result);
    requireType(field, checkedPrototype(bridge_, getter).result);
    bridge_.assign(*getter[0], {addressOf(field)}, result, name);
}

void Members::set(std::string_view name, Signature setter, const void* const* value) {
    vm::Field* field = fieldNamed(name);
    if (!field) return call(fmt::format("set_{}", name), setter, value, nullptr);
    binding::Parameter parameter = checkedPrototype(bridge_, setter).parameters[0];
    parameter.name = name;
    requireType(field, parameter);
    // Built aside, so that a failure leaves the field as it was.
    vm::Type* type = layOut(typeOf(field));
    void* variable = std::memset(alloca(type->valueSize()), 0, type->valueSize());
    bridge_.push(*setter[1], value[0], {variable}, name);
    checkClass(domain_, parameter, type, variable);
    domain_.heap.copyValue(addressOf(field), variable, type);
}

void Members::call(std::string_view name, Signature signature, const void* const* arguments, void* result) {
    selectCall(bridge_, requireMethods(name), signature, !object_).run(bridge_, object_, arguments, result);
}

} // namespace codicil::embed
