#pragma once

#include "binding/lua/lua_values.h"

namespace codicil::lua {

/// The userdata of a read-only sequence of objects. It needs no finalizer, which Luau lacks: its own metatable holds
/// what it depends on, which is the owner of a live vector or else the table of a snapshot.
struct View {
    static constexpr const char* kDeadMessage = "the owner of the view no longer exists";
    static inline char kTag = 0; ///< Its address tells a view from other userdata.

    const void* tag = &kTag;
    const Options* options = nullptr;
    const binding::TypeInfo* type = nullptr;
    const binding::TypeDeclaration* element = nullptr;
    const binding::TypeDeclaration* owner = nullptr; ///< Null for a snapshot.
    const void* vector = nullptr;
    std::size_t snapshotSize = 0;

    /// Replaces the owner or the table, which is on top of the stack.
    void wrapTop(lua_State* lua) const;
    /// Null if the value is something else.
    static const View* at(lua_State* lua, int index);

    /// `self` is the absolute index of this view. Empty if the owner has gone.
    std::optional<std::size_t> size(lua_State* lua, int self) const;
    /// `index` counts from zero, and is less than the size.
    void pushItem(lua_State* lua, int self, std::size_t index) const;
};

} // namespace codicil::lua
