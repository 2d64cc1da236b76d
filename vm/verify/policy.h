#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

namespace codicil::vm {

/// Rules on which members of trusted assemblies untrusted code may use. default_policy.txt describes their form.
class Policy {
public:
    enum class Verdict : std::uint8_t { Deny, Allow, Seal, Reflect };

    struct Subject {
        std::string_view space;
        std::span<const std::string_view> types; ///< From the outermost inwards, without their arity.
        std::string_view member;
    };

    static const Policy& standard();
    static std::string_view standardText();

    /// Fails with Misuse, naming the line that is no rule.
    explicit Policy(std::string_view text);

    /// That of the last rule that matches, if any does.
    [[nodiscard]] std::optional<Verdict> verdictOn(const Subject& subject) const;

private:
    struct Rule {
        std::size_t line;
        Verdict verdict;
    };

    std::unordered_map<std::string, Rule> rules_;
};

} // namespace codicil::vm
