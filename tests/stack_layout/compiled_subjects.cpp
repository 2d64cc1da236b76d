#include "tests/stack_layout/subject.h"

namespace codicil::stack_layout {
namespace {

/// Between them, the structs take every way of passing that the two conventions have.
template <class A, class B, class C>
struct Triple {
    A a;
    B b;
    C c;
};

using Odd = Triple<std::int8_t, bool, std::uint8_t>;
using Floats = Triple<float, float, float>;
using Doubles = Triple<double, double, double>;
using WordThenFloat = Triple<std::int16_t, std::int32_t, double>;
using FloatsThenWord = Triple<float, float, std::int64_t>;
using Mixed = Triple<float, std::int32_t, float>;
using Nested = Triple<Odd, Level, Triple<std::int16_t, std::int16_t, std::int8_t>>;
using Large = Triple<Floats, std::uint64_t, Odd>;

using Results = std::tuple<bool, char16_t, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                           std::uint32_t, std::int64_t, std::uint64_t, float, double, Level, void*, Object*, Odd,
                           Floats, Doubles, WordThenFloat, FloatsThenWord, Mixed, Nested, Large>;
using Parameters =
    decltype(std::tuple_cat(Results(), std::tuple<float, double, Target*, std::int32_t*, const Large*>()));

constexpr std::size_t kResultCount = std::tuple_size_v<Results>;
constexpr std::size_t kFamilySize = 2 * (kResultCount + 1);

constexpr std::size_t parameterIndex(std::size_t member, std::size_t position) {
    return ((member * 64 + position + 1) * 0x9E3779B97F4A7C15 >> 20) * 0xBF58476D1CE4E5B9 /
           (~std::size_t{0} / std::tuple_size_v<Parameters> + 1);
}

template <class R, class... P>
struct Compiled {
    [[gnu::noinline]] static R function(P... arguments) {
        const auto note = []<class T>(std::type_identity<T>, auto& argument) {
            const void* const address = &argument;
            callee.note(std::is_reference_v<T> ? &address : address,
                        std::is_reference_v<T> ? sizeof address : sizeof argument);
        };
        (note(std::type_identity<P>(), arguments), ...);
        (void)note;
        std::conditional_t<std::is_void_v<R>, char, R> result;
        callee.finish(&result, std::is_void_v<R> ? 0 : sizeof result);
        return static_cast<R>(result);
    }

    template <class T>
    static T load(void* value) {
        if constexpr (std::is_reference_v<T>) return **static_cast<std::remove_reference_t<T>**>(value);
        else return *static_cast<T*>(value);
    }

    template <std::size_t... kIndex>
    static void callNatively([[maybe_unused]] void* const* arguments, [[maybe_unused]] void* result) {
        if constexpr (std::is_void_v<R>) function(load<P>(arguments[kIndex])...);
        else *static_cast<R*>(result) = function(load<P>(arguments[kIndex])...);
    }

    template <std::size_t... kIndex>
    static Subject subject(bool hasInstance, std::index_sequence<kIndex...>) {
        return {binding::describeNative(&function), hasInstance, &callNatively<kIndex...>};
    }
};

template <std::size_t kMember, std::size_t... kPosition>
Subject member(std::index_sequence<kPosition...> positions) {
    using R = std::conditional_t<kMember / 2 == kResultCount, void,
                                 std::tuple_element_t<kMember / 2 % kResultCount, Results>>;
    if constexpr (kMember % 2 == 0)
        return Compiled<R, std::tuple_element_t<parameterIndex(kMember, kPosition), Parameters>...>::subject(false,
                                                                                                             positions);
    else
        return Compiled<R, Target&, std::tuple_element_t<parameterIndex(kMember, kPosition), Parameters>...>::subject(
            true, std::make_index_sequence<sizeof...(kPosition) + 1>());
}

template <std::size_t... kMember>
Subject pick(std::size_t index, std::index_sequence<kMember...>) {
    Subject (*const makers[])() = {
        [] { return member<kMember>(std::make_index_sequence<kMember % (kMostArguments + 1)>()); }...};
    return makers[index]();
}

template <class T>
void declare(Api& api, const char* name) {
    api.value<T>(name).template field<&T::a>("A").template field<&T::b>("B").template field<&T::c>("C");
}

} // namespace

Subject compiledSubject(Api& api, Choices& choices) {
    declare<Odd>(api, "Odd");
    declare<Floats>(api, "Floats");
    declare<Doubles>(api, "Doubles");
    declare<WordThenFloat>(api, "WordThenFloat");
    declare<FloatsThenWord>(api, "FloatsThenWord");
    declare<Mixed>(api, "Mixed");
    declare<decltype(Nested::c)>(api, "Inner");
    declare<Nested>(api, "Nested");
    declare<Large>(api, "Large");
    return pick(choices.below(kFamilySize), std::make_index_sequence<kFamilySize>());
}

} // namespace codicil::stack_layout
