#include "embed/stand_ins.h"

#include "vm/types/casts.h"

namespace codicil::embed {
namespace {

/// About what the tables spend on one object.
constexpr std::size_t kEntryBytes = 192;

void setKey(Object* standIn, binding::ObjectKey key) { vm::writeAs(standIn->data(), key); }

} // namespace

StandIns::~StandIns() {
    for (const auto& [identity, entry] : entries_) release(entry.key);
}

void StandIns::release(binding::ObjectKey key) {
    if (std::shared_ptr<void> owner = table().release(key)) doomed_.push_back(std::move(owner));
}

void StandIns::forget(const Entry& entry) {
    release(entry.key);
    heap_.freeHandle(entry.standIn);
    heap_.refundExternal(entry.chargedBytes);
}

Object* StandIns::standInFor(const binding::TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner,
                             Object* blank) {
    const binding::ObjectIdentity identity(type, object);
    const auto found = entries_.find(identity);
    const Entry old = found != entries_.end() ? found->second : Entry{};
    Object* const known = old.standIn && !blank && table().find(old.key) ? old.standIn->target : nullptr;
    if (known && old.type->derivesFrom(type) && (old.isOwning || !owner)) return known;

    // All that can fail comes before the table is changed, or after the entry is there to be swept.
    const bool isOwning = owner || (known && old.isOwning);
    const std::size_t bytes = kEntryBytes + (isOwning ? type.facts.size : 0);
    heap_.chargeExternal(bytes);
    bytesSinceCollection_ += bytes;
    const binding::ObjectKey key = table().acquire(type, object, owner);
    if (key == 0) return heap_.refundExternal(bytes), nullptr;
    const binding::TypeDeclaration& actual = table().find(key)->declaration();
    Object* standIn = key == old.key && known ? known : blank;
    const auto hold = [&] { return heap_.newHandle(vm::Handle::Kind::WeakTrackingResurrection, standIn); };
    Entry& entry = entries_[identity] = {key, hold(), &actual, bytes, isOwning};
    if (old.standIn) forget(old);

    if (!standIn) {
        standIn = heap_.allocate(types_.of(actual));
        heap_.freeHandle(std::exchange(entry.standIn, hold()));
    } else if (standIn == known && standIn->type == types_.of(*old.type)) {
        // The object has turned out to be of a derived class. All stand-ins have one layout, so it keeps its identity.
        standIn->type = types_.of(actual);
    }
    setKey(standIn, key);
    return standIn;
}

void StandIns::dispose(Object* standIn) {
    const binding::ObjectRecord* record = recordOf(standIn);
    setKey(standIn, 0);
    if (!record) return;
    const auto found = entries_.find({*record->declaration().ancestors[0], record->root});
    if (found == entries_.end() || found->second.standIn->target != standIn) return;
    forget(found->second);
    entries_.erase(found);
    sweep();
}

void StandIns::adopt(const StandIns& old, binding::FunctionRef<Object*(Object*)> copyOf) {
    for (const auto& [identity, entry] : old.entries_) {
        Object* copy = copyOf(entry.standIn->target);
        if (!copy || !table().find(entry.key) || !vm::isAssignable(copy->type, types_.of(*entry.type))) continue;
        standInFor(*entry.type, identity.root + entry.type->fromRoot,
                   entry.isOwning ? table().ownerOf(entry.key) : nullptr, copy);
    }
}

void StandIns::collectIfDue() {
    const std::size_t limit = state_.domain->options.heap.limitBytes;
    if (state_.depth == 1 && bytesSinceCollection_ > limit / 16) heap_.collect(heap_.committedBytes() > limit / 2);
    sweep();
}

void StandIns::sweepSlowly() {
    if (state_.depth > 1) return;
    if (std::exchange(sweptAt_, heap_.collectionCount()) != heap_.collectionCount()) {
        bytesSinceCollection_ = 0;
        std::erase_if(entries_, [&](const auto& item) {
            const Entry& entry = item.second;
            const bool isDead = !entry.standIn->target || !table().find(entry.key);
            if (isDead) forget(entry);
            return isDead;
        });
    }
    // A destructor may call the script, and so come back here.
    const std::vector<std::shared_ptr<void>> due = std::exchange(doomed_, {});
}

} // namespace codicil::embed
