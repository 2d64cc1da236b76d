// Works out, once for each type, how a value of the old domain becomes one of the new.
#pragma once

#include "vm/debug/counterparts.h"

namespace codicil::vm {

/// Gives each member of an enum the number that its name now has.
struct EnumChange {
    Type* type;                                                              ///< The old one.
    std::unordered_map<std::uint64_t, std::optional<std::uint64_t>> members; ///< Empty where a name is gone.

    /// Empty if the value needs a name that is gone.
    [[nodiscard]] std::optional<std::uint64_t> apply(std::uint64_t bits) const;
};

struct CopyStep {
    enum class Kind : std::uint8_t {
        Bytes,
        Reference,
        Enum,
        WeakHandle,
        Native,  ///< An address that the class library keeps. Unless it is null, the steps up to `end` are skipped.
        Removed, ///< These two only report what is not zero.
        Retyped,
    };

    Kind kind;
    std::uint32_t from, to = 0, size = 0;
    Field* field = nullptr; ///< The old one; null for an element of an array.
    Type* type = nullptr;   ///< What a reference must be an instance of.
    const EnumChange* change = nullptr;
    std::size_t end = 0;
    bool isLibrarys = false; ///< The class library declares its type, and may assume more of it than that says.
};

struct CopyPlan {
    std::vector<CopyStep> steps;
    std::vector<Field*> added;               ///< New fields, which stay zero.
    std::vector<std::uint32_t> nativeFields; ///< Of a class: the offsets of addresses that the class library keeps.
};

/// Each function takes types of the old domain that have counterparts.
class CopyPlanner {
public:
    explicit CopyPlanner(Counterparts& counterparts) : counterparts_(counterparts) {}

    /// With offsets from the start of the object. For an array, from the start of each element.
    CopyPlan forObject(Type* type);
    /// With offsets from the start of each variable.
    CopyPlan forStatic(Field* from, Field* to);
    /// Null if every value of the enum still means the same.
    const EnumChange* changeOf(Type* type);

private:
    void addFields(CopyPlan& plan, Type* type, std::uint32_t from, std::uint32_t to);
    void addField(CopyPlan& plan, Field* old, Field* now, std::uint32_t from, std::uint32_t to);
    void addValue(CopyPlan& plan, Type* type, CopyStep place);
    void addStruct(CopyPlan& plan, Type* type, const CopyStep& place);

    Counterparts& counterparts_;
    std::unordered_map<const Type*, std::optional<EnumChange>> enums_;
};

/// Whether the class library keeps an address in that field.
bool holdsNativeAddress(Field* field);

} // namespace codicil::vm
