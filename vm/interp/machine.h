// How an instruction is encoded and dispatched.
//
// An instruction is its handler's address followed by its operands. Each kind of instruction is a struct with a
// function `run(Machine&, operands...)`, a function `slow(Domain&, operands...)`, or both. The types of those operands
// are the only description of its encoding: the decoder, the encoder, the disassembler and the checker all derive
// from them.
//
// `run` must stay free of calls that can collect, throw or re-enter. It returns kNext, a fault, the result of
// Machine::jump, or its slowHandler to have `slow` run instead, with the domain's registers up to date and `ip` past
// the instruction. All inputs are read before `run` starts, so an output may share a slot with any of them.
#pragma once

#include "vm/interp/fusions.h"
#include "vm/runtime/domain.h"

#include <utility>

// Handlers jump to one another. Where the compiler cannot be relied on for that, and in the checked build, each returns
// to the dispatch loop instead. Every poll returns there too, so a missed tail call cannot grow the stack for long.
// __OPTIMIZE__ is no guide: GCC has been seen to define it in a build at -O0, which makes no tail calls.
#if defined(__clang__) && !CODICIL_CHECKED
#define CODICIL_TAIL_CALL [[clang::musttail]]
#elif defined(NDEBUG) && !defined(__NO_INLINE__) && !defined(__SANITIZE_ADDRESS__) && !CODICIL_CHECKED
#define CODICIL_TAIL_CALL
#endif

#define CODICIL_INLINE [[gnu::always_inline]] inline

namespace codicil::vm::interp {

CODICIL_INLINE Handler handlerAt(const std::byte* ip) {
    const auto handler = readAs<Handler>(ip);
    if (!handler) __builtin_unreachable();
    return handler;
}

/// Handlers that leave the fast path. The first is entered at the instruction to run next, the others at the one that
/// needs them.
void pollHandler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown);
template <Fault kFault>
void faultHandler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown);
template <class I>
void slowHandler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown);

/// What `run` returns: a handler to leave for, or null to go on with the following instruction.
using Step = Handler;
inline constexpr Step kNext = nullptr;

CODICIL_INLINE Step stepFor(Fault fault) {
    switch (fault) {
    case Fault::None: return kNext;
    case Fault::NullReference: return &faultHandler<Fault::NullReference>;
    case Fault::IndexOutOfRange: return &faultHandler<Fault::IndexOutOfRange>;
    case Fault::DivideByZero: return &faultHandler<Fault::DivideByZero>;
    case Fault::Overflow: return &faultHandler<Fault::Overflow>;
    default: return &faultHandler<Fault::ArrayTypeMismatch>;
    }
}

struct Target;

/// The interpreter's registers. It is never in memory: every function that takes one is inlined into its handler.
struct Machine {
    const std::byte* ip;
    std::byte* frame;
    Domain* domain;
    std::int64_t countdown;
    const std::byte* next = nullptr; ///< The instruction that follows.

    /// Within a fusion: the result and the first input of each instruction so far.
    std::array<U64, kMaxFusedInstructions> results = {}, firstInputs = {};

    CODICIL_INLINE Handler jump(const Target& target);
};

/// Eight bytes of any type.
struct Any {
    U64 bits;
};

template <class T>
inline constexpr Tag kTagOf = static_cast<Tag>(kValueTypeOf<T>);
template <class T>
inline constexpr Tag kTagOf<T*> = Tag::I64;
template <>
inline constexpr Tag kTagOf<Any> = Tag::Any;

/// A number that is only moved, and so need not pass through a register of its own kind.
template <class T>
struct Bits {
    U64 bits;
    Bits() = default;
    CODICIL_INLINE Bits(U64 bits) : bits(bits) {}
};
template <class T>
inline constexpr Tag kTagOf<Bits<T>> = kTagOf<T>;

namespace mode {
/// The operands that one part of an instruction adds to it.
template <class... Parts>
struct Operands {};
} // namespace mode

CODICIL_INLINE std::byte* slotAt(const Machine& machine, const std::byte* operand) {
    return machine.frame + readAs<U32>(operand);
}

template <class T>
CODICIL_INLINE U64 toBits(T value) {
    return std::bit_cast<std::conditional_t<sizeof(T) == 4, U32, U64>>(value); // NOLINT(bugprone-sizeof-expression)
}

template <class T>
CODICIL_INLINE T fromBits(U64 bits) {
    return std::bit_cast<T>(
        static_cast<std::conditional_t<sizeof(T) == 4, U32, U64>>(bits)); // NOLINT(bugprone-sizeof-expression)
}

/// The value in a slot.
template <class T>
struct In {
    static constexpr OperandInfo kInfo{Role::In, kTagOf<T>, 4};
    T value;
    CODICIL_INLINE static In decode(const Machine& machine, const std::byte* at) {
        return {readAs<T>(slotAt(machine, at))};
    }
    CODICIL_INLINE operator T() const { return value; }
    CODICIL_INLINE T operator->() const { return value; }
};

