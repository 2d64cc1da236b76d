#include "vm/runtime/domain.h"

#include "vm/heap/marker.h"
#include "vm/runtime/class_library.h"
#include "vm/runtime/domain_environment.h"

namespace codicil::vm {
namespace {

constexpr Code kUntranslated = [] {
    Code code;
    code.frameSize = ~0U;
    return code;
}();

// A stack this large could hold the frame of kUntranslated.
constexpr std::size_t kMaxStackBytes = std::size_t{1} << 31;

} // namespace

Domain::Domain(DomainOptions settings, ClassLibrary& library, const Backend& backend,
               const binding::Registry& hostFunctions)
    : options(std::move(settings)), library(library), backend(backend), hostFunctions(hostFunctions),
      arena(options.heap.limitBytes), heap(options.heap, arena, *this), sandbox(options.policy, options.trustsAll),
      types(arena, *this, *this, sandbox, &kUntranslated),
      stack(Mapping::reserve(std::clamp(options.stackBytes, sizeof(StackData), kMaxStackBytes) + kStackReserve,
                             &options.heap.pages)),
      environment(std::make_unique<DomainEnvironment>(*this)),
      shadowTags(CODICIL_CHECKED ? Mapping::reserve(stack.size()) : Mapping()),
      stackAllocationSpace_(Mapping::reserve(stack.size() - kStackReserve, &options.heap.pages)) {
    if (options.makeCompiler) compiler = options.makeCompiler(*this);
    beginCall();
}

Domain::~Domain() = default;

AssemblySource::Found Domain::findAssembly(std::string_view name) {
    if (std::shared_ptr<const Image> image = library.find(name)) return {std::move(image), Origin::Framework};
    return {options.findAssembly ? options.findAssembly(name) : nullptr,
            options.trustsAll ? Origin::Trusted : Origin::Untrusted};
}

bool Domain::isInFramework(std::string_view name) { return library.has(name); }

void Domain::markRoots(Marker& marker) {
    if (frame) marker.markConservatively(stack.data(), frame + headerOf(frame).code->frameSize);
    if (!stackAllocations_.empty())
        marker.markConservatively(stackAllocationSpace_.data(),
                                  stackAllocationSpace_.data() + stackAllocations_.back().end);
    if (!nativeStackTop) return;
    visitNativeStack(
        nativeStackTop,
        [](void* context, const void* begin, const void* end) {
            static_cast<Marker*>(context)->markConservatively(begin, end);
        },
        &marker);
}

Failure Domain::stackOverflow() const {
    return {FailureKind::StackOverflow, fmt::format("stack overflow: the script needs more than its {} bytes of stack",
                                                    stack.size() - kStackReserve)};
}

void Domain::releaseStackAllocations(const std::byte* lowest) {
    while (!stackAllocations_.empty() && stackAllocations_.back().owner >= lowest) stackAllocations_.pop_back();
}

std::byte* Domain::stackAllocate(std::size_t size) {
    releaseStackAllocations(frame + 1);
    const std::size_t begin = stackAllocations_.empty() ? 0 : stackAllocations_.back().end;
    if (size >= stackAllocationSpace_.size() - std::min(begin, stackAllocationSpace_.size())) failStackOverflow();
    if (stackAllocations_.empty() || stackAllocations_.back().owner != frame) stackAllocations_.push_back({frame, 0});
    stackAllocations_.back().end = std::min(alignUp(begin + size, sizeof(StackData)), stackAllocationSpace_.size());
    chargeForBytes(size);
    return static_cast<std::byte*>(std::memset(stackAllocationSpace_.data() + begin, 0, size));
}

} // namespace codicil::vm
