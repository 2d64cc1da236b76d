// The collector, its handles, and native memory.
#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

constexpr I32 kOldestGeneration = 2;

/// The library sets the low bit of a handle that is pinned, or that tracks resurrection.
Handle& handleAt(std::uintptr_t bits) { return *reinterpret_cast<Handle*>(bits & ~std::uintptr_t{1}); }

bool freeHandle(Domain& domain, std::uintptr_t handle) {
    domain.heap.freeHandle(&handleAt(handle));
    return true;
}

Handle* newHandle(Domain& domain, Object* target, I32 kind) {
    return domain.heap.newHandle(static_cast<Handle::Kind>(kind), target);
}

void addHandles(SeamTable& table) {
    table.in("System.Runtime.InteropServices.GCHandle")
        .add<newHandle>("nint _InternalAlloc(object,System.Runtime.InteropServices.GCHandleType)")
        .add<freeHandle>("bool _InternalFree(nint)")
        .add("void InternalSet(nint,object)",
             [](std::uintptr_t handle, Object* target) { handleAt(handle).target = target; })
        .add("object InternalCompareExchange(nint,object,object)",
             [](std::uintptr_t handle, Object* target, Object* expected) {
                 Object*& held = handleAt(handle).target;
                 return held == expected ? std::exchange(held, target) : held;
             });
    // CoreCLR's collector frees the handle by itself.
    table.in("System.WeakReference`1").add("void Finalize()", [](Domain& domain, Object* self) {
        auto& handle = fieldOf<std::uintptr_t>(self, "_taggedHandle");
        if (handle > 1) freeHandle(domain, std::exchange(handle, handle & 1));
    });
    table.in("System.Runtime.DependentHandle")
        .add("nint InternalAlloc(object,object)",
             [](Domain& domain, Object* target, Object* dependent) {
                 return domain.heap.newHandle(Handle::Kind::Dependent, target, dependent);
             })
        .add<freeHandle>("bool InternalFree(nint)")
        .add("object InternalGetDependent(nint)",
             [](Handle* handle) { return handle->target ? handle->dependent : nullptr; })
        .add("object InternalGetTargetAndDependent(nint,object&)",
             [](Domain& domain, Handle* handle, Object** dependent) {
                 domain.heap.store(dependent, handle->target ? handle->dependent : nullptr);
                 return handle->target;
             })
        .add("void InternalSetDependent(nint,object)",
             [](Handle* handle, Object* dependent) { handle->dependent = dependent; })
        .add("void InternalSetTargetToNull(nint)",
             [](Handle* handle) { handle->target = handle->dependent = nullptr; });
    table.entryPoints()
        .add("QCall_GetGCHandleForTypeHandle",
             [](Domain& domain, const TypeArgument&, I32 kind) { return newHandle(domain, nullptr, kind); })
        .add("QCall_FreeGCHandleForTypeHandle", [](Domain& domain, const TypeArgument&, std::uintptr_t handle) {
            return freeHandle(domain, handle), I64{0};
        });
}

// Native blocks count against the heap's limit, and go with the domain.
constexpr std::size_t kBlockOverhead = 64;

void* allocate(Domain& domain, std::size_t alignment, std::size_t size) {
    if (size > domain.options.heap.limitBytes || alignment > domain.options.heap.limitBytes) return nullptr;
    std::size_t space = size + alignment;
    domain.heap.chargeExternal(space + kBlockOverhead);
    domain.chargeForBytes(space);
    CoreLibrary::NativeBlock block{std::make_unique<std::byte[]>(space), space};
    void* address = block.memory.get();
    std::align(alignment, size, address, space);
    libraryOf(domain).nativeBlocks.emplace(address, std::move(block));
    return address;
}

void release(Domain& domain, void* address) {
    if (const auto block = libraryOf(domain).nativeBlocks.extract(address))
        domain.heap.refundExternal(block.mapped().size + kBlockOverhead);
}

void* reallocate(Domain& domain, std::byte* address, std::size_t alignment, std::size_t size) {
    void* moved = allocate(domain, alignment, size);
    const auto& blocks = libraryOf(domain).nativeBlocks;
    if (const auto old = blocks.find(address); moved && old != blocks.end()) {
        std::memcpy(moved, address, std::min<std::size_t>(size, old->second.memory.get() + old->second.size - address));
        release(domain, address);
    }
    return moved;
}

