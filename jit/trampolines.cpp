#include "jit/trampolines.h"

#include "jit/unwind_record.h"

#include <asmjit/x86.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <unordered_map>

namespace codicil::jit {
namespace {

namespace x86 = asmjit::x86;
namespace VirtMem = asmjit::VirtMem;
using binding::Shape;
using binding::SharedCall;

#if defined(__x86_64__) && !defined(_WIN32)
constexpr bool kHostIsSystemV64 = true;
#else
constexpr bool kHostIsSystemV64 = false;
#endif

constexpr std::array kIntegerRegisters = {x86::rdi, x86::rsi, x86::rdx, x86::rcx, x86::r8, x86::r9};
constexpr unsigned kFloatRegisterCount = 8;
constexpr int kWordBytes = 8;
constexpr int kSlotBytes = sizeof(StackData);

/// Keeps a frame under one page, so that it cannot step over the guard page of a stack.
constexpr std::size_t kMaxParameters = 255;

// Neither register carries an argument, so they survive until the call.
constexpr x86::Gpq kWindow = x86::r10;
constexpr x86::Gpq kTarget = x86::r11;

bool isFloat(TypeCode code) { return code == TypeCode::Single || code == TypeCode::Double; }

/// Emits the SharedCall for one scalar shape. It is entered with the slots in rdi, the offset in
/// edx and the target in rcx.
class TrampolineEmitter {
public:
    explicit TrampolineEmitter(asmjit::CodeHolder& code) : assembler_(&code) {}

    void emit(const Shape& shape) {
        emitPrologue(shape);
        emitArguments(shape);
        assembler_.call(kTarget);
        emitResult(shape.result.code());
        assembler_.leave();
        assembler_.ret();
    }

private:
    /// The frame is the one that UnwindRecord describes. It holds the window's address, then room
    /// for the arguments that get no register.
    void emitPrologue(const Shape& shape) {
        assembler_.push(x86::rbp);
        assembler_.mov(x86::rbp, x86::rsp);
        const std::size_t words = 1 + shape.parameters.size();
        assembler_.sub(x86::rsp, asmjit::Support::alignUp(words * kWordBytes, 16));

        assembler_.movsxd(kWindow, x86::edx);
        assembler_.shl(kWindow, asmjit::Support::ctz(kSlotBytes));
        assembler_.add(kWindow, x86::rdi);
        assembler_.mov(savedWindow(), kWindow);
        assembler_.mov(kTarget, x86::rcx);
    }

    void emitArguments(const Shape& shape) {
        std::size_t integers = 0;
        unsigned floats = 0;
        int spilled = 0;
        int slot = 0;
        for (const TypeInfo& parameter : shape.parameters) {
            const TypeCode code = parameter.code();
            const int payload = kSlotBytes * slot++;
            if (isFloat(code) && floats < kFloatRegisterCount) {
                loadFloat(x86::xmm(floats++), code, payload);
            } else if (!isFloat(code) && integers < kIntegerRegisters.size()) {
                loadBits(kIntegerRegisters[integers++], code, payload);
            } else {
                loadBits(x86::rax, code, payload);
                assembler_.mov(x86::qword_ptr(x86::rsp, kWordBytes * spilled++), x86::rax);
            }
        }
    }

    void loadFloat(const x86::Xmm& to, TypeCode code, int payload) {
        if (code == TypeCode::Single) {
            assembler_.movss(to, x86::dword_ptr(kWindow, payload));
        } else {
            assembler_.movsd(to, x86::qword_ptr(kWindow, payload));
        }
    }

    void loadBits(const x86::Gp& to, TypeCode code, int payload) {
        if (code == TypeCode::Boolean) {
            assembler_.xor_(to.r32(), to.r32());
            assembler_.cmp(x86::dword_ptr(kWindow, payload), 0);
            assembler_.setne(to.r8());
        } else {
            widen(to, x86::ptr(kWindow, payload, byteWidth(code)), code);
        }
    }

    void emitResult(TypeCode code) {
        if (code == TypeCode::Void) {
            return;
        }
        if (code == TypeCode::Single) {
            assembler_.movd(x86::eax, x86::xmm0);
        } else if (code == TypeCode::Double) {
            assembler_.movq(x86::rax, x86::xmm0);
        } else if (byteWidth(code) < kWordBytes) {
            // The callee may leave anything in the bits above its result.
            const std::array<x86::Gp, 3> narrow = {x86::al, x86::ax, x86::eax};
            widen(x86::rax, narrow[byteWidth(code) / 2], code);
        }
        assembler_.mov(kWindow, savedWindow());
        assembler_.mov(x86::qword_ptr(kWindow), x86::rax);
        assembler_.mov(x86::dword_ptr(kWindow, offsetof(StackData, type)),
                       static_cast<std::uint32_t>(objectTypeOf(code)));
    }

