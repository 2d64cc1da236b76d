#pragma once

#include "binding/script_values.h"
#include "embed/script_types.h"

namespace codicil::embed {

/// Reads and builds C# collections, tuples and nullables through their fields, which is many times faster than through
/// their methods. These are ScriptValues' functions, except that they may throw.
class Collections {
public:
    Collections(vm::Domain& domain, ScriptTypes& types, binding::ScriptValues& problems)
        : domain_(domain), types_(types), problems_(problems) {}

    bool open(binding::Cursor& cursor);
    bool forEach(binding::Cursor& cursor, binding::ScriptValues::Entry visit);
    bool create(binding::Cursor& cursor);
    bool add(binding::Cursor& cursor, std::size_t index, binding::ScriptValues::Entry fill);
    /// A List with the contents of any IReadOnlyList, which is not null.
    Object* listOf(const binding::TypeInfo& view, Object* items);

private:
    /// Offsets are from the start of an object, of an entry or of a struct.
    struct Layout {
        vm::Type* type = nullptr;    ///< For a view, the List.
        vm::Type* storage = nullptr; ///< The array of the elements, or of the entries.
        std::uint32_t storageField = 0, countField = 0;

        std::uint32_t freeCountField = 0, bucketsField = 0;
        std::uint32_t hashCode = 0, next = 0, key = 0, value = 0;
        std::uint32_t keySize = 0, valueSize = 0;
        vm::Method* constructor = nullptr;
        vm::Method* add = nullptr;
        bool hashesToItself = false; ///< The key is a 32-bit integer.

        std::vector<std::uint32_t> members;
    };

    const Layout& layoutOf(binding::Cursor& cursor);
    Layout describe(const binding::TypeInfo& type);
    Layout describeHashed(const binding::TypeInfo& type);
    vm::Type* genericOf(std::string_view name, const binding::TypeInfo& view);
    bool addHashed(const binding::Cursor& cursor, const Layout& layout, std::size_t index,
                   binding::ScriptValues::Entry fill);

    vm::Domain& domain_;
    ScriptTypes& types_;
    binding::ScriptValues& problems_;
    std::unordered_map<const binding::TypeInfo*, Layout> layouts_;
    std::pair<const binding::TypeInfo*, const Layout*> last_{}; ///< The rows of a table are all of one type.
};

} // namespace codicil::embed
