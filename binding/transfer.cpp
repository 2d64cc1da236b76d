#include "binding/transfer.h"

#include "binding/type_names.h"

#include <fmt/core.h>

#include <cmath>

namespace codicil::binding {
namespace {

/// About what a node of a map or a set costs beyond its contents.
constexpr std::size_t kNodeBytes = 32;

void*& pointerIn(const void* native) { return as<void*>(native); }

void deleteRows(const TypeInfo& type, void* value) {
    if (!type.hasRows) return;
    if (type.kind == Kind::Vector) {
        for (std::size_t i = 0, count = type.operations->size(value); i < count; ++i)
            deleteRows(*type.elementType, type.operations->at(value, i));
    } else if (void* row = std::exchange(pointerIn(value), nullptr)) {
        deleteRows(*type.elementType, row);
        type.elementType->operations->deleteRow(row);
    }
}

/// Rows that exist already stay where they are, since the game may point at them.
void assignGrid(const TypeInfo& type, void* target, void* source) {
    const Operations& grid = *type.operations;
    const std::size_t shared = std::min(grid.size(target), grid.size(source));
    for (std::size_t i = 0; i < shared; ++i) {
        void*& oldRow = pointerIn(grid.at(target, i));
        void*& newRow = pointerIn(grid.at(source, i));
        if (!oldRow) continue;
        assignValue(*type.elementType->elementType, oldRow, newRow);
        std::swap(oldRow, newRow);
    }
    deleteRows(type, target);
    grid.refill(target, source);
    for (std::size_t i = 0, count = grid.size(source); i < count; ++i) pointerIn(grid.at(source, i)) = nullptr;
}

std::string_view textOf(const TypeInfo& type, const void* native) {
    if (type.kind == Kind::StringView) return as<std::string_view>(native);
    return {static_cast<const char*>(type.operations->data(native)), type.operations->size(native)};
}

/// Empty for a key that has no short spelling.
std::string describeKey(const TypeInfo& type, const void* key) {
    constexpr std::size_t kMostBytes = 40;
    std::string text;
    if (type.kind == Kind::String) {
        const std::string_view whole = textOf(type, key);
        text = fmt::format("\"{}{}\"", whole.substr(0, kMostBytes), whole.size() > kMostBytes ? "..." : "");
    } else if (type.kind == Kind::Pair) {
        const std::string first = describeKey(*type.tupleTypes[0], type.operations->at(key, 0));
        const std::string second = describeKey(*type.tupleTypes[1], type.operations->at(key, 1));
        if (!first.empty() && !second.empty()) text = fmt::format("({}, {})", first, second);
    } else {
        visitScalar(type.code, [&]<class T>(T value) {
            std::memcpy(&value, key, sizeof value);
            text = fmt::format("{}", std::conditional_t<std::is_same_v<T, char16_t>, unsigned, T>(value));
        });
    }
    return text;
}

bool isNan(const TypeInfo& type, const void* native) {
    return (type.code == TypeCode::Single && std::isnan(as<float>(native))) ||
           (type.code == TypeCode::Double && std::isnan(as<double>(native)));
}

} // namespace

void assignValue(const TypeInfo& type, void* target, void* source) {
    if (!type.operations) {
        std::memcpy(target, source, type.size);
    } else if (type.hasRows) {
        assignGrid(type, target, source);
    } else if (type.operations->copyIn && type.isContainer()) {
        const Operations& plain = *type.operations;
        plain.copyIn(target, plain.data(source), type.hasFixedLength() ? type.length : plain.size(source));
    } else if (type.hasFixedLength()) {
        for (std::size_t i = 0; i < type.length; ++i)
            assignValue(type.itemType(i), type.operations->at(target, i), type.operations->at(source, i));
    } else {
        type.operations->refill(target, source);
    }
}

Temporary::Temporary(const TypeInfo& type, FunctionRef<void(void* at)> construct)
    : type_(type), large_(type.size > sizeof small_ ? new std::byte[type.size] : nullptr) {
    construct(get());
}

Temporary::Temporary(const TypeInfo& type)
    : type_(type), large_(type.size > sizeof small_ ? new std::byte[type.size] : nullptr) {
    if (type.operations) type.operations->construct(get());
    else std::memset(get(), 0, type.size);
}

Temporary::~Temporary() {
    deleteRows(type_, get());
    if (type_.operations) type_.operations->destroy(get());
}

bool Transfer::charge(std::size_t bytes) {
    if (!values_.charge(bytes)) return false;
    charged_ += bytes;
    return true;
}

bool Transfer::check(const TypeInfo& type, Place from, void* native) {
    if (type.isContainer() || type.kind == Kind::Optional) return checkContainer(type, from, native);
    if (type.kind == Kind::String) return checkText(type, from, native);
    if (type.isIndirect() || type.kind == Kind::Shared) return checkPointer(type, from, native);
    if (!values_.readLeaf(type, from, native)) return false;
    // It would break the order that a sorted container relies on.
    return keyDepth_ == 0 || !isNan(type, native) || values_.fail("NaN cannot be a key, or in a set");
}

bool Transfer::checkText(const TypeInfo& type, Place from, void* native) {
    Utf8Buffer buffer;
    if (!values_.readText(from, buffer) || !charge(buffer.text.size())) return false;
    type.operations->copyIn(native, buffer.text.data(), buffer.text.size());
    return true;
}

bool Transfer::checkPointer(const TypeInfo& type, Place from, void* native) {
    const TypeInfo& target = *type.elementType;
    if (type.hasRows)
        return charge(target.size) && check(target, from, pointerIn(native) = target.operations->newRow());
    const TypeDeclaration& declaration = *values_.catalog.find(target);
    if (type.kind != Kind::Shared) return values_.readObject(declaration, from, pointerIn(native), nullptr);
    void* object = nullptr;
    std::shared_ptr<void> owner;
    if (!values_.readObject(declaration, from, object, &owner)) return false;
    type.operations->setOwner(native, owner, object);
    return true;
}

bool Transfer::checkContainer(const TypeInfo& type, Place from, void* native) {
    const Operations& operations = *type.operations;
    Cursor cursor{type, from};
    if (!values_.open(cursor)) return false;
    if (type.hasFixedLength()) {
        if (cursor.count != type.length)
            return values_.fail(fmt::format("expected {} elements, got {}", type.length, cursor.count));
    } else if (type.kind != Kind::Optional) {
        const std::size_t overhead = type.kind == Kind::Map   ? kNodeBytes + type.keyType->size
                                     : type.kind == Kind::Set ? kNodeBytes
                                                              : 0;
        if (!charge(cursor.count * (overhead + type.itemType(0).size))) return false;
    }
    if (cursor.plainData && operations.copyIn) {
        operations.copyIn(native, cursor.plainData, cursor.count);
        return true;
    }
    if (operations.reserve) operations.reserve(native, cursor.count);
    std::size_t index = 0;
    return values_.forEach(cursor,
                           [&](Place key, Place value) { return checkEntry(type, index++, key, value, native); });
}

bool Transfer::checkEntry(const TypeInfo& type, std::size_t index, Place keyPlace, Place valuePlace, void* native) {
    const Operations& operations = *type.operations;
    const TypeInfo& itemType = type.itemType(index);
    if (type.hasFixedLength())
        return check(itemType, valuePlace, operations.at(native, index)) || failAt(type, index, nullptr);

    const auto checkOrdered = [&](const TypeInfo& part, Place from, void* to, bool isOrdered) {
        keyDepth_ += isOrdered;
        const bool isValid = check(part, from, to);
        keyDepth_ -= isOrdered;
        return isValid;
    };
    std::optional<Temporary> key;
    if (type.kind == Kind::Map && !checkOrdered(*type.keyType, keyPlace, key.emplace(*type.keyType).get(), true))
        return failAt(type, index, nullptr);
    void* const nativeKey = key ? key->get() : nullptr;
    Temporary item(itemType);
    if (!checkOrdered(itemType, valuePlace, item.get(), type.kind == Kind::Set)) return failAt(type, index, nativeKey);
    if (!operations.insert(native, nativeKey, item.get())) {
        values_.fail(key ? "the key is a duplicate in C++" : "the element is a duplicate in C++");
        return failAt(type, index, nativeKey);
    }
    if (itemType.hasRows) pointerIn(item.get()) = nullptr;
    return true;
}

bool Transfer::push(const TypeInfo& type, const void* native, Place to) {
    if (type.isContainer() || type.kind == Kind::Optional) return pushContainer(type, native, to);
    switch (type.kind) {
    case Kind::Void: return true;
    case Kind::String:
    case Kind::StringView: return values_.writeText(textOf(type, native), to);
    case Kind::CString:
        return pointerIn(native) ? values_.writeText(as<const char*>(native), to) : values_.writeNull(type, to);
    case Kind::Pointer:
    case Kind::Reference: return pushPointer(type, native, to);
    case Kind::Shared:
    case Kind::Unique: {
        const std::shared_ptr<void> owner = type.operations->takeOwner(const_cast<void*>(native));
        return values_.writeObject(*values_.catalog.classBehind(type), owner.get(), owner, to);
    }
    case Kind::Result:
        returned_ = type.operations->error(native);
        return !returned_ && push(*type.elementType, type.operations->at(native, 0), to);
    default: return values_.writeLeaf(type, native, to);
    }
}

bool Transfer::pushPointer(const TypeInfo& type, const void* native, Place to) {
    const TypeInfo& target = *type.elementType;
    void* const pointer = pointerIn(native);
    if (const TypeDeclaration* declaration = values_.catalog.classBehind(type))
        return values_.writeObject(*declaration, pointer, nullptr, to);
    // What is only pointed at has no size, but its declaration has.
    if (pointer)
        return push(target.kind == Kind::Named ? *values_.catalog.find(target)->facts.type : target, pointer, to);
    if (rowDepth_ == 0) return values_.writeNull(target, to);
    Cursor emptyRow{target, to};
    return values_.create(emptyRow);
}

bool Transfer::pushContainer(const TypeInfo& type, const void* native, Place to) {
    const Operations& operations = *type.operations;
    Cursor cursor{type, to, type.hasFixedLength() ? type.length : operations.size(native),
                  operations.data ? operations.data(native) : nullptr};
    if (!values_.create(cursor)) return false;
    if (cursor.isFilled) return true;

    std::size_t index = 0;
    const auto add = [&](const void* key, const void* value) {
        const auto fill = [&](Place keyPlace, Place valuePlace) {
            return (!key || push(*type.keyType, key, keyPlace)) && push(type.itemType(index), value, valuePlace);
        };
        if (!values_.add(cursor, index, fill)) return failAt(type, index, key);
        ++index;
        return true;
    };
    if (type.hasFixedLength()) {
        while (index < type.length)
            if (!add(nullptr, operations.at(native, index))) return false;
        return true;
    }
    rowDepth_ += type.hasRows;
    const bool isComplete = operations.forEach(native, add);
    rowDepth_ -= type.hasRows;
    return isComplete;
}

bool Transfer::assign(const TypeInfo& type, Place from, void* native) {
    Temporary value(type);
    if (!check(type, from, value.get())) return false;
    assignValue(type, native, value.get());
    return true;
}

bool Transfer::pushToSlot(const Parameter& parameter, const void* native, StackData& slot) {
    slot = {};
    if (!push(*parameter.declared, native, {&slot})) return false;
    slot.type = ObjectType::Ref;
    visitScalar(parameter.type->code, [&]<class T>(T) { storeScalar(slot, loadScalar<T>(slot)); });
    return true;
}

bool Transfer::failAt(const TypeInfo& container, std::size_t index, const void* key) {
    const std::string name = key ? describeKey(*container.keyType, key) : "";
    const std::size_t position = index + values_.firstIndex;
    if (container.kind == Kind::Pair) path_.insert(0, index == 0 ? ".first" : ".second");
    else if (!name.empty()) path_.insert(0, fmt::format("[{}]", name));
    else if (container.kind == Kind::Map) path_.insert(0, fmt::format("[{} {}]", key ? "entry" : "key", position));
    else if (container.kind != Kind::Optional) path_.insert(0, fmt::format("[{}]", position));
    return false;
}

Error Transfer::error(std::string_view root) const {
    if (returned_) return *returned_;
    return {ErrorKind::Misuse, fmt::format("{}{}: {}", root, path_, values_.problem.message), "",
            std::string(values_.problem.exceptionType)};
}

} // namespace codicil::binding
