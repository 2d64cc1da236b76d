// A function's signature as a script sees it, and what must be done to each value on the way.
#pragma once

#include <codicil/stack_data.h>
#include <codicil/type_info.h>

#include <string>
#include <vector>

namespace codicil::binding {

class Catalog;
struct TypeDeclaration;

enum class Passing : std::uint8_t {
    Raw,    ///< The slot is what the native function takes.
    Handle, ///< The slot holds the script's stand-in for a host object.
    Text,   ///< The function borrows a converted string.
    Copy,   ///< A temporary is converted in, out, or both.
};

struct Parameter {
    const TypeInfo* declared = nullptr;
    const TypeInfo* type = nullptr; ///< What is left without a Result, or a pointer to anything but a host object.
    const TypeDeclaration* declaration = nullptr; ///< Of a struct, or of a handle's class.
    Passing passing = Passing::Raw;
    bool isByRef = false;
    bool isOut = false;
    bool isStruct = false;
    std::string name = {};

    /// The tag of its slot.
    [[nodiscard]] ObjectType tag() const;
};

struct Prototype {
    Parameter result;
    std::vector<Parameter> parameters; ///< The instance comes first.
    bool hasInstance = false;

    [[nodiscard]] std::span<const Parameter> explicitParameters() const {
        return std::span(parameters).subspan(hasInstance ? 1 : 0);
    }
};

/// `types` is the result, then the parameters. They must have passed validation.
Prototype prototypeOf(const Catalog& catalog, std::span<const TypeInfo* const> types, bool hasInstance);
Parameter parameterOf(const Catalog& catalog, const TypeInfo& declared, bool isResult);

/// Such as "(int,string,float&)". The instance is no part of it.
std::string canonicalParameters(const Catalog& catalog, const Prototype& prototype);
/// The text under which a method is bound: "int Game.Host::Add(int,int)".
std::string canonicalSignature(const Catalog& catalog, std::string_view type, std::string_view method,
                               const Prototype& prototype);

/// Reads text such as "int(ref float, Game.Entity)" into a result and parameters. A string is a `const char*`, and a
/// class a pointer. If the text is malformed, returns nothing and says why in `problem`. Adds the positions of `out`
/// parameters to `outs`.
std::vector<const TypeInfo*> parseShape(Catalog& catalog, std::string_view text, std::vector<std::size_t>& outs,
                                        std::string& problem);

} // namespace codicil::binding
