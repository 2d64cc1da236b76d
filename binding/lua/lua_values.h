#pragma once

#include "binding/registry.h"
#include "binding/script_values.h"

#include <codicil/lua.h>

namespace codicil::lua {

struct AdapterState {
    binding::Registry registry{nullptr, 0};
    Options options;
};

/// Lua's side of one operation. A place is an absolute index, and writing replaces what is there. After a failure the
/// stack may have grown.
class LuaValues final : public binding::ScriptValues {
    using TypeInfo = binding::TypeInfo;
    using Place = binding::Place;
    using Cursor = binding::Cursor;

public:
    LuaValues(const AdapterState& state, lua_State* lua)
        : ScriptValues(state.registry.catalog(), 1), options_(state.options), lua_(lua) {}

    bool readLeaf(const TypeInfo& type, Place from, void* native) override;
    bool writeLeaf(const TypeInfo& type, const void* native, Place to) override;
    bool readText(Place from, binding::Utf8Buffer& text) override;
    bool writeText(std::string_view utf8, Place to) override;
    bool readObject(const binding::TypeDeclaration& type, Place from, void*& object,
                    std::shared_ptr<void>* owner) override;
    bool writeObject(const binding::TypeDeclaration& type, void* object, const std::shared_ptr<void>& owner,
                     Place to) override;
    bool writeNull(const TypeInfo& type, Place to) override;
    bool open(Cursor& cursor) override;
    bool forEach(Cursor& cursor, Entry visit) override;
    bool create(Cursor& cursor) override;
    bool add(Cursor& cursor, std::size_t index, Entry fill) override;
    bool charge(std::size_t bytes) override;
    void refund(std::size_t bytes) override { charged_ -= bytes; }

    /// Makes room for what one level of a value pushes.
    bool reserveStack();
    Place pushNil();

private:
    /// A member of a value struct.
    using FieldVisitor = binding::FunctionRef<bool(const char* name, const TypeInfo& type, std::size_t offset)>;

    bool forEachField(const TypeInfo& type, FieldVisitor visit);
    template <class T>
    bool readNumber(Place from, T& number);
    template <class T>
    bool pushNumber(T number);
    bool expect(int luaType, Place at);
    Place pushField(Place table, std::string_view name);
    bool countItems(Cursor& cursor);
    bool replace(Place to);

    const Options& options_;
    lua_State* lua_;
    std::size_t charged_ = 0;
};

} // namespace codicil::lua
