// Turns any C++ callable into a native function that all three routes can call.
//
// A native function takes and returns only scalars, pointers and value structs. Whatever else the callable takes, it
// takes by address; whatever else the callable returns, it constructs at an address that it takes last. So no route
// needs to know how the ABI passes a std::string or a std::tuple.
#pragma once

#include <codicil/containers.h>
#include <codicil/stack.h>

#include <cstring>
#include <functional>

namespace codicil {

/// The ways to call a bound function, fastest first. All give the same results.
enum class Route : std::uint8_t { Trampoline, Direct, Reflective };

template <class Signature>
struct TypeTraits<std::function<Signature>> : binding::TraitsOf<binding::Kind::Unsupported> {};

namespace binding {

struct NativeCall {
    void* address = nullptr;
    void* state = nullptr; ///< If it is not null, the function takes it first.
};

/// Code that serves many bindings: a DirectCall that is also told which function to call.
using SharedCall = void (*)(Stack stack, int offset, const NativeCall& call);

struct HostFunction {
    std::span<const TypeInfo* const> types = {}; ///< The callable's result, then its parameters.
    void* address = nullptr;
    SharedCall thunk = nullptr;
    std::shared_ptr<void> state = {};
};

template <class T>
T loadNative(const StackData& slot) {
    if constexpr (Scalar<T>) return loadScalar<T>(slot);
    else if constexpr (std::is_enum_v<T>) return static_cast<T>(loadScalar<std::underlying_type_t<T>>(slot));
    else if constexpr (std::is_pointer_v<T>) return static_cast<T>(slot.byRef);
    else return *static_cast<std::remove_reference_t<T>*>(slot.byRef);
}

template <class T>
void storeNative(StackData* slots, [[maybe_unused]] std::size_t count, T value) {
    if constexpr (Scalar<T>) {
        storeScalar(*slots, value);
    } else if constexpr (std::is_enum_v<T>) {
        storeScalar(*slots, static_cast<std::underlying_type_t<T>>(value));
    } else if constexpr (std::is_same_v<T, Object*>) {
        storeRef(*slots, value);
    } else if constexpr (std::is_pointer_v<T>) {
        storeScalar(*slots, reinterpret_cast<std::intptr_t>(value));
    } else if constexpr (std::is_reference_v<T>) {
        storeScalar(*slots, reinterpret_cast<std::intptr_t>(std::addressof(value)));
    } else {
        slots->byRef = std::memcpy(slots[count].byRef, std::addressof(value), sizeof value);
        slots->type = ObjectType::ByRef;
    }
}

/// The direct route. It is instantiated once for each native type, however many functions share that.
template <class Indices, class R, class Parameters, class... State>
struct Thunk;
template <std::size_t... kIndex, class R, class... P, class... State>
struct Thunk<std::index_sequence<kIndex...>, R, void(P...), State...> {
    static void call(Stack stack, int offset, const NativeCall& native) {
        const auto function = reinterpret_cast<R (*)(State..., P...)>(native.address);
        [[maybe_unused]] StackData* slots = &stack[offset];
        if constexpr (std::is_void_v<R>) function(State(native.state)..., loadNative<P>(slots[kIndex])...);
        else storeNative<R>(slots, sizeof...(P), function(State(native.state)..., loadNative<P>(slots[kIndex])...));
    }
};

template <class T>
inline constexpr bool kIsLowered = kRootType<T>.isPassedByAddress();

template <class T>
using Lowered =
    std::conditional_t<kIsLowered<T>, void*, std::conditional_t<std::is_rvalue_reference_v<T>, std::decay_t<T>, T>>;

template <class T>
decltype(auto) unlower(Lowered<T>& argument) {
    if constexpr (kIsLowered<T>) return std::move(*static_cast<std::remove_reference_t<T>*>(argument));
    else return static_cast<Lowered<T>&&>(argument);
}

/// `State` and `Buffer` are each one void*, or nothing.
template <class Callable, class Signature, class States, class Buffers>
struct Adapter;
template <class Callable, class R, class... P, class... State, class... Buffer>
struct Adapter<Callable, R(P...), void(State...), void(Buffer...)> {
    using Returned = std::conditional_t<kIsLowered<R>, void, std::remove_cv_t<R>>;

    static Callable callable() { return {}; }
    static Callable& callable(void* state) { return *static_cast<Callable*>(state); }

    static Returned call(State... state, Lowered<P>... arguments, Buffer... buffer) {
        if constexpr (kIsLowered<R>) ::new ((buffer, ...)) R(callable(state...)(unlower<P>(arguments)...));
        else return callable(state...)(unlower<P>(arguments)...);
    }

