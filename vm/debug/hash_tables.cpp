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

I32 countOf(Domain& domain, Object* table, Type* collection) {
    return invoke(domain, entryOf(domain, table, collection, "get_Count"), table).primitive.int32;
}

/// `collection` has Count and CopyTo.
Object* itemsOf(Domain& domain, Object* table, Type* collection, Type* item) {
    Object* items = corelib::newVector(domain, item, countOf(domain, table, collection));
    invoke(domain, entryOf(domain, table, collection, "CopyTo"), table, items, I32{0});
    return items;
}

std::byte* itemAt(Object* items, std::size_t index) {
    return items->bytes() + kArrayDataOffset + index * items->type->elementSize;
}

/// An item is its own key, or a pair that starts with it.
bool hasNullKey(Object* items, std::size_t index) {
    Type* item = items->type->element;
    const bool isPair = item->kind == TypeKind::Struct && item->module->isFramework &&
                        (simpleNameOf(item) == "KeyValuePair`2" || simpleNameOf(item) == "DictionaryEntry");
    return (isPair ? typeOf(&layOut(item)->fields[0]) : item)->isReference() &&
           !readAs<Object*>(itemAt(items, index) + (isPair ? item->fields[0].offset : 0));
}

/// Returns how many it has added, which leaves out those whose keys have been lost.
template <class Add>
I32 refill(Domain& domain, Object* table, Object* items, Method* clear, bool keepsNull, const Add& add) {
    invoke(domain, clear, table);
    I32 count = 0;
    for (std::size_t i = 0; i < lengthOf(items); ++i)
        if (keepsNull || !hasNullKey(items, i)) add(itemAt(items, i)), ++count;
    return count;
}

bool isInOrder(Domain& domain, Object* table, Type* type, Object* items, bool keepsNull) {
    Object* comparer = invoke(domain, requireMethod(type, "get_Comparer"), table).refValue;
    Method* compare =
        entryOf(domain, comparer, generic(domain, "System.Collections.Generic.IComparer`1", type->arguments.first(1)),
                "Compare");
    const std::uint32_t keyAt = type->arguments.size() == 1 ? 0 : layOut(items->type->element)->fields[0].offset;
    for (std::size_t i = 0; i < lengthOf(items); ++i) {
        if (!keepsNull && hasNullKey(items, i)) return false;
        if (i == 0) continue;
        void* const keys[] = {itemAt(items, i - 1) + keyAt, itemAt(items, i) + keyAt};
        if (readAs<I32>(invokeIndirectly(domain, compare, comparer, keys)->data()) >= 0) return false;
    }
    return true;
}

} // namespace

HashTable hashTableIn(Type* type, CopyPlanner& planner) {
    for (; type; type = parentOf(type)) {
        if (type->kind != TypeKind::Class || !type->module->isFramework) continue;
        const std::string name = definitionNameOf(type);
        for (const auto& [known, kind] : kTables)
            if (name == known) return {kind, type, !type->arguments.empty() && isStable(type->arguments[0], planner)};
    }
    return {};
}

void rehash(Domain& domain, Object* table, Type* type, const HashTable& description) {
    if (description.kind == HashTable::Kind::Chained) return relink(domain, table, type, description.hasStableKeys);
    if (description.kind == HashTable::Kind::Hashtable) {
        Type* pair = domain.types.core("System.Collections.DictionaryEntry");
        refill(domain, table, itemsOf(domain, table, domain.types.core("System.Collections.ICollection"), pair),
               entryOf(domain, table, type, "Clear"), false, [&](std::byte* item) {
                   invoke(domain, entryOf(domain, table, type, "Add"), table,
                          readAs<Object*>(item + pair->fields[0].offset),
                          readAs<Object*>(item + pair->fields[1].offset));
               });
        return;
    }
    Type* pair = type->arguments.size() == 1
                     ? type->arguments[0]
                     : generic(domain, "System.Collections.Generic.KeyValuePair`2", type->arguments);
    Type* collection = generic(domain, "System.Collections.Generic.ICollection`1", {&pair, 1});
    Object* items = itemsOf(domain, table, collection, pair);
    const bool isSorted = description.kind == HashTable::Kind::Sorted;
    // Such a key cannot have been lost.
    const bool keepsNull = description.hasStableKeys;
    if (isSorted && isInOrder(domain, table, type, items, keepsNull)) return;
    Method* add = entryOf(domain, table, collection, "Add");
    const I32 added =
        refill(domain, table, items, entryOf(domain, table, collection, "Clear"), keepsNull, [&](void* item) {
            invokeIndirectly(domain, add, table, {&item, 1});
        });
    // The other collections throw by themselves.
    if (isSorted && countOf(domain, table, collection) != added)
        throwNew(domain, "System.ArgumentException", fmt::format("Two items of a {} are now equal.", nameOf(type)));
}

} // namespace codicil::vm
