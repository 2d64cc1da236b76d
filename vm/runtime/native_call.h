// Makes a DirectCall of a typed C++ function, for the runtime's helpers and the class library's seams.
//
// The function may take Domain& first. Each further parameter is one slot: a number, an enum, a pointer, or a struct of
// at most eight bytes. A C++ reference is a byref, or a larger struct, which is passed by its address. The function
// raises a script exception by throwing Thrown.
#pragma once

#include "vm/runtime/domain.h"

#include <utility>

namespace codicil::vm {
namespace detail {

template <class T>
T nativeArgument(const StackData& slot) {
    if constexpr (std::is_reference_v<T>) return *static_cast<std::remove_reference_t<T>*>(slot.byRef);
    else if constexpr (std::is_same_v<T, bool>) return slot.primitive.int32 != 0;
    else return readAs<T>(&slot);
}

template <class T>
void storeNativeResult(StackData& slot, T value) {
    static_assert(sizeof(T) <= sizeof(Primitive));
    if constexpr (std::is_enum_v<T>) storeNativeResult(slot, static_cast<std::underlying_type_t<T>>(value));
    else if constexpr (std::is_integral_v<T> && sizeof(T) <= 4)
        slot.primitive.int64 = static_cast<std::uint32_t>(value);
    else writeAs(&slot, value);
}

template <class Result, class... Parameters>
struct NativeShape {
    static constexpr std::size_t kSlotCount = sizeof...(Parameters);

    template <class Function, std::size_t... kIndex>
    static void call(const Function& function, [[maybe_unused]] StackData* slots, std::index_sequence<kIndex...>) {
        if constexpr (std::is_void_v<Result>) function(nativeArgument<Parameters>(slots[kIndex])...);
        else storeNativeResult(slots[0], function(nativeArgument<Parameters>(slots[kIndex])...));
    }
};

template <class Result, class... Parameters>
NativeShape<Result, Parameters...> shapeOf(Result (*)(Parameters...));
template <class Result, class... Parameters>
NativeShape<Result, Parameters...> shapeOf(Result (*)(Domain&, Parameters...));

} // namespace detail

template <auto kFunction>
inline constexpr std::size_t kNativeSlotCount = decltype(detail::shapeOf(kFunction))::kSlotCount;

template <auto kFunction>
void nativeCall(Stack stack, int offset) {
    const auto call = [&]<class... Arguments>(Arguments&&... arguments) {
        if constexpr (std::is_invocable_v<decltype(kFunction), Arguments...>) return kFunction(arguments...);
        else return kFunction(static_cast<Domain&>(stack.context()), arguments...);
    };
    decltype(detail::shapeOf(kFunction))::call(call, &stack[offset],
                                               std::make_index_sequence<kNativeSlotCount<kFunction>>{});
}

} // namespace codicil::vm