    static HostFunction describe(std::shared_ptr<void> state) {
        using Indices = std::index_sequence_for<P..., Buffer...>;
        return {kSignature<R, P...>, reinterpret_cast<void*>(&call),
                &Thunk<Indices, Returned, void(Lowered<P>..., Buffer...), State...>::call, std::move(state)};
    }
};

/// Describes `callable` as if it had that signature.
template <class R, class... P, class Callable>
HostFunction adapt([[maybe_unused]] Callable callable, R (*)(P...) = nullptr) {
    static_assert(!std::is_rvalue_reference_v<R>, "A bound function cannot return an rvalue reference.");
    using Buffers = std::conditional_t<kIsLowered<R>, void(void*), void()>;
    if constexpr (std::is_empty_v<Callable> && std::is_default_constructible_v<Callable>)
        return Adapter<Callable, R(P...), void(), Buffers>::describe(nullptr);
    else
        return Adapter<Callable, R(P...), void(void*), Buffers>::describe(
            std::make_shared<Callable>(std::move(callable)));
}

/// A function, a method or a field as a callable that has no state.
template <auto kTarget>
struct Constant {
    template <class... Arguments>
    decltype(auto) operator()(Arguments&&... arguments) const {
        return std::invoke(kTarget, std::forward<Arguments>(arguments)...);
    }
};

/// A function pointer type with the signature of a function, of a method less its object, or of a lambda.
template <class R, class... P>
auto signatureOf(R (*)(P...)) -> R (*)(P...);
template <class R, class C, class... P>
auto signatureOf(R (C::*)(P...)) -> R (*)(P...);
template <class R, class C, class... P>
auto signatureOf(R (C::*)(P...) const) -> R (*)(P...);
template <class Callable>
auto signatureOf(const Callable&) -> decltype(signatureOf(&Callable::operator()));

template <class Callable>
concept HasSignature = requires(Callable callable) {
    signatureOf(callable);
};

template <class Callable>
constexpr auto nullSignatureOf() {
    static_assert(HasSignature<Callable>, "Codicil can bind a function, a method, or a lambda that has no auto "
                                          "parameter. It cannot bind a variadic or a ref-qualified one.");
    return decltype(signatureOf(std::declval<Callable>())){};
}

template <class R, class... P>
inline constexpr bool kIsNative = !kIsLowered<R> && ((!kIsLowered<P> && std::is_same_v<Lowered<P>, P>)&&...);

template <class R, class... P>
HostFunction describeNative(R (*function)(P...)) {
    return {kSignature<R, P...>, reinterpret_cast<void*>(function),
            &Thunk<std::index_sequence_for<P...>, R, void(P...)>::call};
}

template <class R, class... P>
std::bool_constant<kIsNative<R, P...>> isNative(R (*)(P...));

/// Describes a function pointer or a lambda.
template <class Callable>
HostFunction describeCallable(Callable callable) {
    constexpr auto kShape = nullSignatureOf<Callable>();
    if constexpr (std::is_pointer_v<Callable>) {
        if constexpr (decltype(isNative(kShape))::value) return describeNative(callable);
        else return callable ? adapt(callable, kShape) : HostFunction{};
    } else {
        return adapt(std::move(callable), kShape);
    }
}

/// A function that is native already needs no code of its own.
template <auto kFunction>
HostFunction describeFunction() {
    static_assert(std::is_function_v<std::remove_pointer_t<decltype(kFunction)>>,
                  "function<> binds only a free or static function. Bind a member function with method<>.");
    constexpr auto kShape = nullSignatureOf<decltype(kFunction)>();
    if constexpr (decltype(isNative(kShape))::value) return describeNative(kFunction);
    else return adapt(Constant<kFunction>{}, kShape);
}

/// Describes a method of `T`, or something else that takes a `T` first, as taking a `T&` first.
template <class T, bool kIsMember, class Callable, class R, class... P>
HostFunction describeMethod(Callable callable, R (*)(P...)) {
    if constexpr (kIsMember) {
        return adapt<R, T&, P...>(std::move(callable));
    } else {
        return [&]<class Self, class... Rest>(void (*)(Self, Rest...)) {
            static_assert(std::is_convertible_v<T&, Self>,
                          "A function that is bound as a method must take a reference to the object first.");
            return adapt<R, T&, Rest...>(std::move(callable));
        }(static_cast<void (*)(P...)>(nullptr));
    }
}

bool loadSlot(Stack stack, int index, const TypeInfo& type, void* value);
void storeSlot(Stack stack, int index, const TypeInfo& type, const void* value);

} // namespace binding

/// For a direct call: converts the argument in `stack[index]`, which must be declared as a `T`. If that fails, the
/// error has been raised, and the call should return.
template <class T>
std::optional<T> loadArgument(Stack stack, int index) {
    std::optional<T> value(std::in_place);
    if (!binding::loadSlot(stack, index, *binding::checkedType<T>(), &*value)) value.reset();
    return value;
}

/// For a direct call: converts `value` into `stack[index]`, or raises. For a struct, that is the buffer's slot.
template <class T>
void storeResult(Stack stack, int index, const T& value) {
    binding::storeSlot(stack, index, *binding::checkedType<T>(), &value);
}

} // namespace codicil
