// All that binding/ knows of a script language's values.
#pragma once

#include "binding/catalog.h"

#include <codicil/marshal.h>

namespace codicil::binding {

/// Where a script value lies: for C# the address of a variable, for Lua an index in its stack.
union Place {
    void* variable;
    int index;
};

/// A container or an optional that is being read or built.
struct Cursor {
    const TypeInfo& type;
    Place place;
    std::size_t count = 0;
    /// All the elements as C++ lays them out, if the side that they come from has them so.
    const void* plainData = nullptr;
    bool isFilled = false; ///< `create` has copied `plainData`.

    // For the script side's own use.
    const void* layout = nullptr;
    void* storage = nullptr;
};

/// A function that returns false has said why in `problem`, unless the script is being aborted. None throws a script
/// error, and none runs a script's own code unless it says so.
class ScriptValues {
public:
    /// `key` means nothing unless the container is a map.
    using Entry = FunctionRef<bool(Place key, Place value)>;

    struct Problem {
        std::string message;
        std::string_view exceptionType;
    };

    ScriptValues(const Catalog& catalog, std::size_t firstIndex) : catalog(catalog), firstIndex(firstIndex) {}
    virtual ~ScriptValues() = default;

    /// For what is no text, host object or container.
    virtual bool readLeaf(const TypeInfo& type, Place from, void* native) = 0;
    virtual bool writeLeaf(const TypeInfo& type, const void* native, Place to) = 0;

    virtual bool readText(Place from, Utf8Buffer& text) = 0;
    virtual bool writeText(std::string_view utf8, Place to) = 0;

    /// Null is a value. If `owner` is not null, the object must have one.
    virtual bool readObject(const TypeDeclaration& type, Place from, void*& object, std::shared_ptr<void>* owner) = 0;
    virtual bool writeObject(const TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner,
                             Place to) = 0;
    virtual bool writeNull(const TypeInfo& type, Place to) = 0;

    /// Checks that the value has the container's shape, and counts its entries. For a view, it may run script code.
    virtual bool open(Cursor& cursor) = 0;
    virtual bool forEach(Cursor& cursor, Entry visit) = 0;

    /// Makes a container with room for the count.
    virtual bool create(Cursor& cursor) = 0;
    /// Lets `fill` write the next entry, and adds it.
    virtual bool add(Cursor& cursor, std::size_t index, Entry fill) = 0;

    /// Counts memory that the host is about to allocate for a script's value against that script's limits.
    virtual bool charge(std::size_t bytes) = 0;
    virtual void refund(std::size_t bytes) = 0;

    bool fail(std::string message, std::string_view exceptionType = "System.ArgumentException") {
        problem = {std::move(message), exceptionType};
        return false;
    }
    bool failNull(std::string_view expected) {
        return fail("expected " + std::string(expected) + ", got null", "System.ArgumentNullException");
    }

    const Catalog& catalog;
    const std::size_t firstIndex; ///< What the language calls the first element.
    Problem problem;
};

/// What calls from C# need besides.
class CallValues : public ScriptValues {
public:
    using ScriptValues::ScriptValues;

    /// Copies an IReadOnlyList, which may run script code, into a list whose reading does not.
    virtual bool freeze(const TypeInfo& view, Place from, Place to) = 0;
    /// Lets go of the host objects that scripts have dropped, if that is safe now. It runs their destructors.
    virtual void releaseGarbage() = 0;

    // `standIn` is a Codicil.HostObject, or null.
    virtual bool isAlive(Object* standIn) = 0;
    virtual void dispose(Object* standIn) = 0;
    /// Makes a stand-in that a script is constructing stand for `object`.
    virtual bool attach(Object* standIn, const TypeDeclaration& type, const std::shared_ptr<void>& object) = 0;
};

} // namespace codicil::binding
