// Constants, arithmetic, comparisons and conversions (ECMA-335 III.1.5).
#include "vm/verify/method_verifier.h"

namespace codicil::vm {
namespace {

using Kind = Item::Kind;

std::optional<Kind> resultOfConversion(Il op) {
    using enum Item::Kind;
    if (isBetween(op, Il::ConvI1, Il::ConvU8))
        return std::array{Int32, Int32, Int32, Int64, Float, Float, Int32, Int64}[distanceFrom(Il::ConvI1, op)];
    if (isBetween(op, Il::ConvOvfI1Un, Il::ConvOvfUUn))
        return std::array{
            Int32, Int32, Int32, Int64, Int32, Int32, Int32, Int64, Native, Native}[distanceFrom(Il::ConvOvfI1Un, op)];
    if (isBetween(op, Il::ConvOvfI1, Il::ConvOvfU8)) return distanceFrom(Il::ConvOvfI1, op) < 6 ? Int32 : Int64;
    if (op == Il::ConvU2 || op == Il::ConvU1) return Int32;
    if (isBetween(op, Il::ConvI, Il::ConvOvfU) || op == Il::ConvU) return Native;
    return op == Il::ConvRUn ? std::optional(Float) : std::nullopt;
}

bool isNumber(const Item& item) { return item.kind <= Kind::Float; }

void requireNumber(const Item& item) {
    if (item.kind == Kind::Address || item.kind == Kind::Block || item.kind == Kind::Object)
        refuse("untrusted code cannot use pointers: {} is used as a number", describe(item));
    if (!isNumber(item)) refuse("{} is used as a number", describe(item));
}

bool areAlike(const Item& a, const Item& b) { return a.kind == b.kind || (a.isIndex() && b.isIndex()); }

} // namespace

std::uint32_t MethodVerifier::symbolOf(std::size_t variable) {
    constexpr std::size_t kRemembered = 8;
    for (const auto& [known, symbol] : symbols_)
        if (known == variable) return symbol;
    if (symbols_.size() >= kRemembered) symbols_.erase(symbols_.begin(), symbols_.end() - kRemembered + 1);
    return symbols_.emplace_back(variable, offset_ + 1).second;
}

void MethodVerifier::verifyComparison(bool testsOrder) {
    const Item b = pop();
    const Item a = pop();
    const auto isObject = [](const Item& item) { return item.isReference() || item.kind == Kind::Opaque; };
    const bool isValid =
        isObject(a) ? isObject(b) && !testsOrder : areAlike(a, b) && (isNumber(a) || a.kind == Kind::Address);
    if (!isValid) refuse("{} is compared with {}", describe(a), describe(b));
}

void MethodVerifier::verifyArithmetic(Il op) {
    const Item b = pop();
    Item a = pop();
    requireNumber(b);
    if (a.kind == Kind::Block && op == Il::Add && b.isIndex()) {
        a.number = a.number + b.number;
        return push(a);
    }
    requireNumber(a);
    const bool isShift = isBetween(op, Il::Shl, Il::ShrUn);
    const bool takesFloats = isBetween(op, Il::Add, Il::Div) || op == Il::Rem;
    if (!(isShift ? b.isIndex() : areAlike(a, b)) || (!a.isInteger() && !takesFloats))
        refuse("an operator is given {} and {}", describe(a), describe(b));
    Item result{isShift ? a.kind : std::max(a.kind, b.kind)};
    // In 32 bits, only a product of constants is sure not to wrap.
    if (op == Il::MulOvfUn ||
        (op == Il::Mul && result.kind == Kind::Native && a.number.symbol == 0 && b.number.symbol == 0))
        result.number = result.kind == Kind::Native ? a.number * b.number : Quantity{};
    push(result);
}

bool MethodVerifier::verifyNumeric(const IlInstruction& instruction) {
    const Il op = instruction.op;
    if (op == Il::LdcI4) {
        push({.kind = Kind::Int32, .number = {std::max<std::int64_t>(instruction.operand, -1)}});
    } else if (isBetween(op, Il::LdcI8, Il::LdcR8)) {
        push({op == Il::LdcI8 ? Kind::Int64 : Kind::Float});
    } else if (isBetween(op, Il::Ceq, Il::CltUn)) {
        verifyComparison(op != Il::Ceq && op != Il::CgtUn);
        push({Kind::Int32});
    } else if (isBetween(op, Il::Add, Il::ShrUn) || isBetween(op, Il::AddOvf, Il::SubOvfUn)) {
        verifyArithmetic(op);
    } else if (op == Il::Neg || op == Il::Not || op == Il::Ckfinite) {
        const Item item = pop();
        requireNumber(item);
        if (op != Il::Neg && item.isInteger() != (op == Il::Not)) refuse("an operator is given {}", describe(item));
        push({item.kind});
    } else if (const std::optional<Kind> kind = resultOfConversion(op)) {
        const Item item = pop();
        requireNumber(item);
        // A negative unknown becomes a size that cannot be allocated, and a length that Span refuses.
        push({.kind = *kind, .number = op == Il::ConvI || op == Il::ConvU ? item.number : Quantity{}});
    } else {
        return false;
    }
    return true;
}

} // namespace codicil::vm
