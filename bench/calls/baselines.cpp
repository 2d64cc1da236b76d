// The same calls from a loop in C++: through a pointer, through libffi, and through RTTR.
#include "bench/calls/measure.h"

#include <ffi.h>
#include <rttr/registration>

#include <array>
#include <memory>

RTTR_REGISTRATION {
    using namespace bench;
    rttr::registration::method("add", &add).method("length", &length);
    rttr::registration::class_<Entity>("Entity").property("position", &Entity::position, &Entity::setPosition);
}

namespace bench {
namespace {

Vec3 positionOf(const Entity* entity) { return entity->position(); }
void setPositionOf(Entity* entity, Vec3 value) { entity->setPosition(value); }

/// Keeps the compiler from knowing which function it is.
template <class Function>
Function* hidden(Function* function) {
    asm("" : "+r"(function));
    return function;
}

template <class Add>
void measureAdd(benchmark::State& state, const Add& call) {
    measure(state, kCalls, [&] {
        int sum = 0;
        for (int i = 0; i < kCalls; ++i) sum = call(sum, 1);
        return sum;
    });
}

template <class Get, class Set>
void measureVec3(benchmark::State& state, const Get& get, const Set& set) {
    measure(state, kCalls, [&] {
        Entity entity;
        for (int i = 0; i < kCalls; i += 2) {
            Vec3 position = get(&entity);
            position.x += 2;
            set(&entity, position);
        }
        return static_cast<int>(entity.where.x);
    });
}

template <class Length>
void measureString(benchmark::State& state, const Length& call) {
    const std::string_view text = kText;
    measureAdd(state, [&](int sum, int) { return sum + (call(text) == static_cast<int>(text.size())); });
}

/// A call that is prepared once.
template <class R, class... P>
auto throughFfi(R (*function)(P...), ffi_type* result, std::array<ffi_type*, sizeof...(P)> parameters) {
    auto types = std::make_shared<decltype(parameters)>(parameters);
    auto cif = std::make_shared<ffi_cif>();
    require(ffi_prep_cif(cif.get(), FFI_DEFAULT_ABI, sizeof...(P), result, types->data()) == FFI_OK,
            "libffi refused a call");
    return [function, types, cif](P... arguments) {
        void* addresses[] = {&arguments...};
        union {
            ffi_arg words[2];
            std::conditional_t<std::is_void_v<R>, int, R> value;
        } returned;
        ffi_call(cif.get(), FFI_FN(function), &returned, addresses);
        return returned.value;
    };
}

ffi_type* vec3Members[] = {&ffi_type_float, &ffi_type_float, &ffi_type_float, nullptr};
ffi_type* viewMembers[] = {&ffi_type_pointer, &ffi_type_pointer, nullptr};
ffi_type vec3Type{0, 0, FFI_TYPE_STRUCT, vec3Members}, viewType{0, 0, FFI_TYPE_STRUCT, viewMembers};

const bool kBaselinesAreRegistered = [] {
    using benchmark::RegisterBenchmark;
    using benchmark::State;
    RegisterBenchmark("call/add/native", [](State& state) { measureAdd(state, hidden(&add)); });
    RegisterBenchmark("call/vec3/native",
                      [](State& state) { measureVec3(state, hidden(&positionOf), hidden(&setPositionOf)); });
    RegisterBenchmark("call/string/native", [](State& state) { measureString(state, hidden(&length)); });

    RegisterBenchmark("call/add/libffi", [](State& state) {
        measureAdd(state, throughFfi(&add, &ffi_type_sint, {&ffi_type_sint, &ffi_type_sint}));
    });
    RegisterBenchmark("call/vec3/libffi", [](State& state) {
        measureVec3(state, throughFfi(&positionOf, &vec3Type, {&ffi_type_pointer}),
                    throughFfi(&setPositionOf, &ffi_type_void, {&ffi_type_pointer, &vec3Type}));
    });
    RegisterBenchmark("call/string/libffi",
                      [](State& state) { measureString(state, throughFfi(&length, &ffi_type_sint, {&viewType})); });

    RegisterBenchmark("call/add/rttr", [](State& state) {
        const rttr::method method = rttr::type::get_global_method("add");
        measureAdd(state, [&](int a, int b) { return method.invoke({}, a, b).get_value<int>(); });
    });
    RegisterBenchmark("call/vec3/rttr", [](State& state) {
        const rttr::property position = rttr::type::get<Entity>().get_property("position");
        measureVec3(
            state, [&](Entity* entity) { return position.get_value(*entity).get_value<Vec3>(); },
            [&](Entity* entity, Vec3 value) { position.set_value(*entity, value); });
    });
    RegisterBenchmark("call/string/rttr", [](State& state) {
        const rttr::method method = rttr::type::get_global_method("length");
        measureString(state, [&](std::string_view text) { return method.invoke({}, text).get_value<int>(); });
    });
    return true;
}();

} // namespace
} // namespace bench
