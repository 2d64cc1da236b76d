#include "binding/call_plan.h"

#include <algorithm>

namespace codicil::binding {
namespace {

constexpr std::uint32_t kWordBytes = 8;
constexpr std::uint32_t kMostBytesInWords = 16;
constexpr unsigned kFloatRegisters = 8;

bool isFloat(TypeCode code) { return code == TypeCode::Single || code == TypeCode::Double; }

/// AAPCS64's homogeneous floating-point aggregate.
bool isFloatVector(const NativeType& type) {
    constexpr std::size_t kMostMembers = 4;
    const TypeCode code = type.leaves[0].code;
    return isFloat(code) && type.leaves.size() <= kMostMembers &&
           std::all_of(type.leaves.begin(), type.leaves.end(), [&](const Leaf& leaf) { return leaf.code == code; });
}

/// Empty for a struct that is too large for registers.
std::vector<Piece> split(Architecture architecture, const NativeType& type) {
    if (type.form != NativeType::Form::Struct) return {{0, type.size, isFloat(type.code), 0}};
    std::vector<Piece> pieces;
    if (architecture == Architecture::AArch64 && isFloatVector(type)) {
        const auto width = static_cast<std::uint32_t>(type.size / type.leaves.size());
        for (const Leaf& leaf : type.leaves) pieces.push_back({leaf.offset, width, true, 0});
    } else if (type.size <= kMostBytesInWords) {
        for (std::uint32_t offset = 0; offset < type.size; offset += kWordBytes)
            pieces.push_back({offset, std::min(kWordBytes, type.size - offset), architecture == Architecture::X64, 0});
        // In System V, a word goes in a vector register only if all of it is floats.
        for (const Leaf& leaf : type.leaves) pieces[leaf.offset / kWordBytes].isFloat &= isFloat(leaf.code);
    }
    return pieces;
}

class Allocator {
public:
    explicit Allocator(Architecture architecture) : architecture_(architecture) {}

    Location place(const NativeType& type) {
        const bool isArm = architecture_ == Architecture::AArch64;
        const unsigned wordRegisters = isArm ? 8 : 6;
        Location location{split(architecture_, type)};
        location.isIndirect = isArm && location.pieces.empty();
        if (location.isIndirect) location.pieces = split(architecture_, {});

        unsigned nextWord = words, nextFloat = floats_;
        for (Piece& piece : location.pieces) piece.index = piece.isFloat ? nextFloat++ : nextWord++;
        const bool fits = !location.pieces.empty() && nextWord <= wordRegisters && nextFloat <= kFloatRegisters;
        // A value is never split between registers and the stack. System V gives the registers that it leaves to later
        // arguments, and AAPCS64 does not.
        if (fits || isArm) {
            words = std::min(nextWord, wordRegisters);
            floats_ = std::min(nextFloat, kFloatRegisters);
        }
        if (fits) return location;
        location.pieces.clear();
        location.stackOffset = stackBytes;
        stackBytes += location.isIndirect ? kWordBytes : (type.size + kWordBytes - 1) / kWordBytes * kWordBytes;
        return location;
    }

    unsigned words = 0;
    std::uint32_t stackBytes = 0;

private:
    Architecture architecture_;
    unsigned floats_ = 0;
};

} // namespace

CallPlan planCall(Architecture architecture, const Shape& shape) {
    CallPlan plan;
    plan.result = Allocator(architecture).place(shape.result);
    plan.result.isIndirect |= plan.result.pieces.empty();

    Allocator arguments(architecture);
    if (plan.result.isIndirect && architecture == Architecture::X64) ++arguments.words;
    if (shape.hasState) plan.stateRegister = arguments.words++;
    for (const NativeType& parameter : shape.parameters) plan.parameters.push_back(arguments.place(parameter));
    plan.stackBytes = arguments.stackBytes;
    return plan;
}

} // namespace codicil::binding
