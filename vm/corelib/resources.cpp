// The library's messages. Its own ResourceManager takes 50,000 instructions to find the first one.
#include "vm/corelib/managed.h"
#include "vm/runtime/stack_trace.h"

namespace codicil::vm::corelib {
namespace {

std::uint32_t readVariableLength(ByteReader& reader) {
    std::uint32_t value = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        const std::uint8_t part = reader.byte();
        value |= (part & 0x7FU) << shift;
        if (part < 0x80) break;
    }
    return value;
}

/// A .resources file has a header, the names of types, the hashes and then the positions of its keys, the keys with
/// the positions of their values, and the values.
std::optional<std::string_view> findString(ByteReader file, std::u16string_view key) {
    file.take(file.seek(8).read<std::uint32_t>() + sizeof(std::uint32_t));
    const auto count = file.read<std::uint32_t>();
    for (auto types = file.read<std::uint32_t>(); types > 0; --types) file.take(readVariableLength(file));
    const Bytes hashes = file.seek(alignUp(file.position(), 8)).take(count * sizeof(std::uint32_t));
    const Bytes positions = file.take(hashes.size());
    const auto values = file.read<std::uint32_t>();
    const std::size_t keys = file.position();

    std::uint32_t hash = 5381;
    for (const char16_t unit : key) hash = hash * 33 ^ unit;
    for (std::size_t i = 0; i < hashes.size(); i += sizeof(std::uint32_t)) {
        if (readAs<std::uint32_t>(&hashes[i]) != hash) continue;
        file.seek(keys + readAs<std::uint32_t>(&positions[i]));
        if (!std::ranges::equal(file.take(readVariableLength(file)), std::as_bytes(std::span(key)))) continue;
        readVariableLength(file.seek(std::size_t{values} + file.read<std::uint32_t>())); // Its type: a string.
        return file.text(readVariableLength(file));
    }
    return std::nullopt;
}

/// Each assembly has an SR class of its own, which only that assembly calls.
Object* getResourceString(Domain& domain, Object* key) {
    const Module& module = *liveFrames(domain, 1).front().method->owner->module;
    const std::string_view assembly = module.image->name();
    const std::optional<Bytes> file = module.image->findResource(
        &module == &domain.types.coreLibrary() ? fmt::format("{}.Strings.resources", assembly)
                                               : fmt::format("FxResources.{}.SR.resources", assembly));
    const std::optional<std::string_view> text = file ? findString({*file, assembly}, textOf(key)) : std::nullopt;
    return text ? stringFromUtf8(domain, *text) : key;
}

} // namespace

void addResourceSeams(SeamTable& table) {
    table.in("System.SR")
        .add<getResourceString>("string GetResourceString(string)")
        .constant("bool UsingResourceKeys()");
}

} // namespace codicil::vm::corelib
