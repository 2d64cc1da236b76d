#include "vm/debug/hash_tables.h"

#include "vm/corelib/managed.h"

namespace codicil::vm {
namespace {

constexpr std::pair<std::string_view, HashTable::Kind> kTables[] = {
    {"System.Collections.Generic.Dictionary`2", HashTable::Kind::Chained},
    {"System.Collections.Generic.HashSet`1", HashTable::Kind::Chained},
    {"System.Collections.Generic.OrderedDictionary`2", HashTable::Kind::Refilled},
    {"System.Collections.Concurrent.ConcurrentDictionary`2", HashTable::Kind::Refilled},
    {"System.Collections.Generic.SortedList`2", HashTable::Kind::Sorted},
    {"System.Collections.Generic.SortedSet`1", HashTable::Kind::Sorted}, // A SortedDictionary has one of pairs.
    {"System.Collections.Hashtable", HashTable::Kind::Hashtable},
    {"System.Collections.Frozen.FrozenDictionary`2", HashTable::Kind::Sealed},
    {"System.Collections.Frozen.FrozenSet`1", HashTable::Kind::Sealed},
    {"System.Collections.Immutable.ImmutableDictionary`2", HashTable::Kind::Sealed},
    {"System.Collections.Immutable.ImmutableDictionary`2+Builder", HashTable::Kind::Sealed},
    {"System.Collections.Immutable.ImmutableHashSet`1", HashTable::Kind::Sealed},
    {"System.Collections.Immutable.ImmutableHashSet`1+Builder", HashTable::Kind::Sealed},
    {"System.Linq.Lookup`2", HashTable::Kind::Sealed},
    {"System.Runtime.CompilerServices.ConditionalWeakTable`2", HashTable::Kind::Sealed},
};

bool isStable(Type* key, CopyPlanner& planner) {
    if (key->kind == TypeKind::Enum) return !planner.changeOf(key);
    if (key->elementType == ElementType::String) return true;
    if (!key->isValueType() || !key->module->isFramework) return false;
    // Without an override, a struct's hash takes in the address of its type.
    return findMethod(key, "GetHashCode", 0) &&
           std::ranges::all_of(key->arguments, [&](Type* part) { return isStable(part, planner); }) &&
           (!key->arguments.empty() || !holdsReferences(key));
}

bool hasChangedEnum(Type* key, CopyPlanner& planner) {
    if (key->kind == TypeKind::Enum) return planner.changeOf(key) != nullptr;
    return key->isValueType() &&
           std::ranges::any_of(key->arguments, [&](Type* part) { return hasChangedEnum(part, planner); });
}

Type* generic(Domain& domain, std::string_view name, TypeList arguments) {
    return domain.types.instantiate(domain.types.core(name), arguments);
}

Method* entryOf(Domain& domain, Object* object, Type* owner, std::string_view name) {
    return findVirtualEntry(domain, object->type, requireMethod(owner, name));
}

/// A subclass may have fields of the same names.
template <class T>
T& partOf(Object* table, Type* type, std::string_view name) {
    return *reinterpret_cast<T*>(table->bytes() + requireField(type, name)->offset);
}

void relink(Domain& domain, Object* table, Type* type, bool hasStableKeys) {
    constexpr I32 kStartOfFreeList = -3;
    Type* key = type->arguments[0];
    Object*& comparerField = partOf<Object*>(table, type, "_comparer");
    Object* comparer = comparerField;
    if (hasStableKeys && (comparer ? comparer->type->module->isFramework : key->isValueType())) return;
    if (!comparer) {
        Type* defaults = generic(domain, "System.Collections.Generic.EqualityComparer`1", {&key, 1});
        comparer = invoke(domain, requireMethod(defaults, "get_Default")).refValue;
        if (key->isReference()) domain.heap.store(&comparerField, comparer);
    }
    // These stay the same even if a script's GetHashCode changes the table.
    Object *entries = partOf<Object*>(table, type, "_entries"), *buckets = partOf<Object*>(table, type, "_buckets");
    if (!entries || !buckets) return;
    const std::uint32_t count = std::min(partOf<U32>(table, type, "_count"), lengthOf(entries));

    const bool isSet = type->arguments.size() == 1;
    const auto offsetOf = [&](std::string_view name) { return requireField(entries->type->element, name)->offset; };
    const std::uint32_t hashAt = offsetOf(isSet ? "HashCode" : "hashCode"), nextAt = offsetOf(isSet ? "Next" : "next"),
                        keyAt = offsetOf(isSet ? "Value" : "key");
    Method* getHash = entryOf(
        domain, comparer, generic(domain, "System.Collections.Generic.IEqualityComparer`1", {&key, 1}), "GetHashCode");
    std::ranges::fill(elementsOf<I32>(buckets), 0);
    for (std::uint32_t i = 0; i < count; ++i) {
        std::byte* entry = entries->bytes() + kArrayDataOffset + std::size_t{i} * entries->type->elementSize;
        if (readAs<I32>(entry + nextAt) < -1) continue;
        const bool isNull = key->isReference() && !readAs<Object*>(entry + keyAt);
        // A set can hold null, whose hash is zero.
        if (isNull && (!isSet || readAs<U32>(entry + hashAt) != 0)) {
            std::memset(entry, 0, entries->type->elementSize);
            writeAs(entry + nextAt, kStartOfFreeList - std::exchange(partOf<I32>(table, type, "_freeList"), i));
            ++partOf<I32>(table, type, "_freeCount");
            continue;
        }
        void* const arguments[] = {entry + keyAt};
        const U32 hash = isNull ? 0 : readAs<U32>(invokeIndirectly(domain, getHash, comparer, arguments)->data());
        writeAs(entry + hashAt, hash);
        writeAs(entry + nextAt, std::exchange(elementsOf<I32>(buckets)[hash % lengthOf(buckets)], i + 1) - 1);
    }
}

/// `collection` has Count and CopyTo, and `pair` starts with a key if it is a struct.
template <class Add>
void refill(Domain& domain, Object* table, Type* collection, Type* pair, Method* clear, const Add& add) {
    const I32 count = invoke(domain, entryOf(domain, table, collection, "get_Count"), table).primitive.int32;
    Object* pairs = corelib::newVector(domain, pair, count);
    invoke(domain, entryOf(domain, table, collection, "CopyTo"), table, pairs, I32{0});
    invoke(domain, clear, table);
    Field* key = pair->kind == TypeKind::Struct && !layOut(pair)->fields.empty() ? &pair->fields[0] : nullptr;
    for (std::size_t i = 0; i < lengthOf(pairs); ++i) {
        std::byte* item = pairs->bytes() + kArrayDataOffset + i * pairs->type->elementSize;
        if (!key || key->isStatic() || !typeOf(key)->isReference() || readAs<Object*>(item + key->offset)) add(item);
    }
}

} // namespace

HashTable hashTableIn(Type* type, CopyPlanner& planner) {
    for (; type; type = parentOf(type)) {
        if (type->kind != TypeKind::Class || !type->module->isFramework) continue;
        const std::string name = definitionNameOf(type);
        for (const auto& [known, kind] : kTables)
            if (name == known && (kind != HashTable::Kind::Sorted || hasChangedEnum(type->arguments[0], planner)))
                return {kind, type, !type->arguments.empty() && isStable(type->arguments[0], planner)};
    }
    return {};
}

void rehash(Domain& domain, Object* table, Type* type, const HashTable& description) {
    if (description.kind == HashTable::Kind::Chained) return relink(domain, table, type, description.hasStableKeys);
    if (description.kind == HashTable::Kind::Hashtable) {
        Type* pair = domain.types.core("System.Collections.DictionaryEntry");
        return refill(domain, table, domain.types.core("System.Collections.ICollection"), pair,
                      entryOf(domain, table, type, "Clear"), [&](std::byte* item) {
                          invoke(domain, entryOf(domain, table, type, "Add"), table,
                                 readAs<Object*>(item + pair->fields[0].offset),
                                 readAs<Object*>(item + pair->fields[1].offset));
                      });
    }
    Type* pair = type->arguments.size() == 1
                     ? type->arguments[0]
                     : generic(domain, "System.Collections.Generic.KeyValuePair`2", type->arguments);
    Type* collection = generic(domain, "System.Collections.Generic.ICollection`1", {&pair, 1});
    Method* add = entryOf(domain, table, collection, "Add");
    refill(domain, table, collection, pair, entryOf(domain, table, collection, "Clear"), [&](void* item) {
        invokeIndirectly(domain, add, table, {&item, 1});
    });
}

} // namespace codicil::vm