void addNativeMemory(SeamTable& table) {
    constexpr std::size_t kAlignment = alignof(std::max_align_t);
    table.entryPoints()
        .add("SystemNative_Malloc", [](Domain& domain, std::size_t size) { return allocate(domain, kAlignment, size); })
        .add("SystemNative_Calloc",
             [](Domain& domain, std::size_t count, std::size_t size) {
                 return __builtin_mul_overflow(count, size, &size) ? nullptr : allocate(domain, kAlignment, size);
             })
        .add("SystemNative_Realloc", [](Domain& domain, std::byte* address,
                                        std::size_t size) { return reallocate(domain, address, kAlignment, size); })
        .add<release>("SystemNative_Free")
        .add<allocate>("SystemNative_AlignedAlloc")
        .add<reallocate>("SystemNative_AlignedRealloc")
        .add<release>("SystemNative_AlignedFree");
}

U64 allocatedBytes(Domain& domain) { return domain.heap.totalAllocatedBytes(); }

} // namespace

void addMemorySeams(SeamTable& table) {
    addHandles(table);
    addNativeMemory(table);
    table.in("System.GC")
        .constant("int GetMaxGeneration()", kOldestGeneration)
        .add("void GetMemoryInfo(System.GCMemoryInfoData,int)",
             [](Domain& domain, Object* info, I32) {
                 fieldOf<U64>(info, "_highMemoryLoadThresholdBytes") =
                     fieldOf<U64>(info, "_totalAvailableMemoryBytes") = domain.options.heap.limitBytes;
                 fieldOf<U64>(info, "_memoryLoadBytes") = fieldOf<U64>(info, "_totalCommittedBytes") =
                     domain.heap.committedBytes();
                 fieldOf<U64>(info, "_heapSizeBytes") = domain.heap.objectBytes();
                 fieldOf<U64>(info, "_index") = domain.heap.collectionCount();
             })
        .add("void SuppressFinalizeInternal(object)",
             [](Domain& domain, Object* object) { domain.heap.suppressFinalizer(object); })
        .add("int GetGenerationInternal(object)",
             [](Domain& domain, Object* object) { return domain.heap.isMarked(object) ? kOldestGeneration : 0; })
        .add("int _CollectionCount(int,int)",
             [](Domain& domain, I32 generation, I32) {
                 return static_cast<I32>(generation == 0 ? domain.heap.collectionCount()
                                                         : domain.heap.fullCollectionCount());
             })
        .add<allocatedBytes>("long GetAllocatedBytesForCurrentThread()")
        .add<allocatedBytes>("long GetTotalAllocatedBytesApproximate()");
    // The collector has one mode, which is nearest to Interactive, and never compacts.
    table.in("System.Runtime.GCSettings")
        .constant("bool get_IsServerGC()")
        .constant("System.Runtime.GCLatencyMode GetGCLatencyMode()", 1)
        .constant("System.Runtime.GCSettings+SetLatencyModeStatus SetGCLatencyMode(System.Runtime.GCLatencyMode)")
        .constant("System.Runtime.GCLargeObjectHeapCompactionMode GetLOHCompactionMode()", 1)
        .constant("void SetLOHCompactionMode(System.Runtime.GCLargeObjectHeapCompactionMode)");
    // Stacks are scanned conservatively.
    table.in("System.Runtime.GCFrameRegistration")
        .constant("void RegisterForGCReporting(System.Runtime.GCFrameRegistration*)")
        .constant("void UnregisterForGCReporting(System.Runtime.GCFrameRegistration*)");
    // Its finalizer trims pools by the system's memory load, which says nothing about a domain.
    table.in("System.Gen2GcCallback").constant("void Register(System.Func`2<object,bool>,object)");
    table.entryPoints()
        .add("GCInterface_Collect",
             [](Domain& domain, I32 generation, I32, bool) { domain.heap.collect(generation != 0); })
        .add("GCInterface_GetTotalMemory", [](Domain& domain) { return domain.heap.objectBytes(); })
        .add<allocatedBytes>("GCInterface_GetTotalAllocatedBytesPrecise")
        .add("GCInterface_WaitForPendingFinalizers", [](Domain& domain) { libraryOf(domain).pump.runFinalizers(); })
        .add("GCInterface_ReRegisterForFinalize",
             [](Domain& domain, Variable object) {
                 if (object->type->hasFinalizer()) domain.heap.registerFinalizer(object);
             })
        .constant("GCInterface_AddMemoryPressure")
        .constant("GCInterface_RemoveMemoryPressure");
}

} // namespace codicil::vm::corelib