    /// Extends to 32 bits by the sign of `code`, as both a slot and a Clang-built callee expect.
    void widen(const x86::Gp& to, const asmjit::Operand& from, TypeCode code) {
        const std::uint32_t width = byteWidth(code);
        if (width >= 4) {
            assembler_.emit(x86::Inst::kIdMov, width == 4 ? x86::Gp(to.r32()) : to, from);
        } else {
            const bool isSigned = code == TypeCode::Int8 || code == TypeCode::Int16;
            assembler_.emit(isSigned ? x86::Inst::kIdMovsx : x86::Inst::kIdMovzx, to.r32(), from);
        }
    }

    static std::uint32_t byteWidth(TypeCode code) {
        std::uint32_t width = 0;
        visitScalar(code, [&](auto scalar) { width = sizeof scalar; });
        return width;
    }

    static x86::Mem savedWindow() { return x86::qword_ptr(x86::rbp, -kWordBytes); }

    x86::Assembler assembler_;
};

/// asmjit reports a failed instruction and goes on, which would leave a hole in the code.
struct FailureFlag final : asmjit::ErrorHandler {
    void handleError(asmjit::Error /*error*/, const char* /*message*/, asmjit::BaseEmitter* /*origin*/) override {
        failed = true;
    }
    bool failed = false;
};

/// Owns the pages of one trampoline. They are written, then sealed, and never shared: no page is
/// ever both writable and executable, and adding a trampoline disturbs none that is running.
class Trampoline {
public:
    /// Null if the system refuses the memory.
    static std::unique_ptr<Trampoline> install(const asmjit::CodeBuffer& code) {
        auto trampoline = std::make_unique<Trampoline>();
        void*& pages = trampoline->pages_;
        const std::size_t size = trampoline->size_ = kEntryOffset + code.size();
        if (VirtMem::alloc(&pages, size, VirtMem::MemoryFlags::kAccessRW) != asmjit::kErrorOk) {
            return nullptr;
        }
        std::memcpy(trampoline->start(), code.data(), code.size());
        if (VirtMem::protect(pages, size, VirtMem::MemoryFlags::kAccessRX) != asmjit::kErrorOk) {
            return nullptr;
        }
        trampoline->unwindRecord_.emplace(trampoline->start(), code.size());
        return trampoline;
    }

    Trampoline() = default;
    Trampoline(const Trampoline&) = delete;
    Trampoline& operator=(const Trampoline&) = delete;

    ~Trampoline() {
        unwindRecord_.reset();
        if (pages_ != nullptr) {
            VirtMem::release(pages_, size_);
        }
    }

    [[nodiscard]] SharedCall entry() const { return reinterpret_cast<SharedCall>(start()); }

private:
    /// Clang's -fsanitize=function reads the bytes just before a function that it calls.
    static constexpr std::size_t kEntryOffset = 64;

    [[nodiscard]] void* start() const { return static_cast<std::byte*>(pages_) + kEntryOffset; }

    void* pages_ = nullptr;
    std::size_t size_ = 0;
    std::optional<UnwindRecord> unwindRecord_;
};

std::unique_ptr<Trampoline> compile(const Shape& shape) {
    FailureFlag errors;
    asmjit::CodeHolder code;
    if (code.init(asmjit::Environment::host()) != asmjit::kErrorOk) {
        return nullptr;
    }
    code.setErrorHandler(&errors);
    TrampolineEmitter(code).emit(shape);
    return errors.failed ? nullptr : Trampoline::install(code.textSection()->buffer());
}

/// Equal for shapes that need the same code, such as those that differ in `char` and `ushort`.
std::string keyOf(const Shape& shape) {
    const auto letter = [](TypeCode code) {
        if (code == TypeCode::Void || code == TypeCode::Boolean) {
            return code == TypeCode::Void ? 'v' : 'z';
        }
        return static_cast<char>('a' + static_cast<int>(objectTypeOf(code)));
    };
    std::string key(1, letter(shape.result.code()));
    for (const TypeInfo& parameter : shape.parameters) {
        key += letter(parameter.code());
    }
    return key;
}

class AsmjitTrampolineFactory final : public binding::TrampolineFactory {
public:
    SharedCall trampolineFor(const Shape& shape) override {
        if (!kHostIsSystemV64 || !shape.isScalar() || shape.parameters.size() > kMaxParameters) {
            return nullptr;
        }
        const std::string key = keyOf(shape);
        if (const auto known = trampolines_.find(key); known != trampolines_.end()) {
            return known->second->entry();
        }
        // A system that refuses executable memory may log each attempt, so ask only once.
        auto trampoline = refused_ ? nullptr : compile(shape);
        refused_ = trampoline == nullptr;
        return refused_ ? nullptr : (trampolines_[key] = std::move(trampoline))->entry();
    }

    [[nodiscard]] std::size_t trampolineCount() const override { return trampolines_.size(); }

private:
    std::unordered_map<std::string, std::unique_ptr<Trampoline>> trampolines_;
    bool refused_ = false;
};

} // namespace

std::unique_ptr<binding::TrampolineFactory> makeTrampolineFactory() {
    return std::make_unique<AsmjitTrampolineFactory>();
}

} // namespace codicil::jit
