#include "vm/interp/conditions.h"

namespace codicil::vm::interp {
namespace {

using enum Condition;

/// The tests of one type, in the order of the opcode table. The last is Below for integers, and AtMost for floats.
enum class Form : std::uint8_t { InRange, Equal, Less, Other };

Opcode opcodeFor(ValueType type, Form form) {
    return Opcode::IsInRangeI32 + (static_cast<std::size_t>(type) * (Opcode::IsInRangeI64 - Opcode::IsInRangeI32) +
                                   2 * static_cast<std::size_t>(form));
}

template <class Signed>
std::optional<Test> integerRange(Condition condition, Signed constant) {
    using Unsigned = std::make_unsigned_t<Signed>;
    const Unsigned lowest = condition >= LtUn ? 0 : static_cast<Unsigned>(std::numeric_limits<Signed>::min());
    const auto value = static_cast<Unsigned>(constant);
    // The first value for which it holds, and the first after that for which it does not.
    const auto [first, end] = [&]() -> std::pair<Unsigned, Unsigned> {
        switch (condition >= LtUn
                    ? Condition(static_cast<int>(condition) - static_cast<int>(LtUn) + static_cast<int>(Lt))
                    : condition) {
        case Eq: return {value, value + 1};
        case Ne: return {value + 1, value};
        case Lt: return {lowest, value};
        case Le: return {lowest, value + 1};
        case Gt: return {value + 1, lowest};
        default: return {value, lowest};
        }
    }();
    if (first == end) return std::nullopt;
    return Test{opcodeFor(kValueTypeOf<Signed>, Form::InRange),
                false,
                2,
                {static_cast<I64>(first), static_cast<I64>(Unsigned(end - first - 1))}};
}

template <class Float>
std::optional<Test> floatRange(Condition condition, Float constant) {
    constexpr Float kInfinity = std::numeric_limits<Float>::infinity();
    if (!std::isfinite(constant)) return std::nullopt;
    const bool isNegated = condition == Ne || condition >= LtUn;
    if (isNegated) condition = negated(condition, ValueType::F64);
    const Float first = condition == Lt || condition == Le ? -kInfinity
                        : condition == Gt                  ? std::nextafter(constant, kInfinity)
                                                           : constant;
    const Float last = condition == Gt || condition == Ge ? kInfinity
                       : condition == Lt                  ? std::nextafter(constant, -kInfinity)
                                                          : constant;
    // A host may have the processor read these as zero.
    if (std::fpclassify(first) == FP_SUBNORMAL || std::fpclassify(last) == FP_SUBNORMAL ||
        (constant == 0 && (condition == Lt || condition == Gt)))
        return std::nullopt;
    Test test{opcodeFor(kValueTypeOf<Float>, Form::InRange), false, 3, {0, 0, !isNegated}};
    writeAs(&test.immediates[0], first);
    writeAs(&test.immediates[1], last);
    return test;
}

} // namespace

Test relationTest(ValueType type, Condition condition) {
    const bool isFloat = type >= ValueType::F32;
    const bool isNegated =
        condition == Ne ||
        (isFloat ? condition >= LtUn : condition == Le || condition == Ge || condition == LeUn || condition == GeUn);
    if (isNegated) condition = negated(condition, type);
    const bool swaps = condition == Gt || condition == Ge || condition == GtUn;
    if (swaps) condition = mirrored(condition);
    return {opcodeFor(type, condition == Eq   ? Form::Equal
                            : condition == Lt ? Form::Less
                                              : Form::Other),
            swaps,
            1,
            {!isNegated}};
}

std::optional<Test> rangeTest(ValueType type, Condition condition, I64 constant) {
    switch (type) {
    case ValueType::I32: return integerRange(condition, static_cast<I32>(constant));
    case ValueType::I64: return integerRange(condition, constant);
    case ValueType::F32: return floatRange(condition, readAs<F32>(&constant));
    default: return floatRange(condition, readAs<F64>(&constant));
    }
}

bool isConditionalBranch(Opcode opcode) {
    return opcode >= Opcode::IsInRangeI32 && opcode <= Opcode::IfAtMostF64 && (opcode - Opcode::IsInRangeI32) % 2 == 1;
}

void negateBranch(Instruction& branch) {
    I64& last = branch.operands[branch.operands.size() - 2].number;
    if (branch.opcode != Opcode::IfInRangeI32 && branch.opcode != Opcode::IfInRangeI64) {
        last ^= 1;
        return;
    }
    I64& first = branch.operands[1].number;
    first = static_cast<I64>(static_cast<U64>(first) + static_cast<U64>(last) + 1);
    last = static_cast<I64>(~static_cast<U64>(last) - 1);
}

} // namespace codicil::vm::interp
