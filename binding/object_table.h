// The host objects that scripts refer to. A script holds a key: an index, below a number that is never used twice. So
// a key that has outlived its object finds nothing, and no script ever holds an address.
#pragma once

#include "binding/catalog.h"

#include <atomic>
#include <mutex>

namespace codicil::binding {

using ObjectKey = std::uint64_t;

struct ObjectRecord {
    ObjectKey key;       ///< Zero if the record is free.
    const Lineage* type; ///< The most derived class that the object is known to have.
    std::byte* root;     ///< Its address as its root class.
    std::size_t holders; ///< How many domains have a stand-in for it.

    [[nodiscard]] const TypeDeclaration& declaration() const {
        return *static_cast<const TypeDeclaration*>(__atomic_load_n(&type, __ATOMIC_RELAXED));
    }
};

/// Tells objects apart, even where one is the first member of another.
struct ObjectIdentity {
    std::byte* root;
    const Lineage* rootClass;

    ObjectIdentity(const Lineage& type, void* object)
        : root(static_cast<std::byte*>(object) - type.fromRoot), rootClass(type.ancestors[0]) {}
    bool operator==(const ObjectIdentity&) const = default;

    struct Hash {
        std::size_t operator()(const ObjectIdentity& identity) const {
            return reinterpret_cast<std::uintptr_t>(identity.root);
        }
    };
};

/// One for each runtime. Any thread may use it; `find` takes no lock. A function that returns an owner has given it
/// up, so that the object's destructor runs outside the lock.
class ObjectTable {
public:
    /// Its pages cost nothing until they are used.
    explicit ObjectTable(std::size_t capacity);

    /// Null if the object is gone.
    [[nodiscard]] const ObjectRecord* find(ObjectKey key) const {
        const ObjectRecord& record = records_[key & indexMask_];
        return __atomic_load_n(&record.key, __ATOMIC_ACQUIRE) == key ? &record : nullptr;
    }

    /// Adds a holder. `owner`, if any, is kept for as long as there is one. Returns zero if the table is full.
    ObjectKey acquire(const TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner);
    std::shared_ptr<void> release(ObjectKey key);
    std::shared_ptr<void> invalidate(const ObjectIdentity& identity);
    /// Null if the object is borrowed.
    [[nodiscard]] std::shared_ptr<void> ownerOf(ObjectKey key) const;

    [[nodiscard]] const ObjectRecord* records() const { return records_.get(); }
    [[nodiscard]] std::uint64_t indexMask() const { return indexMask_; }

private:
    struct Entry {
        ObjectRecord* record;
        std::shared_ptr<void> owner;
    };
    struct Free {
        void operator()(ObjectRecord* records) const { std::free(records); }
    };

    static ObjectIdentity identityOf(const ObjectRecord& record) { return {*record.type->ancestors[0], record.root}; }
    std::shared_ptr<void> remove(const ObjectIdentity& identity);

    std::uint64_t indexMask_;
    std::unique_ptr<ObjectRecord[], Free> records_;
    mutable std::mutex mutex_;
    std::unordered_map<ObjectIdentity, Entry, ObjectIdentity::Hash> entries_;
    std::vector<ObjectRecord*> free_;
    std::size_t used_ = 1;
    std::uint64_t generation_ = 0;
};

} // namespace codicil::binding
