#include "vm/runtime/host_context.h"

#include "vm/runtime/strings.h"
#include "vm/types/layout.h"

#include <codicil/result.h>

namespace codicil::vm {
namespace {

// In the order of TypeCode.
constexpr ElementType kScalarTypes[] = {ElementType::Boolean, ElementType::Char, ElementType::I1, ElementType::U1,
                                        ElementType::I2,      ElementType::U2,   ElementType::I4, ElementType::U4,
                                        ElementType::I8,      ElementType::U8,   ElementType::R4, ElementType::R8,
                                        ElementType::I,       ElementType::U};

} // namespace

Domain& HostContext::domain() { return static_cast<Domain&>(*this); }

std::u16string_view HostContext::stringChars(Object* string) { return textOf(string); }

Object* HostContext::box(TypeCode code, const void* payload) {
    return guard([&] {
        return domain().heap.box(complete(domain().types.primitive(kScalarTypes[static_cast<std::size_t>(code)])),
                                 payload);
    });
}

Object* HostContext::newString(std::string_view utf8) {
    return guard([&] { return stringFromUtf8(domain(), utf8); });
}

BoxedValue HostContext::inspect(Object* object) {
    const Type& type = *object->type;
    const auto* scalar = std::ranges::find(kScalarTypes, type.elementType);
    if (scalar != std::end(kScalarTypes)) return {static_cast<TypeCode>(scalar - kScalarTypes), object->data()};
    return {type.elementType == ElementType::String ? TypeCode::String : TypeCode::Object,
            type.isValueType() ? object->data() : nullptr};
}

void HostContext::raise(std::string_view message) { raiseError({ErrorKind::Misuse, std::string(message)}); }

void HostContext::raiseError(const Error& error) {
    if (!pendingError) pendingError = std::make_shared<Error>(error);
    hasRaised = true;
}

void HostContext::raiseFailure(const Failure& failure) {
    if (!pendingFailure) pendingFailure = failure;
    hasRaised = true;
}

} // namespace codicil::vm
