#include "vm/runtime/invocation.h"

#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/runtime/stack_trace.h"
#include "vm/runtime/tiering.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

namespace codicil::vm {

Invocation::Invocation(Domain& domain, std::uint32_t argumentsSize, std::uint32_t resultSize) : domain_(domain) {
    checkNativeStack();
    // One slot for an exception, then the result, which may be overrun by part of a piece.
    code_.windowOffset = 2 * sizeof(StackData) + alignUp(resultSize, sizeof(StackData)) + sizeof(FrameHeader);
    code_.frameSize = code_.windowOffset + argumentsSize;
    std::byte* top = domain.frame ? domain.frame + headerOf(domain.frame).code->frameSize : domain.stack.data();
    if (reinterpret_cast<std::uintptr_t>(top) + sizeof(FrameHeader) + code_.frameSize > domain.stackLimit)
        domain.failStackOverflow();
    boundary_ = top + sizeof(FrameHeader);
    headerOf(boundary_) = {domain.frame, domain.ip, &code_, nullptr};
    domain.frame = boundary_;
}

Invocation::~Invocation() {
    domain_.releaseStackAllocations(boundary_);
    domain_.frame = headerOf(boundary_).caller;
    domain_.ip = headerOf(boundary_).returnAddress;
}

Object* Invocation::tryRun(const Code* code, std::uint32_t offset) {
    checkFrameFits(domain_, arguments(), code);
    uncaughtExceptionAt(boundary_) = nullptr;
    headerOf(arguments()) = {boundary_, domain_.backend.exit(), code, reinterpret_cast<std::byte*>(&result())};
    domain_.frame = arguments();
    domain_.ip = code->instructions() + offset;
    domain_.backend.execute(domain_);
    if (uncaughtExceptionAt(boundary_) == abortMarker()) throw Failure(*domain_.abort);
    return uncaughtExceptionAt(boundary_);
}

Object* Invocation::tryRun(Method* method) { return tryRun(codeFor(domain_, method), 0); }

void Invocation::run(Method* method) {
    if (Object* exception = tryRun(method)) throw Thrown{exception};
}

Object* invokeIndirectly(Domain& domain, Method* method, void* self, std::span<void* const> arguments) {
    const Signature& signature = signatureOf(method);
    const std::vector<std::uint32_t> offsets = argumentOffsets(signature);
    Invocation invocation(domain, offsets.back(), valueSizeOf(signature.result));
    auto offset = offsets.begin();
    if (signature.hasThis) writeAs(invocation.arguments() + *offset++, self);
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        Type* type = signature.parameters[i];
        std::byte* slot = invocation.arguments() + *offset++;
        const Storage storage = storageOf(type);
        writeAs<I64>(slot, storage == Storage::I8    ? static_cast<U32>(readAs<std::int8_t>(arguments[i]))
                           : storage == Storage::I16 ? static_cast<U32>(readAs<std::int16_t>(arguments[i]))
                                                     : 0);
        std::memcpy(slot, type->kind == TypeKind::ByRef ? &arguments[i] : arguments[i], valueSizeOf(type));
    }
    invocation.run(method);

    Type* result = signature.result;
    if (result->elementType == ElementType::Void) return nullptr;
    if (result->kind != TypeKind::ByRef) return boxValue(domain, result, &invocation.result());
    if (!invocation.result().byRef)
        throwNew(domain, "System.NullReferenceException", "The target method returned a null reference.");
    return boxValue(domain, result->element, invocation.result().byRef);
}

} // namespace codicil::vm
