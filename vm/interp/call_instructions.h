// Instructions that enter and leave frames. Interpreted calls do not recurse in C++.
#pragma once

#include "vm/interp/memory_instructions.h"
#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/host_calls.h"
#include "vm/runtime/tiering.h"
#include "vm/runtime/unwinder.h"
#include "vm/types/dispatch.h"

namespace codicil::vm::interp {

/// Ways to find the method to call. `find` may give up with null; `resolve` may not.
namespace callee {

struct Direct {
    using Parts = mode::Operands<Imm<Method*>>;
    CODICIL_INLINE static const Code* find(Domain&, Method* method) { return method->code; }
    static Method* resolve(Domain&, Method* method) { return method; }
};

struct Indirect {
    using Parts = mode::Operands<In<Method*>>;
    CODICIL_INLINE static const Code* find(Domain&, Method* method) { return method ? method->code : nullptr; }
    static Method* resolve(Domain& domain, Method* method) {
        if (!method) throwFault(domain, Fault::NullReference);
        return method;
    }
};

struct Virtual {
    using Parts = mode::Operands<In<Object*>, Imm<U32>>;
    CODICIL_INLINE static const Code* find(Domain&, Object* receiver, U32 slot) {
        return receiver ? receiver->type->vtable[slot]->code : nullptr;
    }
    static Method* resolve(Domain& domain, Object* receiver, U32 slot) {
        if (!receiver) throwFault(domain, Fault::NullReference);
        return resolveVirtual(receiver->type, slot);
    }
};

struct Lookup {
    using Parts = mode::Operands<In<Object*>, Imm<Method*>>;
    CODICIL_INLINE static const Code* find(Domain& domain, Object* receiver, Method* declared) {
        if (!receiver) [[unlikely]]
            return nullptr;
        const LookupCache::Entry& entry = domain.lookups.entryFor(receiver->type, declared);
        return entry.type == receiver->type && entry.key == declared ? static_cast<Method*>(entry.value)->code
                                                                     : nullptr;
    }
    static Method* resolve(Domain& domain, Object* receiver, Method* declared) {
        if (!receiver) throwFault(domain, Fault::NullReference);
        return findVirtualEntry(domain, receiver->type, declared);
    }
};

} // namespace callee

template <class Callee, class = typename Callee::Parts>
struct Call;
template <class Callee, class... Parts>
struct Call<Callee, mode::Operands<Parts...>> {
    template <class... Arguments>
    struct With {
        CODICIL_INLINE static Step run(Machine& machine, Result result, InFrame window, Parts... parts,
                                       Arguments... arguments) {
            (arguments.storeAt(machine.frame), ...);
            const Code* code = Callee::find(*machine.domain, parts...);
            if (!std::is_same_v<Callee, callee::Direct> && !code) [[unlikely]]
                return &slowHandler<With>;
            // Untranslated code has a frame that fits nowhere.
            if (reinterpret_cast<std::uintptr_t>(window.address) + code->frameSize > machine.domain->stackLimit)
                [[unlikely]]
                return &slowHandler<With>;
            headerOf(window.address) = {machine.frame, machine.next, code, result.address};
            machine.frame = window.address;
            machine.ip = code->instructions();
            if (--machine.countdown < 0) [[unlikely]]
                return &pollHandler;
            return handlerAt(machine.ip);
        }

        static void slow(Domain& domain, Result result, InFrame window, Parts... parts, Arguments...) {
            enterFrame(domain, Callee::resolve(domain, parts...), window.address, result.address);
        }
    };
};

/// The arguments are in the window. They move down over the frame's own, and the header keeps its caller and result.
template <class Callee, class = typename Callee::Parts>
struct TailCall;
template <class Callee, class... Parts>
struct TailCall<Callee, mode::Operands<Parts...>> {
    CODICIL_INLINE static Step run(Machine& machine, Imm<U32> size, InFrame window, Parts... parts) {
        const Code* code = Callee::find(*machine.domain, parts...);
        if (!code || reinterpret_cast<std::uintptr_t>(machine.frame) + code->frameSize > machine.domain->stackLimit)
            [[unlikely]]
            return &slowHandler<TailCall>;
        for (U32 offset = 0; offset < size; offset += sizeof(StackData))
            writeAs(machine.frame + offset, readAs<StackData>(window.address + offset));
        headerOf(machine.frame).code = code;
        machine.ip = code->instructions();
        return --machine.countdown < 0 ? &pollHandler : handlerAt(machine.ip);
    }

