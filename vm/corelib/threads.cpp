// Threads, locks, atomics, the thread pool and timers, on a domain's one thread.
#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

Pump& pumpOf(Domain& domain) { return libraryOf(domain).pump; }

template <class T>
void write(Domain& domain, T* location, T value) {
    *location = value;
    if constexpr (std::is_pointer_v<T>) domain.heap.recordStore(location);
}

template <class T>
T read(Domain& domain, T* location) {
    if (!location) throwFault(domain, Fault::NullReference);
    return *location;
}

template <class T>
T exchange(Domain& domain, T* location, T value) {
    const T before = read(domain, location);
    write(domain, location, value);
    return before;
}

template <class T>
T compareExchange(Domain& domain, T* location, T value, T comparand) {
    const T before = read(domain, location);
    if (before == comparand) write(domain, location, value);
    return before;
}

template <class T>
T exchangeAdd(Domain& domain, T* location, T value) {
    return exchange<T>(domain, location, read(domain, location) + value);
}

template <class T>
void addExchanges(SeamTable& table, std::string_view type, std::string_view suffix = {}) {
    table.add<exchange<T>>(fmt::format("{0} Exchange{1}({0}&,{0})", type, suffix));
    table.add<compareExchange<T>>(fmt::format("{0} CompareExchange{1}({0}&,{0},{0})", type, suffix));
}

void addAtomics(SeamTable& table) {
    table.in("System.Threading.Interlocked")
        .add<exchangeAdd<U32>>("int ExchangeAdd(int&,int)")
        .add<exchangeAdd<U64>>("long ExchangeAdd(long&,long)");
    addExchanges<std::uint8_t>(table, "byte");
    addExchanges<std::uint16_t>(table, "ushort");
    addExchanges<I32>(table, "int");
    addExchanges<I64>(table, "long");
    addExchanges<Object*>(table, "object", "Object");
    table.entryPoints().constant("Interlocked_MemoryBarrierProcessWide");
}

[[noreturn]] void throwNotEntered(Domain& domain) {
    throwNew(domain, "System.Threading.SynchronizationLockException",
             "Object synchronization method was called from an unsynchronized block of code.");
}

Pump& pumpHolding(Domain& domain, Object* object) {
    if (!pumpOf(domain).isEntered(object)) throwNotEntered(domain);
    return pumpOf(domain);
}

void addMonitors(SeamTable& table) {
    // One is both `true` and EnterHelperResult.Entered; zero is LeaveHelperAction.None.
    table.in("System.Threading.Monitor")
        .add("bool TryEnter_FastPath(object)",
             [](Domain& domain, Object* object) { return pumpOf(domain).enter(object), 1; })
        .add("System.Threading.Monitor+EnterHelperResult TryEnter_FastPath_WithTimeout(object,int)",
             [](Domain& domain, Object* object, I32) { return pumpOf(domain).enter(object), 1; })
        .add("System.Threading.Monitor+LeaveHelperAction Exit_FastPath(object)",
             [](Domain& domain, Object* object) {
                 if (!pumpOf(domain).exit(object)) throwNotEntered(domain);
                 return 0;
             })
        .add("bool IsEnteredNative(object)",
             [](Domain& domain, Object* object) { return pumpOf(domain).isEntered(object); })
        .entryPoints()
        .add("Monitor_Wait", [](Domain& domain, Variable object,
                                I32 timeout) { return pumpHolding(domain, object).waitForPulse(object, timeout); })
        .add("Monitor_Pulse", [](Domain& domain, Variable object) { pumpHolding(domain, object).pulse(object, false); })
        .add("Monitor_PulseAll",
             [](Domain& domain, Variable object) { pumpHolding(domain, object).pulse(object, true); })
        .constant("Monitor_GetLockContentionCount");
}

/// An event, a mutex or a semaphore. Its handle is a GC handle to a long[] that holds this, so that it counts as heap.
struct Signal {
    I32 count;
    I32 maximum;
    I64 staysSet;

    static Signal& of(Domain& domain, Handle* handle) {
        // A WaitHandle whose constructor has not run holds one of these.
        if (!handle || reinterpret_cast<std::intptr_t>(handle) == -1)
            throwNew(domain, "System.InvalidOperationException", "The handle is invalid.");
        return elementsOf<Signal>(handle->target)[0];
    }
};

Handle* newSignal(Domain& domain, const char16_t* name, Signal signal) {
    if (name) throwUnsupported(domain, "A named event, mutex or semaphore");
    Handle* handle =
        domain.heap.newHandle(Handle::Kind::Strong, newVector(domain, domain.types.primitive(ElementType::I8), 2));
    Signal::of(domain, handle) = signal;
    libraryOf(domain).lastError = 0;
    return handle;
}

bool releaseHandle(Domain& domain, Handle* handle, I32 count, I32* before) {
    Signal& signal = Signal::of(domain, handle);
    if (count > signal.maximum - signal.count) return false;
    if (before) *before = signal.count;
    signal.count += count;
    return true;
}

