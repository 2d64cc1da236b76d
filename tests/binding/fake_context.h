#pragma once

#include "tests/stackdata/fake_heap.h"

#include <codicil/stack.h>

#include <utf8.h>

#include <string>
#include <vector>

namespace codicil {

class FakeContext final : public FakeHeap<CallContext> {
public:
    Object* newString(std::string_view utf8) override { return string(utf8::utf8to16(utf8)); }
    std::u16string_view stringChars(Object* object) override { return object->text; }
    void raise(std::string_view message) override { raised.emplace_back(message); }

    std::vector<std::string> raised;
};

} // namespace codicil