    static void slow(Domain& domain, Imm<U32> size, InFrame, Parts... parts) {
        tailCall(domain, Callee::resolve(domain, parts...), size);
    }
};

CODICIL_INLINE void callSeam(Domain& domain, const void* function, StackData* slots) {
    reinterpret_cast<DirectCall>(const_cast<void*>(function))(Stack(slots, domain), 0);
}

CODICIL_INLINE void callBinding(Domain& domain, const void* binding, StackData* slots) {
    callHost(domain, *static_cast<const binding::Binding*>(binding), slots);
}

/// Calls C++, which leaves its result in the first slot. This `run` may collect and throw, as it saves the registers.
template <auto kCall>
struct CallOut {
    template <class... Arguments>
    struct With {
        CODICIL_INLINE static Step run(Machine& machine, Result result, InFrame window, Imm<const void*> target,
                                       Arguments... arguments) {
            Domain& domain = *machine.domain;
            (arguments.storeAt(machine.frame), ...);
            domain.ip = machine.next;
            domain.frame = machine.frame;
            domain.countdown = machine.countdown;
            kCall(domain, target, reinterpret_cast<StackData*>(window.address));
            machine.countdown = domain.countdown;
            writeAs(result.address, readAs<U64>(window.address));
            return kNext;
        }
    };
};

CODICIL_INLINE Step leaveFrame(Machine& machine, const FrameHeader& header) {
    machine.frame = header.caller;
    machine.ip = header.returnAddress;
    return handlerAt(machine.ip);
}

struct Return {
    template <class... Pieces>
    struct With {
        CODICIL_INLINE static Step run(Machine& machine, Pieces... pieces) {
            const FrameHeader& header = headerOf(machine.frame);
            [[maybe_unused]] std::byte* result = header.result;
            (pieces.storeAt(result), ...);
            return leaveFrame(machine, header);
        }
    };
};

struct ReturnValue {
    CODICIL_INLINE static Step run(Machine& machine, In<Any> value) {
        const FrameHeader& header = headerOf(machine.frame);
        writeAs<Any>(header.result, value);
        return leaveFrame(machine, header);
    }
};

struct SetResultPiece {
    CODICIL_INLINE static Step run(Machine& machine, ResultPiece piece) {
        piece.storeAt(headerOf(machine.frame).result);
        return kNext;
    }
};

struct SetResultBytes {
    CODICIL_INLINE static Step run(Machine& machine, In<std::byte*> from, Imm<U32> size) {
        std::memcpy(headerOf(machine.frame).result, from, size);
        machine.countdown -= size / Domain::kBytesPerStep;
        return kNext;
    }
};

struct Exit {
    static void slow(Domain& domain) { domain.ip = nullptr; }
};

template <ThrowKind kKind>
struct Throw {
    static void slow(Domain& domain, In<Object*> exception) { raiseException(domain, exception, kKind); }
};

struct ResumeUnwind {
    static void slow(Domain& domain, Imm<U32> region) { resumeUnwinding(domain, region); }
};

struct Fail {
    static void slow(Domain&, Imm<const char*> message, Imm<U32> kind) {
        fail(static_cast<FailureKind>(kind.value), "{}", message.value);
    }
};

struct ClearFrame {
    CODICIL_INLINE static Step run(Machine& machine) {
        const Code& code = *headerOf(machine.frame).code;
        std::memset(machine.frame + code.incomingSize, 0, code.frameSize - code.incomingSize);
        machine.countdown -= code.frameSize / (16 * Domain::kBytesPerStep);
        return kNext;
    }
};

struct CountCall {
    CODICIL_INLINE static Step run(Machine&, State<I32> remaining) {
        if (remaining.get() <= 0) [[unlikely]]
            return &slowHandler<CountCall>;
        remaining.set(remaining.get() - 1);
        return kNext;
    }
    static void slow(Domain& domain, State<I32> remaining) {
        const Method* method = headerOf(domain.frame).code->method;
        if (method->code->tier != Tier::Hot && !mayOptimizeNow(domain))
            return remaining.set(static_cast<I32>(domain.options.hotCalls));
        switchFrameTo(domain, hotCodeFor(domain, headerOf(domain.frame).code->method));
    }
};

struct CountLoop {
    CODICIL_INLINE static Step run(Machine&, State<I32> remaining, Imm<U32>, State<const Code*>) {
        if (remaining.get() <= 0) [[unlikely]]
            return &slowHandler<CountLoop>;
        remaining.set(remaining.get() - 1);
        return kNext;
    }
    static void slow(Domain& domain, State<I32> remaining, Imm<U32> ilOffset, State<const Code*> hotCode) {
        if (!hotCode.get() && !mayOptimizeNow(domain)) return remaining.set(static_cast<I32>(domain.options.hotTurns));
        Method* method = headerOf(domain.frame).code->method;
        // Arriving again means that the method is called more than once, so its calls should start hot too.
        if (!hotCode.get()) hotCode.set(compile(domain, {method, Tier::Hot, ilOffset}));
        else if (mayOptimizeNow(domain)) hotCodeFor(domain, method);
        switchFrameTo(domain, hotCode.get());
    }
};

struct CountBlock {
    CODICIL_INLINE static Step run(Machine&, Imm<std::uint16_t*> count) {
        *count.value += *count.value != UINT16_MAX;
        return kNext;
    }
};

struct Transfer {
    static void slow(Domain& domain, InFrame variables, Imm<U32> ilOffset, Imm<U32> tier,
                     State<const Code*> successor) {
        const Code* code = successor.get();
        transferFrame(domain, variables.address, ilOffset, static_cast<Tier>(tier.value), code);
        successor.set(code);
    }
};

struct Profile {
    CODICIL_INLINE static Step run(Machine&, In<void*> key, Imm<ir::SiteProfile*> profile) {
        profile->record(key);
        return kNext;
    }
};

} // namespace codicil::vm::interp
