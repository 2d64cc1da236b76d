#pragma once

#include <codicil/marshal.h>
#include <codicil/stack.h>
#include <codicil/type_info.h>

#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace codicil {

/// A C++ function as the registry needs it. It points only at static data, so copy it freely.
struct HostFunction {
    void* address = nullptr;
    TypeInfo result;
    std::span<const TypeInfo> parameters;
    DirectCall thunk = nullptr;
};

namespace binding::detail {

/// The type that is marshalled for a parameter declared as `P`.
template <class P>
using Held = std::conditional_t<std::is_same_v<P, const std::string&>, std::string, P>;

/// Instantiated once per function type, however many functions share it.
template <class R, class... P>
struct FunctionType {
    static_assert(!std::is_same_v<R, std::string_view>,
                  "A bound function cannot return std::string_view. Return std::string.");

    // The result comes first, which also keeps the array from being empty.
    static constexpr TypeInfo kTypes[] = {Marshal<R>::kType, Marshal<Held<P>>::kType...};

    static HostFunction describe(R (*function)(P...), DirectCall thunk) {
        return {reinterpret_cast<void*>(function), kTypes[0], {kTypes + 1, sizeof...(P)}, thunk};
    }

    template <auto Function>
    static void thunk(Stack stack, int offset) {
        call(Function, stack, offset, Argument<Held<P>>{}...);
    }

    static void call(R (*function)(P...), [[maybe_unused]] Stack stack, int offset, Argument<Held<P>>&&... arguments) {
        [[maybe_unused]] int next = offset;
        if (!(arguments.load(stack[next++], stack.context()) && ...)) {
            return;
        }
        if constexpr (std::is_void_v<R>) {
            function(arguments.get()...);
        } else {
            Marshal<R>::store(stack[offset], stack.context(), function(arguments.get()...));
        }
    }
};

template <class R, class... P>
FunctionType<R, P...> functionTypeOf(R (*function)(P...));

} // namespace binding::detail

/// Describes a free or static function. Its parameters may be bool, char16_t, integers, float,
/// double, enums, std::string_view, std::string and const std::string&; its result any of those
/// that owns its value, or void. Any other type fails to compile.
///
/// Strings are UTF-8, and a view or a reference is valid during the call. If the script passes a
/// null string it gets an exception, and the function is not called.
template <auto Function>
HostFunction hostFunction() {
    static_assert(std::is_function_v<std::remove_pointer_t<decltype(Function)>>,
                  "Codicil can bind only a free or static function.");
    using Type = decltype(binding::detail::functionTypeOf(Function));
    return Type::describe(Function, &Type::template thunk<Function>);
}

} // namespace codicil
