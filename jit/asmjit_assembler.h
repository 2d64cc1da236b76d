#pragma once

#include "jit/portable_assembler.h"

#include <asmjit/core.h>

namespace codicil::jit {

/// What the assemblers of all architectures do alike.
template <class Assembler>
class AsmjitAssembler : public PortableAssembler, asmjit::ErrorHandler {
public:
    explicit AsmjitAssembler(asmjit::Arch architecture) {
        hasFailed_ = code_.init(asmjit::Environment(architecture)) != asmjit::kErrorOk;
        code_.setErrorHandler(this);
        code_.attach(&emit_);
    }

    Label newLabel() override { return emit_.newLabel().id(); }
    void bind(Label label) override { emit_.bind(asmjit::Label(label)); }

    std::vector<std::byte> finish() override {
        if (hasFailed_) return {};
        const asmjit::CodeBuffer& buffer = code_.textSection()->buffer();
        const auto* bytes = reinterpret_cast<const std::byte*>(buffer.data());
        return {bytes, bytes + buffer.size()};
    }

private:
    /// asmjit reports a failed instruction and goes on, which would leave a hole in the code.
    void handleError(asmjit::Error, const char*, asmjit::BaseEmitter*) override { hasFailed_ = true; }

    asmjit::CodeHolder code_;
    bool hasFailed_ = false;

protected:
    Assembler emit_;
};

} // namespace codicil::jit
