#include "vm/debug/expressions.h"

#include "vm/debug/enums.h"
#include "vm/runtime/strings.h"
#include "vm/types/layout.h"
#include "vm/types/names.h"

#include <charconv>
#include <cmath>

namespace codicil::vm {
namespace {

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throwFailure(FailureKind::Misuse, format, fmt::make_format_args(arguments...));
}

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

bool isInName(char letter) {
    return isDigit(letter) || letter == '_' || (letter & 0x80) != 0 ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

std::optional<Operand> findIn(std::vector<Variable> variables, std::string_view name) {
    const auto found = std::ranges::find(variables, name, &Variable::name);
    return found == variables.end() ? std::nullopt : std::optional<Operand>(std::move(*found));
}

/// Evaluates as it parses. The side of `&&` or `||` that does not count is only parsed.
class Evaluator {
public:
    Evaluator(const Inspector& inspector, const DebugFrame& frame, std::string_view text)
        : inspector_(inspector), frame_(frame), rest_(text) {}

    Operand whole() {
        Operand result = binary(0);
        skipSpaces();
        if (!rest_.empty()) reject("'{}' is not supported here", rest_);
        return result;
    }

    bool truthOf(const Operand& operand) const {
        if (isSkipping_) return false;
        const Operand value = plain(operand);
        if (!std::holds_alternative<bool>(value)) reject("{} is not a bool", summaryOf(inspector_, operand));
        return std::get<bool>(value);
    }

private:
    /// From the loosest to the tightest.
    static constexpr std::string_view kOperators[][4] = {
        {"||"}, {"&&"}, {"==", "!="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};

    void skipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

    bool accept(std::string_view token) {
        skipSpaces();
        if (token.empty() || !rest_.starts_with(token)) return false;
        rest_.remove_prefix(token.size());
        return true;
    }

    void expect(std::string_view token) {
        if (!accept(token)) reject("expected '{}' at '{}'", token, rest_);
    }

    std::string_view name() {
        accept("@");
        const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, isInName));
        if (word.empty()) reject("expected a name or a value at '{}'", rest_);
        rest_.remove_prefix(word.size());
        if (accept("(")) reject("calling {} is not supported: the debugger runs no code", word);
        return word;
    }

    Operand binary(std::size_t level) {
        if (level == std::size(kOperators)) return unary();
        Operand left = binary(level + 1);
        for (;;) {
            const auto* op =
                std::ranges::find_if(kOperators[level], [&](std::string_view token) { return accept(token); });
            if (op == std::end(kOperators[level])) return left;
            if (*op == "||" || *op == "&&") {
                const bool truth = truthOf(left), isDecided = truth == (*op == "||");
                const bool wasSkipping = std::exchange(isSkipping_, isSkipping_ || isDecided);
                const bool right = truthOf(binary(level + 1));
                isSkipping_ = wasSkipping;
                left = isDecided ? truth : right;
            } else {
                const Operand right = binary(level + 1);
                if (!isSkipping_) left = apply(*op, plain(left), plain(right));
            }
        }
    }

    Operand unary() {
        checkNativeStack();
        if (accept("!")) return !truthOf(unary());
        if (accept("-")) {
            const Operand operand = unary();
            return isSkipping_ ? operand : apply("-", Number{0, true}, plain(operand));
        }
        for (Operand operand = primary();;) {
            if (accept(".")) {
                const std::string_view member = name();
                if (!isSkipping_) operand = memberOf(operand, member);
            } else if (accept("[")) {
                std::vector<Operand> indexes;
                do indexes.push_back(binary(0));
                while (accept(","));
                expect("]");
                if (!isSkipping_) operand = elementOf(operand, indexes);
            } else {
                return operand;
            }
        }
    }

    Operand primary() {
        if (accept("(")) {
            Operand inner = binary(0);
            expect(")");
            return inner;
        }
        if (accept("\"")) return textUpTo('"');
        if (accept("'")) {
            const std::string text = textUpTo('\'');
            if (text.size() != 1) reject("only ASCII is supported in a char literal");
            return Number{static_cast<long double>(text[0]), true};
        }
        if (!rest_.empty() && isDigit(rest_[0])) return number();
        const std::string_view word = name();
        if (word == "true" || word == "false") return word == "true";
        return word == "null" || isSkipping_ ? Operand() : lookUp(word);
    }

    std::string textUpTo(char delimiter) {
        constexpr std::string_view kLetters = "nrt\\\"'", kMeanings = "\n\r\t\\\"'";
        std::string text;
        for (; !rest_.empty() && rest_[0] != delimiter; rest_.remove_prefix(1)) {
            if (rest_[0] != '\\') {
                text += rest_[0];
                continue;
            }
            const std::size_t escape = rest_.size() > 1 ? kLetters.find(rest_[1]) : std::string_view::npos;
            if (escape == std::string_view::npos) reject("the escape at '{}' is not supported", rest_);
            text += kMeanings[escape];
            rest_.remove_prefix(1);
        }
        expect({&delimiter, 1});
        return text;
    }

    Number number() {
        const bool isHex = accept("0x");
        std::uint64_t whole = 0;
        double real = 0;
        const char* end = rest_.data() + rest_.size();
        const auto asWhole = std::from_chars(rest_.data(), end, whole, isHex ? 16 : 10);
        const auto asReal = isHex ? asWhole : std::from_chars(rest_.data(), end, real);
        const bool isInteger = asReal.ptr == asWhole.ptr;
        if ((isInteger ? asWhole : asReal).ec != std::errc()) reject("'{}' is not a number in range", rest_);
        rest_ = {asReal.ptr, end};
        if (accept("f") || accept("F")) return {static_cast<float>(real), false};
        return {isInteger ? static_cast<long double>(whole) : real, isInteger};
    }

    Operand lookUp(std::string_view word) const {
        const std::vector<Variable> locals = localsOf(inspector_, frame_);
        std::optional<Operand> found = findIn(locals, word);
        if (const std::optional<Operand> self = findIn(locals, "this"); self && !found)
            found = findIn(inspector_.fieldsOf(inspector_.contentOf(std::get<Variable>(*self))), word);
        for (Type* type : enclosingClassesOf(frame_.place.method))
            if (!found) found = staticOf(type, word);
        if (found) return *std::move(found);
        for (const auto& module : frame_.place.method->owner->module->types.modules())
            for (const std::uint32_t row : module->isFramework ? RowRange() : module->metadata.rows(Table::TypeDef))
                if (module->metadata.hasString(column::kTypeName, row, word))
                    return module->types.definition(*module, row);
        reject("there is no variable, field or class '{}' here", word);
    }

    std::optional<Operand> staticOf(Type* type, std::string_view member) const {
        for (const EnumMember& known : type->kind == TypeKind::Enum ? membersOfEnum(type) : std::vector<EnumMember>())
            if (known.name == member)
                return Number{*numberIn({Content::Kind::Value, type, reinterpret_cast<const std::byte*>(&known.bits)}),
                              true};
        for (; type; type = parentOf(type))
            if (std::optional<Operand> found = findIn(inspector_.staticsOf(type), member)) return found;
        return std::nullopt;
    }

    Content contentOf(const Operand& operand) const {
        const auto* variable = std::get_if<Variable>(&operand);
        const Content content = variable ? inspector_.contentOf(*variable) : Content{Content::Kind::Null};
        if (!content.type)
            reject("{} has no members", variable ? variable->name + ", being " + inspector_.summaryOf(*variable) + ","
                                                 : summaryOf(inspector_, operand));
        return content;
    }

    Operand memberOf(const Operand& owner, std::string_view member) const {
        if (Type* const* type = std::get_if<Type*>(&owner)) {
            if (std::optional<Operand> found = staticOf(*type, member)) return *std::move(found);
            reject("{} has no static field '{}'", sourceNameOf(*type), member);
        }
        const Content content = contentOf(owner);
        if (std::optional<Operand> found = findIn(inspector_.fieldsOf(content), member)) return *std::move(found);
        const std::optional<std::size_t> count =
            content.type->elementType == ElementType::String ? lengthOf(content.object()) : inspector_.countOf(content);
        if (count && (member == "Count" || member == "Length")) return Number{static_cast<long double>(*count), true};
        if (member == "Message" && !inspector_.messageOf(content).empty()) return inspector_.messageOf(content);
        reject("{} has no field or automatic property '{}'; other properties are not supported, as the debugger runs "
               "no code",
               sourceNameOf(content.type), member);
    }

    Operand elementOf(const Operand& collection, std::span<const Operand> indexes) const {
        const Content content = contentOf(collection);
        if (!inspector_.countOf(content)) reject("indexing a {} is not supported", sourceNameOf(content.type));
        std::string wanted;
        for (const Operand& index : indexes) wanted += (wanted.empty() ? "[" : ", ") + summaryOf(inspector_, index);
        wanted += ']';
        // In a sequence it is where the number says.
        const Operand first = plain(indexes[0]);
        if (const auto* number = std::get_if<Number>(&first);
            number && number->value >= 0 && number->value <= kMaxArrayLength)
            if (auto found = findIn(inspector_.elementsOf(content, static_cast<std::size_t>(number->value), 1), wanted))
                return *std::move(found);
        constexpr std::size_t kMostSearched = 100'000;
        if (auto found = findIn(inspector_.elementsOf(content, 0, kMostSearched), wanted)) return *std::move(found);
        reject("there is no element {}{}", wanted,
               inspector_.countOf(content) > kMostSearched ? fmt::format(" among the first {}", kMostSearched) : "");
    }

    /// Only what is no null, bool, number or string stays a Variable.
    Operand plain(const Operand& operand) const {
        const auto* variable = std::get_if<Variable>(&operand);
        const Content content = variable ? inspector_.contentOf(*variable) : Content{Content::Kind::Unavailable};
        if (content.kind == Content::Kind::Null) return {};
        if (content.kind == Content::Kind::Unavailable) return operand;
        const ElementType type = content.type->elementType;
        if (const std::optional<long double> value = numberIn(content))
            return Number{*value, type != ElementType::R4 && type != ElementType::R8};
        if (type == ElementType::Boolean) return readAs<std::uint8_t>(content.data) != 0;
        return type == ElementType::String ? Operand(utf8Of(content.object())) : operand;
    }

    bool areEqual(const Operand& a, const Operand& b) const {
        if (a.index() == 0 || b.index() == 0) return a.index() == b.index();
        if (a.index() == b.index()) {
            if (const auto* truth = std::get_if<bool>(&a)) return *truth == std::get<bool>(b);
            if (const auto* number = std::get_if<Number>(&a)) return number->value == std::get<Number>(b).value;
            if (const auto* text = std::get_if<std::string>(&a)) return *text == std::get<std::string>(b);
            if (contentOf(a).kind == Content::Kind::Object) return contentOf(a).data == contentOf(b).data;
        }
        reject("comparing {} with {} is not supported", summaryOf(inspector_, a), summaryOf(inspector_, b));
    }

    Operand apply(std::string_view op, const Operand& a, const Operand& b) const {
        if (op == "==" || op == "!=") return areEqual(a, b) == (op == "==");
        const Number *left = std::get_if<Number>(&a), *right = std::get_if<Number>(&b);
        if (!left || !right) reject("'{}' is supported only for numbers", op);
        const long double x = left->value, y = right->value;
        if (op[0] == '<') return op == "<" ? x < y : x <= y;
        if (op[0] == '>') return op == ">" ? x > y : x >= y;
        const bool isInteger = left->isInteger && right->isInteger;
        if (isInteger && y == 0 && (op == "/" || op == "%")) reject("division by zero");
        const long double result = op == "+"   ? x + y
                                   : op == "-" ? x - y
                                   : op == "*" ? x * y
                                   : op == "/" ? x / y
                                               : std::fmod(x, y);
        // Adding zero drops the sign of a negative one.
        return Number{isInteger ? std::trunc(result) + 0 : static_cast<double>(result), isInteger};
    }

    const Inspector& inspector_;
    const DebugFrame& frame_;
    std::string_view rest_;
    bool isSkipping_ = false;
};

} // namespace

Operand evaluate(const Inspector& inspector, const DebugFrame& frame, std::string_view expression) {
    return Evaluator(inspector, frame, expression).whole();
}

bool evaluateCondition(const Inspector& inspector, const DebugFrame& frame, std::string_view expression) {
    Evaluator evaluator(inspector, frame, expression);
    return evaluator.truthOf(evaluator.whole());
}

std::string summaryOf(const Inspector& inspector, const Operand& operand) {
    if (const auto* variable = std::get_if<Variable>(&operand)) return inspector.summaryOf(*variable);
    if (const auto* number = std::get_if<Number>(&operand))
        return number->isInteger ? fmt::format("{:.0f}", number->value)
                                 : fmt::format("{}", static_cast<double>(number->value));
    if (const auto* text = std::get_if<std::string>(&operand)) return quote(*text);
    if (const auto* truth = std::get_if<bool>(&operand)) return *truth ? "true" : "false";
    return operand.index() == 0 ? "null" : sourceNameOf(std::get<Type*>(operand));
}

} // namespace codicil::vm
