#pragma once

#include <codicil/stack_data.h>

#include <cstring>
#include <deque>
#include <string>
#include <utility>

namespace codicil {

/// The tests' own layout of the opaque object. A test that includes this cannot link the VM.
struct Object {
    TypeCode code = TypeCode::Object;
    Primitive payload{};
    std::u16string text;
};

/// A heap that frees nothing until it is destroyed. `Interface` is Boxer, or derives from it.
template <class Interface>
class FakeHeap : public Interface {
public:
    Object* box(TypeCode code, const void* payload) override {
        if (full) return nullptr;
        Object* object = &objects_.emplace_back();
        object->code = code;
        visitScalar(code, [&](auto scalar) { std::memcpy(&object->payload, payload, sizeof scalar); });
        return object;
    }

    BoxedValue inspect(Object* object) override {
        return {object->code, isScalar(object->code) ? &object->payload : nullptr};
    }

    template <Scalar T>
    Object* boxed(T value) {
        return box(typeCodeOf<T>(), &value);
    }

    Object* string(std::u16string text) {
        return &objects_.emplace_back(Object{TypeCode::String, {}, std::move(text)});
    }

    bool full = false;

private:
    std::deque<Object> objects_;
};

} // namespace codicil
