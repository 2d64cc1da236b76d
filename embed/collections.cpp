#include "embed/collections.h"

#include "vm/runtime/exceptions.h"
#include "vm/runtime/helpers.h"
#include "vm/types/casts.h"
#include "vm/types/layout.h"
#include "vm/types/resolve.h"

#include <alloca.h>

namespace codicil::embed {
namespace {

using binding::Cursor;
using binding::Kind;
using binding::TypeInfo;
using Entry = binding::ScriptValues::Entry;
using vm::readAs;
using vm::writeAs;

bool isHashed(Kind kind) { return kind == Kind::Set || kind == Kind::Map; }
bool isStruct(Kind kind) { return kind >= Kind::Pair || kind == Kind::Optional; }

std::byte* bytesAt(const Cursor& cursor) { return static_cast<std::byte*>(cursor.place.variable); }
Object* objectAt(const Cursor& cursor) { return readAs<Object*>(cursor.place.variable); }
std::int32_t intAt(const std::byte* address) { return readAs<std::int32_t>(address); }

std::byte* elementAt(void* storage, std::size_t index) {
    auto* array = static_cast<Object*>(storage);
    return array->bytes() + vm::kArrayDataOffset + index * array->type->elementSize;
}

void addMemberOffsets(vm::Type* tuple, std::uint32_t start, std::vector<std::uint32_t>& offsets) {
    for (vm::Field& field : layOut(tuple)->fields) {
        if (field.name == "Rest") addMemberOffsets(typeOf(&field), start + field.offset, offsets);
        else if (!field.isStatic()) offsets.push_back(start + field.offset);
    }
}

} // namespace

vm::Type* Collections::genericOf(std::string_view name, const TypeInfo& view) {
    return complete(domain_.types.instantiate(domain_.types.core(name), types_.of(view)->arguments));
}

const Collections::Layout& Collections::layoutOf(Cursor& cursor) {
    if (last_.first != &cursor.type) {
        auto found = layouts_.find(&cursor.type);
        if (found == layouts_.end()) found = layouts_.emplace(&cursor.type, describe(cursor.type)).first;
        last_ = {&cursor.type, &found->second};
    }
    cursor.layout = last_.second;
    return *last_.second;
}

Collections::Layout Collections::describe(const TypeInfo& type) {
    if (isHashed(type.kind)) return describeHashed(type);
    Layout layout;
    layout.type =
        type.kind == Kind::View ? genericOf("System.Collections.Generic.List`1", type) : complete(types_.of(type));
    if (type.kind == Kind::Optional) {
        layout.members = {layout.type->isNullable ? nullableValueOffset(layout.type) : 0};
    } else if (isStruct(type.kind)) {
        addMemberOffsets(layout.type, 0, layout.members);
    } else if (type.kind == Kind::Array) {
        layout.storage = layout.type;
    } else {
        vm::Field* items = requireField(layout.type, "_items");
        layout.storage = complete(typeOf(items));
        layout.storageField = items->offset;
        layout.countField = requireField(layout.type, "_size")->offset;
    }
    return layout;
}

Collections::Layout Collections::describeHashed(const TypeInfo& type) {
    const bool isMap = type.kind == Kind::Map;
    Layout layout;
    layout.type = complete(types_.of(type));
    vm::Field* entries = requireField(layout.type, "_entries");
    vm::Type* entry = complete(typeOf(entries))->element;
    layout.storageField = entries->offset;
    layout.countField = requireField(layout.type, "_count")->offset;
    layout.freeCountField = requireField(layout.type, "_freeCount")->offset;
    layout.bucketsField = requireField(layout.type, "_buckets")->offset;
    layout.hashCode = requireField(entry, isMap ? "hashCode" : "HashCode")->offset;
    layout.next = requireField(entry, isMap ? "next" : "Next")->offset;
    layout.key = requireField(entry, isMap ? "key" : "Value")->offset;
    layout.value = requireField(entry, isMap ? "value" : "Value")->offset;
    layout.keySize = valueSizeOf(layout.type->arguments.front());
    layout.valueSize = valueSizeOf(layout.type->arguments.back());
    layout.constructor = requireConstructor(layout.type, {types_.of(TypeCode::Int32)});
    layout.add = isMap ? requireMethod(layout.type, "TryAdd", 2) : requireMethod(layout.type, "Add", 1);
    const TypeCode key = (isMap ? type.keyType : type.elementType)->code;
    layout.hashesToItself = key == TypeCode::Int32 || key == TypeCode::UInt32;
    return layout;
}

Object* Collections::listOf(const TypeInfo& view, Object* items) {
    vm::Type* type = genericOf("System.Collections.Generic.List`1", view);
    if (items->type == type) return items;
    Object* list = domain_.heap.allocate(type);
    invoke(domain_, requireConstructor(type, {genericOf("System.Collections.Generic.IEnumerable`1", view)}), list,
           items);
    return list;
}

bool Collections::open(Cursor& cursor) {
    const TypeInfo& type = cursor.type;
    const Layout& layout = layoutOf(cursor);
    if (isStruct(type.kind)) {
        if (type.kind != Kind::Optional) cursor.count = type.length;
        else cursor.count = layout.type->isNullable ? *bytesAt(cursor) != std::byte{0} : objectAt(cursor) != nullptr;
        return true;
    }
    Object* object = objectAt(cursor);
    if (!object)
        return problems_.failNull(type.kind == Kind::Map     ? "a dictionary"
                                  : type.kind == Kind::Set   ? "a set"
                                  : type.kind == Kind::Array ? "an array"
                                                             : "a list");
    if (type.kind == Kind::View) object = listOf(type, object);

    Object* storage = type.kind == Kind::Array ? object : readAs<Object*>(object->bytes() + layout.storageField);
    const std::uint32_t capacity = storage ? vm::lengthOf(storage) : 0;
    const auto used = type.kind == Kind::Array ? capacity : readAs<std::uint32_t>(object->bytes() + layout.countField);
    const auto unused = isHashed(type.kind) ? readAs<std::uint32_t>(object->bytes() + layout.freeCountField) : 0;
    // Reflection, or an abort in the middle of a change, can leave the fields at odds.
    if (used > capacity || unused > used) return problems_.fail("the collection is corrupt");
    cursor.count = used - unused;
    cursor.storage = storage;
    if (storage && !isHashed(type.kind) && type.elementType->isPlain()) cursor.plainData = elementAt(storage, 0);
    else domain_.countdown -= used;
    return true;
}

bool Collections::forEach(Cursor& cursor, Entry visit) {
    const Layout& layout = *static_cast<const Layout*>(cursor.layout);
    const Kind kind = cursor.type.kind;
    if (!isHashed(kind)) {
        for (std::size_t i = 0; i < cursor.count; ++i)
            if (!visit({}, {isStruct(kind) ? bytesAt(cursor) + layout.members[i] : elementAt(cursor.storage, i)}))
                return false;
        return true;
    }
    const std::int32_t used = intAt(objectAt(cursor)->bytes() + layout.countField);
    std::size_t remaining = cursor.count;
    for (std::int32_t i = 0; i < used && remaining != 0; ++i) {
        std::byte* entry = elementAt(cursor.storage, i);
        // An entry that has been removed has a link below -1.
        if (intAt(entry + layout.next) < -1) continue;
        --remaining;
        if (!visit({entry + layout.key}, {entry + layout.value})) return false;
    }
    return true;
}

bool Collections::create(Cursor& cursor) {
    const TypeInfo& type = cursor.type;
    const Layout& layout = layoutOf(cursor);
    vm::Heap& heap = domain_.heap;
    if (isStruct(type.kind)) {
        std::memset(bytesAt(cursor), 0, valueSizeOf(layout.type));
        if (layout.type->isNullable) *bytesAt(cursor) = static_cast<std::byte>(cursor.count);
        return true;
    }
    if (cursor.count > vm::kMaxArrayLength)
        return problems_.fail(fmt::format("C# cannot hold {} elements", cursor.count));
    const auto count = static_cast<std::int32_t>(cursor.count);
    domain_.countdown -= cursor.plainData ? 1 : count;

    if (isHashed(type.kind)) {
        Object* object = heap.allocate(layout.type);
        invoke(domain_, layout.constructor, object, count);
        cursor.storage = object;
        heap.store(bytesAt(cursor), object);
        return true;
    }
    Object* const array = newArray(domain_, layout.storage, count);
    cursor.storage = array;
    cursor.isFilled = cursor.plainData != nullptr;
    if (cursor.isFilled) std::memcpy(elementAt(array, 0), cursor.plainData, cursor.count * type.elementType->size);
    Object* object = array;
    if (type.kind == Kind::View) {
        object = heap.allocate(genericOf("System.Collections.ObjectModel.ReadOnlyCollection`1", type));
        heap.store(object->bytes() + requireField(object->type, "list")->offset, array);
    } else if (type.kind == Kind::Vector) {
        object = heap.allocate(layout.type);
        heap.store(object->bytes() + layout.storageField, array);
        writeAs(object->bytes() + layout.countField, count);
    }
    heap.store(bytesAt(cursor), object);
    return true;
}

bool Collections::add(Cursor& cursor, std::size_t index, Entry fill) {
    const Layout& layout = *static_cast<const Layout*>(cursor.layout);
    if (isHashed(cursor.type.kind)) return addHashed(cursor, layout, index, fill);
    return fill(
        {}, {isStruct(cursor.type.kind) ? bytesAt(cursor) + layout.members[index] : elementAt(cursor.storage, index)});
}

bool Collections::addHashed(const Cursor& cursor, const Layout& layout, std::size_t index, Entry fill) {
    auto* const object = static_cast<Object*>(cursor.storage);
    if (!layout.hashesToItself) {
        // On the native stack, where the collector sees them.
        void* const arguments[] = {std::memset(alloca(layout.keySize), 0, layout.keySize),
                                   std::memset(alloca(layout.valueSize), 0, layout.valueSize)};
        if (!fill({arguments[0]}, {arguments[1]})) return false;
        Object* isNew = invokeIndirectly(domain_, layout.add, object,
                                         std::span(arguments).subspan(cursor.type.kind == Kind::Map ? 0 : 1));
        return readAs<bool>(isNew->data()) || problems_.fail("it is a duplicate in C#");
    }

    // What TryAdd would do, given that the constructor has made room and that the integers differ.
    Object* const entries = readAs<Object*>(object->bytes() + layout.storageField);
    if (!entries || index >= vm::lengthOf(entries))
        return problems_.fail("the container has more entries than its size");
    std::byte* const entry = elementAt(entries, index);
    if (!fill({entry + layout.key}, {entry + layout.value})) return false;
    const auto hashCode = readAs<std::uint32_t>(entry + layout.key);
    const std::span buckets = vm::elementsOf<std::int32_t>(readAs<Object*>(object->bytes() + layout.bucketsField));
    std::int32_t& bucket = buckets[hashCode % static_cast<std::uint32_t>(buckets.size())];
    writeAs(entry + layout.hashCode, hashCode);
    writeAs(entry + layout.next, bucket - 1);
    bucket = static_cast<std::int32_t>(index + 1);
    writeAs(object->bytes() + layout.countField, bucket);
    return true;
}

} // namespace codicil::embed
