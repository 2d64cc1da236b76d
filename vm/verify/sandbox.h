// The one place where a domain asks what untrusted code may do.
#pragma once

#include "vm/verify/contract.h"
#include "vm/verify/policy.h"

#include <unordered_map>

namespace codicil::vm {

/// Each `check` fails with Refused, and says which rule is broken.
class Sandbox final : public TypeGuard {
public:
    /// `hostRules` come after the standard policy. With `isOpen`, the domain trusts all of its assemblies.
    Sandbox(std::string_view hostRules, bool isOpen) : hostRules_(hostRules), isOpen_(isOpen) {}

    // type_rules.cpp
    void checkDefinition(Type* definition) override;
    void checkOverride(Type* type, Method* declared, Method* body) override;
    /// That the generic arguments of the method and of its owner meet their constraints.
    static void checkInstantiation(Method* method);
    static void checkInstantiation(Type* type);
    /// That a method with no IL is one that the VM or the host supplies.
    static void checkBodiless(Method* method);

    /// Whether the policy admits a member that the caller has access to.
    bool admits(Method* method);
    bool admits(Field* field);

    /// Whether reflection may reach a member, whoever asks: a serializer acts for the mod that called it. `instance` is
    /// the type of the object that a method is called on, if that is known.
    bool admitsReflection(Method* method, const Type* instance = nullptr);
    bool admitsReflection(Field* field, bool writes);
    /// Whether an object may exist on which no constructor has run.
    [[nodiscard]] bool admitsBlank(Type* type) const;
    /// Whether the delegate's callers can rely on its own contract with `method` behind it.
    bool admitsBinding(Type* delegateType, Method* method);

    [[nodiscard]] bool isOpen() const { return isOpen_; }
    const Contract& contractOf(Method* method);

private:
    [[nodiscard]] Policy::Verdict verdictOn(Type* owner, std::string_view member) const;
    bool implementsAdmitted(Method* method);
    void checkBase(Type* definition) const;

    const Policy hostRules_;
    const bool isOpen_;
    std::unordered_map<const Method*, Contract> contracts_;
    std::unordered_map<const void*, bool> admitted_, reflectable_;
};

inline Sandbox& sandboxOf(TypeSystem& types) { return static_cast<Sandbox&>(types.guard()); }

template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throwFailure(FailureKind::Refused, format, fmt::make_format_args(arguments...));
}

} // namespace codicil::vm
