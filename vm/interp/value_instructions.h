// Instructions on numbers, and branches.
#pragma once

#include "vm/interp/machine.h"

#include <concepts>

namespace codicil::vm::interp {

template <class Op, template <class> class Source>
struct Binary {
    CODICIL_INLINE static Step run(Machine&, Out<typename Op::Result> result, In<typename Op::Left> a,
                                   Source<typename Op::Right> b) {
        if (const Fault fault = Op::fault(a, b); fault != Fault::None) [[unlikely]]
            return stepFor(fault);
        return result.set(Op::apply(a, b));
    }
};

template <class Op>
struct Unary {
    CODICIL_INLINE static Step run(Machine&, Out<typename Op::Result> result, In<typename Op::Operand> a) {
        if (const Fault fault = Op::fault(a); fault != Fault::None) [[unlikely]]
            return stepFor(fault);
        return result.set(Op::apply(a));
    }
};

/// Each can be negated by changing its immediates.
namespace predicate {

template <Condition kCondition, class T>
struct Relation {
    using Parts = mode::Operands<In<T>, In<T>, Imm<bool>>;
    CODICIL_INLINE static bool test(T a, T b, bool expected) { return holds<T>(kCondition, a, b) == expected; }
};
template <class T>
using Below = Relation<Condition::LtUn, T>;
template <class T>
using AtMost = Relation<Condition::Le, T>;

/// Any comparison with a constant. The range of an integer may wrap round.
template <class T>
struct InRange {
    using Unsigned = std::make_unsigned_t<T>;
    using Parts = mode::Operands<In<T>, Imm<T>, Imm<T>>;
    CODICIL_INLINE static bool test(T value, T first, T span) {
        return Unsigned(Unsigned(value) - Unsigned(first)) <= Unsigned(span);
    }
};

template <std::floating_point T>
struct InRange<T> {
    using Parts = mode::Operands<In<T>, Imm<T>, Imm<T>, Imm<bool>>;
    CODICIL_INLINE static bool test(T value, T first, T last, bool expected) {
        return bool((value >= first) & (value <= last)) == expected;
    }
};

} // namespace predicate

template <class Predicate, class = typename Predicate::Parts>
struct Compare;
template <class Predicate, class... Parts>
struct Compare<Predicate, mode::Operands<Parts...>> {
    CODICIL_INLINE static Step run(Machine&, Out<I32> result, Parts... parts) {
        return result.set(Predicate::test(parts...));
    }
};

template <class Predicate, class = typename Predicate::Parts>
struct Branch;
template <class Predicate, class... Parts>
struct Branch<Predicate, mode::Operands<Parts...>> {
    CODICIL_INLINE static Step run(Machine& machine, Parts... parts, Target target) {
        return Predicate::test(parts...) ? machine.jump(target) : kNext;
    }
};

template <class T>
struct Constant {
    CODICIL_INLINE static Step run(Machine&, Out<Bits<T>> result, Imm<Bits<T>> value) { return result.set(value); }
};

struct Move {
    CODICIL_INLINE static Step run(Machine&, Out<Any> to, In<Any> from) { return to.set(from); }
};

struct Jump {
    CODICIL_INLINE static Step run(Machine& machine, Target target) { return machine.jump(target); }
};

/// A Jump for each case follows, and then one for the default.
struct Switch {
    CODICIL_INLINE static Step run(Machine& machine, In<U32> index, Imm<U32> caseCount) {
        const std::byte* jump = machine.next + std::size_t{std::min<U32>(index, caseCount)} * FormatOf<Jump>::kSize;
        return machine.jump(Target::decode(machine, jump + FormatOf<Jump>::offsetOf(0)));
    }
};

} // namespace codicil::vm::interp
