// What a host does for a domain between its calls: time and garbage.
#include "embed/state.h"
#include "vm/corelib/core_library.h"

namespace codicil {

Result<> Domain::tick(std::chrono::duration<double> elapsed) {
    constexpr std::chrono::years kLongestTick(1);
    if (!(elapsed.count() >= 0 && elapsed <= kLongestTick))
        return Error{ErrorKind::Misuse, "a tick must take from no time to a year"};
    return embed::enter(*state_, [&](vm::Domain& domain) {
        vm::corelib::libraryOf(domain).pump.tick(std::chrono::round<std::chrono::nanoseconds>(elapsed).count());
    });
}

Result<> Domain::collect(std::chrono::nanoseconds budget) {
    return embed::enter(*state_, [&](vm::Domain& domain) {
        const std::int64_t start = vm::monotonicNanoseconds();
        while (vm::monotonicNanoseconds() - start < budget.count() && domain.heap.collectAhead()) {
        }
    });
}

Result<> Domain::collectAll() {
    return embed::enter(*state_, [&](vm::Domain& domain) {
        domain.heap.collect(true);
        vm::corelib::libraryOf(domain).pump.runFinalizers();
    });
}

HeapStatistics Domain::heapStatistics() const {
    const vm::Heap& heap = state_->domain->heap;
    const HeapStatistics& earlier = state_->earlierHeaps;
    return {heap.objectBytes(), heap.committedBytes(), earlier.allocatedBytes + heap.totalAllocatedBytes(),
            earlier.collections + heap.collectionCount(), earlier.fullCollections + heap.fullCollectionCount()};
}

Usage Domain::usage() const { return state_->usage; }

} // namespace codicil
