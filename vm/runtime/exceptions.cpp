#include "vm/runtime/exceptions.h"

#include "vm/runtime/helpers.h"
#include "vm/runtime/strings.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

Method* requireConstructor(Type* type, std::initializer_list<Type*> parameters) {
    for (const std::uint32_t row : methodRows(type)) {
        if (!type->module->metadata.hasString(column::kMethodName, row, ".ctor")) continue;
        Method* constructor = typesOf(type).method(type, row);
        if (std::ranges::equal(signatureOf(constructor).parameters, parameters)) return constructor;
    }
    fail(FailureKind::ClassLibrary, "the class library lacks a constructor of {}", nameOf(type));
}

Object* newException(Domain& domain, std::string_view typeName, std::string_view message) {
    TypeSystem& types = domain.types;
    Type* type = complete(types.core(typeName));
    Object* exception = domain.heap.allocate(type);
    // Where a constructor takes one string, it may be a parameter's name; with an inner exception, it is the message.
    if (message.empty()) invoke(domain, requireConstructor(type, {}), exception);
    else
        invoke(domain, requireConstructor(type, {types.primitive(ElementType::String), types.core("System.Exception")}),
               exception, stringFromUtf8(domain, message), static_cast<Object*>(nullptr));
    return exception;
}

Object* newException(Domain& domain, Fault fault) {
    constexpr std::string_view kTypes[] = {"System.Exception",
                                           "System.NullReferenceException",
                                           "System.IndexOutOfRangeException",
                                           "System.DivideByZeroException",
                                           "System.OverflowException",
                                           "System.ArrayTypeMismatchException"};
    return newException(domain, kTypes[static_cast<std::size_t>(fault)]);
}

void throwNew(Domain& domain, std::string_view typeName, std::string_view message) {
    Object* exception = newException(domain, typeName, message);
    throw Thrown{exception};
}

void throwFault(Domain& domain, Fault fault) {
    Object* exception = newException(domain, fault);
    throw Thrown{exception};
}

void throwInvalidCast(Domain& domain, Type* from, Type* to) {
    throwNew(domain, "System.InvalidCastException",
             fmt::format("Unable to cast object of type '{}' to type '{}'.", nameOf(from), nameOf(to)));
}

void throwUnsupported(Domain& domain, std::string_view what) {
    throwNew(domain, "System.PlatformNotSupportedException", fmt::format("{} is not supported by Codicil.", what));
}

std::string describeException(Domain& domain, Object* exception) {
    try {
        Method* toString = requireMethod(domain.types.primitive(ElementType::Object), "ToString");
        return utf8Of(invoke(domain, findVirtualEntry(domain, exception->type, toString), exception).refValue);
    } catch (const Thrown&) {
        return nameOf(exception->type);
    }
}

} // namespace codicil::vm
