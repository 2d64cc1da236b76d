#include "vm/verify/policy.h"

#include "vm/metadata/failure.h"

#include <algorithm>

namespace codicil::vm {
namespace {

constexpr std::string_view kVerbs[] = {"deny", "allow", "seal", "reflect"};

std::string_view takeWord(std::string_view& line) {
    constexpr std::string_view kSpace = " \t\r";
    line.remove_prefix(std::min(line.find_first_not_of(kSpace), line.size()));
    const std::string_view word = line.substr(0, line.find_first_of(kSpace));
    line.remove_prefix(word.size());
    return word;
}

bool isName(std::string_view word) {
    word = word.substr(0, word.find("::"));
    const std::size_t star = word.find('*');
    return star == word.npos || word == "*" || (star == word.size() - 1 && word.ends_with(".*"));
}

} // namespace

const Policy& Policy::standard() {
    static const Policy policy(standardText());
    return policy;
}

Policy::Policy(std::string_view text) {
    if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark))
        text.remove_prefix(kByteOrderMark.size());
    for (std::size_t number = 1; !text.empty(); ++number) {
        std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        line = line.substr(0, line.find('#'));
        const std::string_view verb = takeWord(line);
        if (verb.empty()) continue;
        const auto* found = std::ranges::find(kVerbs, verb);
        std::string_view name = takeWord(line);
        do {
            if (found == std::end(kVerbs) || name.empty() || !isName(name))
                fail(FailureKind::Misuse,
                     "line {} of the policy should be allow, deny, seal or reflect, and then "
                     "names such as Game.Ai, Game.* or Game.Ai.Planner::Run",
                     number);
            rules_[std::string(name)] = {number, static_cast<Verdict>(found - kVerbs)};
        } while (!(name = takeWord(line)).empty());
    }
}

std::optional<Policy::Verdict> Policy::verdictOn(const Subject& subject) const {
    if (rules_.empty()) return std::nullopt;
    const Rule* last = nullptr;
    const auto consider = [&](std::string name) {
        for (const bool namesMember : {false, true}) {
            if (namesMember) name.append("::").append(subject.member);
            const auto found = rules_.find(name);
            if (found != rules_.end() && (!last || found->second.line >= last->line)) last = &found->second;
        }
    };
    consider("*");
    std::string name(subject.space);
    for (std::size_t end = 0; end < name.size();) {
        end = std::min(name.find('.', end + 1), name.size());
        consider(name.substr(0, end) + ".*");
    }
    consider(name);
    for (const std::string_view type : subject.types) consider(name.append(name.empty() ? "" : ".").append(type));
    return last ? std::optional(last->verdict) : std::nullopt;
}

} // namespace codicil::vm
