#pragma once

#include "binding/registry.h"
#include "binding/script_values.h"
#include "tests/stackdata/fake_heap.h"

#include <cstdlib>

namespace codicil::binding {

/// A script world with no VM. It has scalars, and stand-ins whose payload is a key; asking for more aborts.
class FakeContext final : public FakeHeap<CallContext>, CallValues {
public:
    explicit FakeContext(const Registry& registry) : CallValues(registry.catalog(), 0), registry_(registry) {}

    Object* standInFor(const TypeDeclaration& type, void* object) {
        Object* standIn = string({});
        standIn->payload.int64 = static_cast<std::int64_t>(registry_.objects()->acquire(type, object, nullptr));
        return standIn;
    }

    void raise(std::string_view message) override { raised.emplace_back(message); }
    void raiseError(const Error& error) override { raise(error.message); }
    CallValues& values() override { return *this; }

    std::vector<std::string> raised;

private:
    bool readObject(const TypeDeclaration& type, Place from, void*& object, std::shared_ptr<void>*) override {
        const ObjectRecord* record = registry_.objects()->find(as<Object*>(from.variable)->payload.int64);
        object = record ? record->root + type.fromRoot : nullptr;
        return record || fail("it is gone");
    }

    Object* newString(std::string_view) override { std::abort(); }
    std::u16string_view stringChars(Object*) override { std::abort(); }
    bool readLeaf(const TypeInfo&, Place, void*) override { std::abort(); }
    bool writeLeaf(const TypeInfo&, const void*, Place) override { std::abort(); }
    bool readText(Place, Utf8Buffer&) override { std::abort(); }
    bool writeText(std::string_view, Place) override { std::abort(); }
    bool writeObject(const TypeDeclaration&, void*, const std::shared_ptr<void>&, Place) override { std::abort(); }
    bool writeNull(const TypeInfo&, Place) override { std::abort(); }
    bool open(Cursor&) override { std::abort(); }
    bool forEach(Cursor&, Entry) override { std::abort(); }
    bool create(Cursor&) override { std::abort(); }
    bool add(Cursor&, std::size_t, Entry) override { std::abort(); }
    bool charge(std::size_t) override { std::abort(); }
    void refund(std::size_t) override { std::abort(); }
    bool freeze(const TypeInfo&, Place, Place) override { std::abort(); }
    void releaseGarbage() override { std::abort(); }
    bool isAlive(Object*) override { std::abort(); }
    void dispose(Object*) override { std::abort(); }
    bool attach(Object*, const TypeDeclaration&, const std::shared_ptr<void>&) override { std::abort(); }

    const Registry& registry_;
};

} // namespace codicil::binding
