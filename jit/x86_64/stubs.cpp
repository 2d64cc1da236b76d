#include "jit/compiler/code_record.h"
#include "jit/compiler/slow_paths.h"
#include "jit/x86_64/assembler.h"

namespace codicil::jit::x86_64 {
namespace {

using namespace asmjit::x86;
using vm::FrameHeader;

// A script frame takes at least twice the 16 bytes that its call takes of the native stack.
constexpr I32 kSessionSpan = 48 << 10;
// In the order that UnwindRecord::Frame::Session describes.
constexpr Gpq kSaved[] = {rbx, r12, r13, r14, r15};

class StubEmitter {
public:
    StubEmitter(vm::Domain& domain, CodeSpace& space, Stubs& stubs)
        : domain_(domain), stubs_(stubs), as_(space, false) {}

    bool run() {
        emitHandlers();
        emitSlowPathCall();
        emitExits();
        return as_.install();
    }

private:
    template <class Field>
    Mem inDomain(const Gpq& base, const Field& field) const {
        return qword_ptr(base, offsetIn(domain_, field));
    }

    void closeSession() {
        for (int offset = 0; const Gpq& saved : kSaved) as_.mov(saved, qword_ptr(kSession, offset -= 8));
        as_.leave();
    }

    /// A handler takes the cell in rdi, the frame in rsi, the domain in rdx and the countdown in rcx.
    void emitHandlers() {
        // As if the callee had just returned.
        stubs_.resume = as_.here();
        as_.mov(rax, qword_ptr(rsi, static_cast<I32>(offsetof(FrameHeader, code) - sizeof(FrameHeader))));
        as_.mov(eax, dword_ptr(rax, offsetof(vm::Code, windowOffset)));
        as_.add(rsi, rax);
        as_.mov(rax, qword_ptr(rsi, static_cast<I32>(offsetof(FrameHeader, result) - sizeof(FrameHeader))));
        as_.mov(rax, qword_ptr(rax));

        stubs_.start = as_.here();
        as_.push(kSession);
        as_.mov(kSession, rsp);
        for (const Gpq& saved : kSaved) as_.push(saved);
        for (int offset = kSessionLimit; offset >= kSessionArguments - 8; offset -= 8) as_.push(0);
        as_.mov(kFrame, rsi);
        as_.mov(kCountdown, rcx);
        as_.add(rsi, kSessionSpan);
        as_.cmp(rsi, inDomain(rdx, domain_.stackLimit));
        as_.cmova(rsi, inDomain(rdx, domain_.stackLimit));
        as_.mov(qword_ptr(kSession, kSessionLimit), rsi);
        const Label body = as_.newLabel();
        as_.call(body);

        // The session's first frame has returned.
        as_.mov(rcx, headerField(offsetof(FrameHeader, result)));
        as_.mov(qword_ptr(rcx), rax);
        as_.mov(rdi, headerField(offsetof(FrameHeader, returnAddress)));
        as_.mov(rsi, headerField(offsetof(FrameHeader, caller)));
        as_.mov(rdx, &domain_);
        as_.mov(rcx, kCountdown);
        closeSession();
        if (CODICIL_CHECKED) {
            // The checker looks at each instruction between dispatches.
            as_.mov(inDomain(rdx, domain_.ip), rdi);
            as_.mov(inDomain(rdx, domain_.frame), rsi);
            as_.mov(inDomain(rdx, domain_.countdown), rcx);
            as_.ret();
        } else {
            as_.jmp(qword_ptr(rdi));
        }

        as_.bind(body);
        as_.push(0);
        as_.jmp(qword_ptr(rdi, offsetof(Cell, target)));
    }

    void publishRegisters() {
        as_.mov(rdi, &domain_);
        as_.mov(inDomain(rdi, domain_.frame), kFrame);
        as_.mov(inDomain(rdi, domain_.countdown), kCountdown);
    }

    void publishCell() {
        as_.add(rdx, headerField(offsetof(FrameHeader, code)));
        as_.add(rdx, sizeof(vm::Code));
        as_.mov(inDomain(rdi, domain_.ip), rdx);
    }

    void emitSlowPathCall() {
        as_.align(asmjit::AlignMode::kCode, 16);
        stubs_.callSlowPath = as_.here();
        // On the native stack, the collector sees them.
        for (const RegisterId id : kVolatileIntegers) as_.push(gpq(id));
        as_.sub(rsp, kFloatCount * 8);
        for (int i = 0; i < static_cast<int>(kFloatCount); ++i) as_.vmovsd(qword_ptr(rsp, 8 * i), xmm(i));
        publishRegisters();
        publishCell();
        for (int offset = kSessionArguments - 8; const Gpq& argument : {rsi, rdx, rcx})
            as_.mov(argument, qword_ptr(kSession, offset += 8));
        as_.call(rax);
        as_.mov(rdx, &domain_);
        as_.mov(kCountdown, inDomain(rdx, domain_.countdown));
        for (int i = 0; i < static_cast<int>(kFloatCount); ++i) as_.vmovsd(xmm(i), qword_ptr(rsp, 8 * i));
        as_.add(rsp, kFloatCount * 8);
        for (auto id = kVolatileIntegers.rbegin(); id != kVolatileIntegers.rend(); ++id) as_.pop(gpq(*id));
        as_.ret();
    }

    void emitExits() {
        const Label raise = as_.newLabel(), callAndLeave = as_.newLabel();
        for (std::size_t fault = 0; fault < stubs_.raise.size(); ++fault) {
            stubs_.raise[fault] = as_.here();
            as_.mov(esi, fault);
            as_.jmp(raise);
        }
        as_.bind(raise);
        publishRegisters();
        publishCell();
        as_.mov(rax, slow::kRaiseFault);
        as_.jmp(callAndLeave);

        stubs_.enterSlowly = as_.here();
        as_.sub(rsp, 2 * kRegisterSlots * 8);
        for (int slot = 0; slot < static_cast<int>(kRegisterSlots); ++slot) {
            as_.mov(qword_ptr(rsp, 8 * slot), gpq(kIntegerArguments[slot]));
            as_.vmovsd(qword_ptr(rsp, 8 * (slot + static_cast<int>(kRegisterSlots))), xmm(slot));
        }
        publishRegisters();
        as_.mov(rsi, rdx);
        as_.mov(rdx, rsp);
        as_.mov(ecx, r11d);
        as_.mov(rax, slow::kEnter);

        as_.bind(callAndLeave);
        as_.call(rax);
        stubs_.leave = as_.here();
        closeSession();
        as_.ret();
    }

    vm::Domain& domain_;
    Stubs& stubs_;
    Assembler as_;
};

} // namespace

bool emitStubs(vm::Domain& domain, CodeSpace& space, Stubs& stubs) { return StubEmitter(domain, space, stubs).run(); }

} // namespace codicil::jit::x86_64