/// A slot to write. All eight bytes are written, since a later move of all eight would stall on a narrower store.
template <class T>
struct Out {
    static constexpr OperandInfo kInfo{Role::Out, kTagOf<T>, 4};
    std::byte* address;
    U64* copy = nullptr; ///< In a fusion, for later instructions.
    bool isStored = true;

    CODICIL_INLINE static Out decode(const Machine& machine, const std::byte* at) { return {slotAt(machine, at)}; }
    CODICIL_INLINE Step set(T value) const {
        using FloatPair [[gnu::vector_size(8)]] = F32;
        if (copy) *copy = toBits(value);
        if (!isStored) return kNext;
        if constexpr (std::is_same_v<T, F32>) writeAs(address, FloatPair{value, value});
        else if constexpr (sizeof(T) == 4) writeAs(address, toBits(value));
        else writeAs(address, value);
        return kNext;
    }
};

template <class T>
inline constexpr Role kRoleOfImmediate = std::is_pointer_v<T> ? Role::Address : Role::Immediate;
template <>
inline constexpr Role kRoleOfImmediate<Type*> = Role::Type;
template <>
inline constexpr Role kRoleOfImmediate<Method*> = Role::Method;

/// A value in the instruction itself.
template <class T>
struct Imm {
    static constexpr OperandInfo kInfo{kRoleOfImmediate<T>, kTagOf<T>, sizeof(T)}; // NOLINT(bugprone-sizeof-expression)
    T value;
    CODICIL_INLINE static Imm decode(const Machine&, const std::byte* at) { return {readAs<T>(at)}; }
    CODICIL_INLINE operator T() const { return value; }
    CODICIL_INLINE T operator->() const { return value; }
};

/// The address of frame memory; with Role::Result, of where a call's result goes.
template <Role kRole>
struct FrameAddress {
    static constexpr OperandInfo kInfo{kRole, Tag::Any, 4};
    std::byte* address;
    CODICIL_INLINE static FrameAddress decode(const Machine& machine, const std::byte* at) {
        return {slotAt(machine, at)};
    }
};
using InFrame = FrameAddress<Role::Frame>;
using Result = FrameAddress<Role::Result>;

/// Copies eight bytes from a slot to an offset from some base: the frame for an argument, else the result.
template <Role kRole>
struct PieceMove {
    static constexpr OperandInfo kInfo{kRole, Tag::Any, 8};
    U64 value;
    U32 offset;
    CODICIL_INLINE static PieceMove decode(const Machine& machine, const std::byte* at) {
        return {readAs<U64>(slotAt(machine, at)), readAs<U32>(at + 4)};
    }
    CODICIL_INLINE void storeAt(std::byte* base) const { writeAs(base + offset, value); }
};
using Argument = PieceMove<Role::Argument>;
using ResultPiece = PieceMove<Role::ResultPiece>;

/// Where a branch goes. Taking it costs one step, whichever way it leads: that is cheaper than telling them apart.
struct Target {
    static constexpr OperandInfo kInfo{Role::Target, Tag::Any, 8};
    const std::byte* at;
    CODICIL_INLINE static Target decode(const Machine&, const std::byte* at) { return {at}; }
};

Handler Machine::jump(const Target& target) {
    // Keeps the compiler from choosing the next instruction with a conditional move, which nothing can predict.
    asm volatile("");
    ip = readAs<const std::byte*>(target.at);
    if (--countdown < 0) [[unlikely]]
        return pollHandler;
    return handlerAt(ip);
}

/// Memory in the instruction itself, for its own use.
template <class T>
struct State {
    static constexpr OperandInfo kInfo{Role::State, kTagOf<T>, sizeof(T)}; // NOLINT(bugprone-sizeof-expression)
    std::byte* address;
    CODICIL_INLINE static State decode(const Machine&, const std::byte* at) { return {const_cast<std::byte*>(at)}; }
    [[nodiscard]] CODICIL_INLINE T get() const { return readAs<T>(address); }
    CODICIL_INLINE void set(T value) const { writeAs(address, value); }
};

template <class... Operands>
struct Format {
    static constexpr std::array<OperandInfo, sizeof...(Operands)> kOperands{Operands::kInfo...};
    static constexpr std::uint32_t kSize = alignUp((sizeof(Handler) + ... + Operands::kInfo.size), sizeof(Handler));

    static constexpr std::size_t offsetOf(std::size_t index) {
        std::size_t offset = sizeof(Handler);
        for (std::size_t i = 0; i < index; ++i) offset += kOperands[i].size;
        return offset;
    }

    /// The position of an operand among the inputs.
    static constexpr std::size_t inputNumber(std::size_t index) {
        std::size_t number = 0;
        for (std::size_t i = 0; i < index; ++i) number += isInput(kOperands[i].role) ? 1 : 0;
        return number;
    }

