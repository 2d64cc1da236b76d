#pragma once

#include "vm/runtime/domain.h"

#include <unordered_set>

namespace codicil::vm {

/// The objects and addresses that a domain's code refers to directly, each made on first use.
class DomainEnvironment final : public Environment {
public:
    explicit DomainEnvironment(Domain& domain) : domain_(domain) {}

    Object* literal(Bytes utf16) override;
    std::byte* staticAddress(Field* field) override;
    void keepAlive(Object* object) override;
    Object* typeObject(Type* type) override;
    Object* fieldObject(Field* field) override;
    Object* methodObject(Method* method) override;
    NativeTarget nativeFor(Method* method) override;
    const void* helper(Helper helper) override;

    /// The string with that text that literals share, or null.
    Object* findInterned(std::u16string_view text) const;
    Object* intern(Object* string);

    std::vector<Field*> statics; ///< Those that have been given a place on the heap, in that order.

private:
    Object* handleObject(std::string_view typeName, std::string_view fieldName, void* record);

    Domain& domain_;
    std::unordered_map<std::u16string_view, Object*> interned_; ///< The keys lie in the strings themselves.
    std::unordered_map<void*, Object*> handleObjects_;
    std::unordered_set<Object*> kept_;
    std::span<Object*> freeStaticReferences_;
};

} // namespace codicil::vm
