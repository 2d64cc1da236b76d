// Instructions on numbers, and branches.
#pragma once

#include "vm/interp/machine.h"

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

template <Condition kCondition, class T, template <class> class Source>
struct Compare {
    CODICIL_INLINE static Step run(Machine&, Out<I32> result, In<T> a, Source<T> b) {
        return result.set(holds<T>(kCondition, a, b));
    }
};

template <Condition kCondition, class T, template <class> class Source>
struct Branch {
    CODICIL_INLINE static Step run(Machine& machine, In<T> a, Source<T> b, Target target) {
        return holds<T>(kCondition, a, b) ? machine.jump(target) : kNext;
    }
};

template <class T>
struct Constant {
    CODICIL_INLINE static Step run(Machine&, Out<T> result, Imm<T> value) { return result.set(value); }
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