    /// For the instruction at `kPosition` in its fusion.
    template <class Operand, std::size_t kIndex, std::size_t kPosition, Wiring kWiring>
    CODICIL_INLINE static Operand decode(Machine& machine) {
        constexpr std::size_t kOffset = offsetOf(kIndex), kInput = inputNumber(kIndex);
        constexpr unsigned kSource = sourceOf(kWiring, kInput);
        Operand operand = Operand::decode(machine, machine.ip + kOffset);
        if constexpr (Operand::kInfo.role == Role::Out) {
            operand.copy = &machine.results[kPosition];
            operand.isStored = (kWiring & kDropsResult) == 0;
        } else if constexpr (isInput(Operand::kInfo.role)) {
            using Value = decltype(operand.value);
            if constexpr (kSource > kSharesInput)
                operand.value = fromBits<Value>(machine.firstInputs[kPosition - (kSource - kSharesInput)]);
            else if constexpr (kSource != 0) operand.value = fromBits<Value>(machine.results[kPosition - kSource]);
            if constexpr (kInput == 0) machine.firstInputs[kPosition] = toBits(operand.value);
        }
        return operand;
    }

    template <auto kFunction, std::size_t kPosition, Wiring kWiring, class First, std::size_t... kIndex>
    CODICIL_INLINE static auto apply(First& first, [[maybe_unused]] Machine& machine, std::index_sequence<kIndex...>) {
        return kFunction(first, decode<Operands, kIndex, kPosition, kWiring>(machine)...);
    }
    using Indices = std::index_sequence_for<Operands...>;
};

template <class Returned, class First, class... Operands>
Format<Operands...> formatOf(Returned (*)(First&, Operands...));

template <class I>
concept HasRun = requires {
    &I::run;
};

template <class I>
concept HasSlow = requires {
    &I::slow;
};

template <class I>
constexpr auto formatFor() {
    if constexpr (HasRun<I>) return decltype(formatOf(&I::run)){};
    else return decltype(formatOf(&I::slow)){};
}
template <class I>
using FormatOf = decltype(formatFor<I>());

/// Returns to the dispatch loop, which goes on wherever `slow` has left the domain's registers.
template <class I>
[[gnu::noinline]] void slowHandler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown) {
    domain->ip = ip + FormatOf<I>::kSize;
    domain->frame = frame;
    domain->countdown = countdown;
    Machine machine{ip, frame, domain, countdown};
    FormatOf<I>::template apply<&I::slow, 0, 0>(*domain, machine, typename FormatOf<I>::Indices{});
}

template <class I, Wiring kWires = 0>
struct Wired {
    using Instruction = I;
    static constexpr Wiring kWiring = kWires;
};
using Nothing = Wired<void>;

/// Runs one instruction. Returns the handler to leave for, if it does not pass on to the next.
template <class W, std::size_t kPosition, class I = typename W::Instruction>
CODICIL_INLINE Step step([[maybe_unused]] Machine& machine) {
    if constexpr (std::is_void_v<I>) {
        return kNext;
    } else if constexpr (!HasRun<I>) {
        return slowHandler<I>;
    } else {
        machine.next = machine.ip + FormatOf<I>::kSize;
        const Step outcome = FormatOf<I>::template apply<&I::run, kPosition, W::kWiring>(
            machine, machine, typename FormatOf<I>::Indices{});
        if (!outcome) machine.ip = machine.next;
        return outcome;
    }
}

#ifdef CODICIL_TAIL_CALL
#define CODICIL_LEAVE_FOR(next) CODICIL_TAIL_CALL return (next)(machine.ip, machine.frame, domain, machine.countdown)
#else
#define CODICIL_LEAVE_FOR(next) return leaveFor(next, machine)
inline void leaveFor(Handler next, const Machine& machine) {
    if (next != handlerAt(machine.ip)) return next(machine.ip, machine.frame, machine.domain, machine.countdown);
    machine.domain->ip = machine.ip;
    machine.domain->frame = machine.frame;
    machine.domain->countdown = machine.countdown;
}
#endif

/// The handler of one instruction, or of several that lie in a row and are fused to save their dispatches. The steps
/// are written out so that each has a jump of its own.
template <class A, class B = Nothing, class C = Nothing, class D = Nothing, class E = Nothing, class F = Nothing>
void handler(const std::byte* ip, std::byte* frame, Domain* domain, std::int64_t countdown) {
    Machine machine{ip, frame, domain, countdown};
    if (const Step next = step<A, 0>(machine)) {
        CODICIL_LEAVE_FOR(next);
    }
    if (const Step next = step<B, 1>(machine)) {
        CODICIL_LEAVE_FOR(next);
    }
    if (const Step next = step<C, 2>(machine)) {
        CODICIL_LEAVE_FOR(next);
    }
    if (const Step next = step<D, 3>(machine)) {
        CODICIL_LEAVE_FOR(next);
    }
    if (const Step next = step<E, 4>(machine)) {
        CODICIL_LEAVE_FOR(next);
    }
    if (const Step next = step<F, 5>(machine)) {
        CODICIL_LEAVE_FOR(next);
    }
    CODICIL_LEAVE_FOR(handlerAt(machine.ip));
}

} // namespace codicil::vm::interp
