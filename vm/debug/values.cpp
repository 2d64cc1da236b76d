#include "vm/debug/values.h"

#include "vm/corelib/managed.h"
#include "vm/debug/enums.h"
#include "vm/debug/generated_code.h"

#include <utf8.h>

namespace codicil::vm {
namespace {

bool isLibrarys(const Type* type, std::string_view name) {
    return type->isDeclared() && type->module->isFramework && definitionNameOf(type) == name;
}

Variable fieldNamed(Type* type, const std::byte* data, std::string_view name) {
    Field* field = requireField(type, name);
    return {std::string(name), typeOf(field), data + field->offset};
}

std::string textOfEnum(Type* type, const std::byte* data) {
    const std::uint64_t bits = readEnum(type, data);
    std::string flags;
    std::uint64_t left = bits;
    for (const EnumMember& member : membersOfEnum(type)) {
        if (member.bits == bits) return std::string(member.name);
        if (!std::has_single_bit(member.bits) || (left & member.bits) == 0) continue;
        flags.append(flags.empty() ? "" : " | ").append(member.name);
        left &= ~member.bits;
    }
    const bool hasFlags =
        type->module->image->findAttribute({Table::TypeDef, type->row}, {"System", "FlagsAttribute"}).has_value();
    return hasFlags && left == 0 && bits != 0 ? flags
                                              : fmt::format("{:.0f}", *numberIn({Content::Kind::Value, type, data}));
}

std::string textOfDecimal(Type* type, const std::byte* data) {
    const auto flags = readAs<U32>(fieldNamed(type, data, "_flags").address);
    const std::size_t scale = std::min<U32>(flags >> 16 & 0xFF, 28);
    const __uint128_t digits = __uint128_t{readAs<U32>(fieldNamed(type, data, "_hi32").address)} << 64 |
                               readAs<U64>(fieldNamed(type, data, "_lo64").address);
    std::string text = fmt::format("{:0{}}", digits, scale + 1);
    if (scale != 0) text.insert(text.size() - scale, ".");
    return (flags >> 31 != 0 ? "-" : "") + text;
}

std::string textOfPrimitive(const Content& content) {
    switch (content.type->elementType) {
    case ElementType::Boolean: return readAs<std::uint8_t>(content.data) != 0 ? "true" : "false";
    case ElementType::R4: return fmt::format("{}", readAs<float>(content.data));
    case ElementType::R8: return fmt::format("{}", readAs<double>(content.data));
    case ElementType::Char: {
        const auto unit = readAs<char16_t>(content.data);
        if (unit >= 0xD800 && unit <= 0xDFFF) return fmt::format("'\\u{:04x}'", static_cast<unsigned>(unit));
        return quote(utf8::utf16to8(std::u16string(1, unit)), '\'');
    }
    default: return fmt::format("{:.0f}", numberIn(content).value_or(0));
    }
}

std::string indexName(const Content& collection, std::size_t index) {
    if (collection.type->kind != TypeKind::MdArray) return fmt::format("[{}]", index);
    const std::int32_t* bounds = boundsOf(collection.object());
    std::string name = "]";
    for (std::size_t rank = collection.type->rank, i = rank; i-- > 0; index /= bounds[i])
        name.insert(0,
                    fmt::format("{}{}", i == 0 ? "[" : ", ", static_cast<I64>(index % bounds[i]) + bounds[rank + i]));
    return name;
}

} // namespace

std::string sourceNameOf(Type* type) {
    if (type->kind == TypeKind::ByRef) return "ref " + sourceNameOf(type->element);
    if (type->kind == TypeKind::Pointer) return sourceNameOf(type->element) + '*';
    if (type->isArray()) return fmt::format("{}[{}]", sourceNameOf(type->element), std::string(type->rank - 1, ','));
    if (!type->isDeclared()) return shortNameOf(type);
    if (type->isNullable) return sourceNameOf(type->arguments[0]) + '?';
    if (type->kind == TypeKind::Primitive || type->elementType == ElementType::String ||
        type->elementType == ElementType::Object)
        return canonicalNamesOf({&type, 1});
    std::string name(simpleNameOf(type).substr(0, simpleNameOf(type).find('`')));
    for (std::size_t i = 0; i < type->arguments.size(); ++i)
        name += (i == 0 ? "<" : ", ") + sourceNameOf(type->arguments[i]);
    return type->arguments.empty() ? name : name + '>';
}

std::string quote(std::string_view text, char delimiter) {
    constexpr std::size_t kLongest = 4096;
    constexpr std::string_view kEscaped = "\n\r\t\\", kLetters = "nrt\\";
    std::string quoted(1, delimiter);
    for (const char letter : text.substr(0, kLongest)) {
        if (const std::size_t at = kEscaped.find(letter); at != std::string_view::npos) quoted += {'\\', kLetters[at]};
        else if (letter == delimiter) quoted += {'\\', letter};
        else if (static_cast<unsigned char>(letter) < ' ') quoted += fmt::format("\\u{:04x}", static_cast<int>(letter));
        else quoted += letter;
    }
    return quoted + delimiter + (text.size() > kLongest ? "..." : "");
}

std::optional<long double> numberIn(const Content& content) {
    using enum ElementType;
    if (content.kind != Content::Kind::Value || content.type->kind == TypeKind::Struct) return std::nullopt;
    switch (layOut(content.type)->elementType) {
    case Boolean: return std::nullopt;
    case R4: return readAs<float>(content.data);
    case R8: return readAs<double>(content.data);
    case U8:
    case U: return readAs<U64>(content.data);
    default: return static_cast<I64>(readEnum(content.type, content.data));
    }
}

bool Inspector::isReadable(const std::byte* address, std::size_t size) const {
    const auto liesIn = [&](const std::byte* begin, std::size_t length) {
        const auto offset = reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(begin);
        return offset <= length && size <= length - offset;
    };
    Object* holder = domain_.heap.objectAt(address);
    return holder ? liesIn(holder->bytes(), sizeOf(holder)) : liesIn(domain_.stack.data(), domain_.stack.size());
}

Content Inspector::contentOf(const Variable& variable) const {
    Type* type = variable.type;
    const std::byte* data = variable.address;
    if (type->kind == TypeKind::ByRef) {
        type = type->element;
        data = readAs<const std::byte*>(data);
        if (!isReadable(data, valueSizeOf(type))) return {data ? Content::Kind::Unavailable : Content::Kind::Null};
    }
    if (type->isReference()) {
        auto* object = readAs<Object*>(data);
        if (!object || domain_.heap.objectAt(object) != object)
            return {object ? Content::Kind::Unavailable : Content::Kind::Null};
        return object->type->isValueType() ? Content{Content::Kind::Value, object->type, object->data()}
                                           : Content{Content::Kind::Object, object->type, object->bytes()};
    }
    if (!type->isValueType()) return {Content::Kind::Value, domain_.types.primitive(ElementType::U), data};
    if (!type->isNullable) return {Content::Kind::Value, type, data};
    if (readAs<std::uint8_t>(data) == 0) return {Content::Kind::Null};
    return {Content::Kind::Value, type->arguments[0], data + nullableValueOffset(type)};
}

std::string Inspector::messageOf(const Content& exception) const {
    Type* base = domain_.types.core("System.Exception");
    if (exception.kind != Content::Kind::Object || !isAssignable(exception.type, base)) return {};
    return utf8Of(readAs<Object*>(fieldNamed(base, exception.data, "_message").address));
}

std::string Inspector::summaryOf(const Variable& variable, int depth) const {
    constexpr std::size_t kMostFieldsInLine = 6;
    const Content content = contentOf(variable);
    if (content.kind == Content::Kind::Null || content.kind == Content::Kind::Unavailable)
        return content.kind == Content::Kind::Null ? "null" : "(unavailable)";
    Type* type = content.type;
    if (type->kind == TypeKind::Primitive) return textOfPrimitive(content);
    if (type->kind == TypeKind::Enum) return textOfEnum(type, content.data);
    if (type->elementType == ElementType::String) return quote(utf8Of(content.object()));
    if (isLibrarys(type, "System.Decimal")) return textOfDecimal(type, content.data);
    if (const std::optional<std::size_t> count = countOf(content))
        return fmt::format("{} ({} = {})", sourceNameOf(type),
                           type->isArray() || type->isValueType() ? "Length" : "Count", *count);
    if (const std::string message = messageOf(content); !message.empty())
        return fmt::format("{{{}: {}}}", sourceNameOf(type), quote(message));
    const std::vector<Variable> fields =
        content.kind == Content::Kind::Value && depth < 2 ? fieldsOf(content) : std::vector<Variable>();
    if (fields.empty() || fields.size() > kMostFieldsInLine) return fmt::format("{{{}}}", sourceNameOf(type));
    std::string text;
    for (const Variable& field : fields)
        text += fmt::format("{}{} = {}", text.empty() ? "{" : ", ", field.name, summaryOf(field, depth + 1));
    return text + '}';
}

std::vector<Variable> Inspector::fieldsOf(const Content& content) const {
    std::vector<Variable> fields;
    Type* type = content.type;
    if (!type || (type->kind != TypeKind::Class && type->kind != TypeKind::Struct) ||
        type->elementType == ElementType::String)
        return fields;
    const bool isEntry = isLibrarys(type, "System.Collections.Generic.Dictionary`2+Entry");
    for (; type; type = parentOf(type)) {
        for (Field& field : layOut(type)->fields) {
            const std::string_view name = writtenNameOf(field.name);
            if (!field.isStatic() && !name.empty() && (!isEntry || name == "key" || name == "value"))
                fields.push_back({std::string(name), typeOf(&field), content.data + field.offset});
        }
    }
    return fields;
}

std::vector<Variable> Inspector::staticsOf(Type* type) const {
    // A static gets its place when code first mentions it.
    static constexpr std::byte kUntouched[64] = {};
    std::vector<Variable> statics;
    for (Field& field : layOut(type)->fields) {
        const std::string_view name = writtenNameOf(field.name);
        if (!field.isStatic() || (field.flags & flag::kFieldLiteral) != 0 || name.empty()) continue;
        if (field.staticAddress || valueSizeOf(typeOf(&field)) <= sizeof(kUntouched))
            statics.push_back(
                {std::string(name), typeOf(&field), field.staticAddress ? field.staticAddress : kUntouched});
    }
    return statics;
}

std::optional<Inspector::Elements> Inspector::locate(const Content& content) const {
    using Order = Elements::Order;
    const auto inArray = [](Object* array) {
        if (!array) return Elements();
        return Elements{array->type->element, array->bytes() + array->type->baseSize, lengthOf(array), lengthOf(array)};
    };
    if (content.type && content.type->isArray()) return inArray(content.object());
    for (Type* type = content.type; type; type = parentOf(type)) {
        const auto number = [&](std::string_view name) {
            return readAs<U32>(fieldNamed(type, content.data, name).address);
        };
        const auto in = [&](std::string_view array, std::size_t count, Order order, std::size_t head = 0) {
            const Elements all = inArray(readAs<Object*>(fieldNamed(type, content.data, array).address));
            return Elements{all.type, all.data, all.capacity, std::min(count, all.capacity), head, order};
        };
        const auto is = [&](std::string_view name) {
            return isLibrarys(type, fmt::format("System.Collections.Generic.{}", name));
        };
        if (is("List`1")) return in("_items", number("_size"), Order::Forward);
        if (is("Stack`1")) return in("_array", number("_size"), Order::Backward);
        if (is("Queue`1")) return in("_array", number("_size"), Order::Forward, number("_head"));
        if (is("HashSet`1") || is("Dictionary`2"))
            return in("_entries", number("_count") - number("_freeCount"), is("HashSet`1") ? Order::Set : Order::Map);
        if (isLibrarys(type, "System.Span`1") || isLibrarys(type, "System.ReadOnlySpan`1")) {
            const auto* data = readAs<const std::byte*>(fieldNamed(type, content.data, "_reference").address);
            const std::size_t length = number("_length");
            const bool canRead = isReadable(data, length * valueSizeOf(type->arguments[0]));
            return Elements{type->arguments[0], data, canRead ? length : 0, length};
        }
    }
    return std::nullopt;
}

std::optional<std::size_t> Inspector::countOf(const Content& content) const {
    const std::optional<Elements> elements = locate(content);
    return elements ? std::optional(elements->count) : std::nullopt;
}

std::vector<Variable> Inspector::elementsOf(const Content& content, std::size_t first, std::size_t count) const {
    const Elements all = locate(content).value_or(Elements());
    if (all.capacity == 0 || first >= all.count) return {};
    count = std::min(count, all.count - first);
    if (all.order >= Elements::Order::Set) return entriesOf(all, first, count);
    std::vector<Variable> elements;
    for (std::size_t i = first; i < first + count; ++i) {
        const std::size_t place =
            all.order == Elements::Order::Backward ? all.count - 1 - i : (all.head + i) % all.capacity;
        elements.push_back({indexName(content, i), all.type, all.data + place * valueSizeOf(all.type)});
    }
    return elements;
}

std::vector<Variable> Inspector::entriesOf(const Elements& table, std::size_t first, std::size_t count) const {
    const bool isSet = table.order == Elements::Order::Set;
    const std::uint32_t nextAt = requireField(table.type, isSet ? "Next" : "next")->offset;
    std::vector<Variable> entries;
    for (std::size_t place = 0, index = 0; place < table.capacity && entries.size() < count; ++place) {
        const std::byte* entry = table.data + place * valueSizeOf(table.type);
        const bool isFree = readAs<I32>(entry + nextAt) < -1;
        if (isFree || index++ < first) continue;
        Variable shown = fieldNamed(table.type, entry, isSet ? "Value" : "value");
        shown.name = fmt::format("[{}]", index - 1);
        if (!isSet) {
            // A key that has no text of its own is shown beside its value.
            const Variable key = fieldNamed(table.type, entry, "key");
            if (fieldsOf(contentOf(key)).empty()) shown.name = fmt::format("[{}]", summaryOf(key));
            else shown = {shown.name, table.type, entry};
        }
        entries.push_back(std::move(shown));
    }
    return entries;
}

} // namespace codicil::vm
