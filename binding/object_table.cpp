#include "binding/object_table.h"

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace codicil::binding {
namespace {

const TypeDeclaration& dynamicTypeOf(const TypeDeclaration& type, std::byte* root) {
    for (const TypeDeclaration* derived : type.derived)
        if (derived->isInstance && derived->isInstance(root + type.fromRoot)) return dynamicTypeOf(*derived, root);
    return type;
}

} // namespace

ObjectTable::ObjectTable(std::size_t capacity)
    : indexMask_(std::bit_ceil(std::min<std::size_t>(capacity, 1 << 28) + 1) - 1),
      records_(static_cast<ObjectRecord*>(std::calloc(indexMask_ + 1, sizeof(ObjectRecord)))) {
    if (!records_) throw std::bad_alloc();
    // The first record is never used. It matches no key that selects it, and so not the key zero.
    records_[0].key = 1;
}

ObjectKey ObjectTable::acquire(const TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner) {
    const ObjectIdentity identity(type, object);
    std::shared_ptr<void> stale;
    const std::lock_guard lock(mutex_);
    auto found = entries_.find(identity);
    if (found != entries_.end()) {
        const Lineage*& known = found->second.record->type;
        if (type.derivesFrom(*known)) {
            __atomic_store_n(&known, &type, __ATOMIC_RELAXED);
        } else if (!known->derivesFrom(type)) {
            // Another object has taken the place of one that was not invalidated.
            stale = remove(identity);
            found = entries_.end();
        }
    }
    if (found == entries_.end()) {
        if (free_.empty() && used_ > indexMask_) return 0;
        if (free_.empty()) free_.push_back(&records_[used_++]);
        ObjectRecord* record = free_.back();
        found = entries_.emplace(identity, Entry{record, nullptr}).first;
        free_.pop_back();
        record->type = &dynamicTypeOf(type, identity.root);
        record->root = identity.root;
        record->holders = 0;
        __atomic_store_n(&record->key, ++generation_ * (indexMask_ + 1) + (record - records_.get()), __ATOMIC_RELEASE);
    }
    Entry& entry = found->second;
    if (!entry.owner) entry.owner = owner;
    ++entry.record->holders;
    return entry.record->key;
}

std::shared_ptr<void> ObjectTable::release(ObjectKey key) {
    const std::lock_guard lock(mutex_);
    ObjectRecord& record = records_[key & indexMask_];
    return record.key == key && --record.holders == 0 ? remove(identityOf(record)) : nullptr;
}

std::shared_ptr<void> ObjectTable::invalidate(const ObjectIdentity& identity) {
    const std::lock_guard lock(mutex_);
    return remove(identity);
}

std::shared_ptr<void> ObjectTable::ownerOf(ObjectKey key) const {
    const std::lock_guard lock(mutex_);
    const ObjectRecord* record = find(key);
    return record ? entries_.at(identityOf(*record)).owner : nullptr;
}

std::shared_ptr<void> ObjectTable::remove(const ObjectIdentity& identity) {
    auto node = entries_.extract(identity);
    if (!node) return nullptr;
    __atomic_store_n(&node.mapped().record->key, 0, __ATOMIC_RELEASE);
    free_.push_back(node.mapped().record);
    return std::move(node.mapped().owner);
}

} // namespace codicil::binding