I32 waitForSignals(Domain& domain, Handle** first, I32 count, bool waitsForAll, I32 timeout) {
    constexpr I32 kTimedOut = 258;
    const std::span<Handle*> handles(first, count);
    const auto isSet = [&](Handle* handle) { return Signal::of(domain, handle).count > 0; };
    if (!pumpOf(domain).runUntil(
            [&] { return waitsForAll ? std::ranges::all_of(handles, isSet) : std::ranges::any_of(handles, isSet); },
            timeout))
        return kTimedOut;
    const auto index = std::ranges::find_if(handles, isSet) - handles.begin();
    for (Handle* handle : waitsForAll ? handles : handles.subspan(index, 1))
        if (Signal::of(domain, handle).staysSet == 0) --Signal::of(domain, handle).count;
    return static_cast<I32>(index);
}

void addWaitHandles(SeamTable& table) {
    constexpr U32 kManualReset = 1, kInitiallySet = 2;
    table.entryPoints()
        .add("CreateEventExW",
             [](Domain& domain, void*, const char16_t* name, U32 flags, U32) {
                 return newSignal(domain, name, {(flags & kInitiallySet) != 0, 1, flags & kManualReset});
             })
        .add("CreateSemaphoreExW",
             [](Domain& domain, void*, I32 count, I32 maximum, const char16_t* name, U32, U32) {
                 return newSignal(domain, name, {count, maximum, 0});
             })
        // The one thread can always take a mutex again, so its count starts high and only tells whether it is held.
        .add("PAL_CreateMutexW",
             [](Domain& domain, bool isOwned, const char16_t* name, I32, void*, U32) {
                 return newSignal(domain, name, {INT32_MAX - isOwned, INT32_MAX, 0});
             })
        .add("ReleaseMutex", [](Domain& domain, Handle* handle) { return releaseHandle(domain, handle, 1, nullptr); })
        .add("SetEvent", [](Domain& domain, Handle* handle) { return Signal::of(domain, handle).count = 1; })
        .add("ResetEvent", [](Domain& domain, Handle* handle) { return Signal::of(domain, handle).count = 0, true; })
        .add<releaseHandle>("ReleaseSemaphore")
        .add("CloseHandle", [](Domain& domain, Handle* handle) { return domain.heap.freeHandle(handle), true; })
        .add("WaitHandle_WaitOneCore", [](Domain& domain, Handle* handle, I32 timeout,
                                          I32) { return waitForSignals(domain, &handle, 1, false, timeout); })
        .add<waitForSignals>("WaitHandle_WaitMultipleIgnoringSyncContext");
}

} // namespace

void addThreadSeams(SeamTable& table) {
    addAtomics(table);
    addMonitors(table);
    addWaitHandles(table);

    table.entryPoints()
        .add("ThreadNative_GetCurrentThread",
             [](Domain& domain, Variable thread) { thread = pumpOf(domain).currentThread(); })
        .add("ThreadNative_Sleep",
             [](Domain& domain, I32 timeout) { pumpOf(domain).runUntil([] { return false; }, timeout); })
        .add("ThreadNative_YieldThread", [](Domain& domain) { return pumpOf(domain).runOne(); })
        .constant("SystemNative_LowLevelMonitor_Create", 1)
        .constant("SystemNative_LowLevelMonitor_Destroy")
        .constant("SystemNative_LowLevelMonitor_Acquire")
        .constant("SystemNative_LowLevelMonitor_Release")
        .constant("ThreadNative_SpinWait")
        .constant("ThreadNative_InformThreadNameChange")
        .constant("ThreadNative_GetIsBackground")
        .constant("ThreadNative_SetIsBackground")
        .add("ThreadNative_SetPriority",
             [](Variable thread, I32 priority) { fieldOf<I32>(thread, "_priority") = priority; })
        .constant("ThreadNative_GetThreadState")
        .constant("ThreadNative_GetCurrentOSThreadId", 1)
        .constant("SystemNative_TryGetUInt32OSThreadId", 1)
        .constant("SystemNative_SchedGetCpu")
        .constant("Environment_GetProcessorCount", 1);
    table.in("System.Environment").constant("int get_CurrentManagedThreadId()", 1);
    table.in("System.Threading.Thread")
        .constant("int GetCurrentProcessorId()")
        .constant("int get_OptimalMaxSpinWaitsPerSpinIteration()", 1)
        .constant("void ResetThreadPoolThread()");

    // Dispatch returns after each work item, so that a wait can look at its condition.
    table.in("System.Threading.ThreadPool")
        .add("void RequestWorkerThread()", [](Domain& domain) { pumpOf(domain).requestWorker(); })
        .constant("bool NotifyWorkItemComplete(object,int)")
        .constant("void NotifyWorkItemProgress()")
        .constant("bool NotifyThreadBlocked()")
        .constant("object GetOrCreateThreadLocalCompletionCountObject()");
    table.in("System.Threading.TimerQueue")
        .add("bool SetTimer(uint)", [](Domain& domain, Object* queue, U32 milliseconds) {
            return pumpOf(domain).setTimer(queue, milliseconds), true;
        });
}

} // namespace codicil::vm::corelib
