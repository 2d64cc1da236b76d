#pragma once

#include <codicil/lua.h>

namespace codicil::lua {

/// A Lua state, and the least that a game's own binding of objects would be.
class LuaHost {
public:
    LuaHost();
    ~LuaHost();

    static Options options();
    /// Whether numbers have 64 bits of precision.
    static bool hasIntegers();

    /// Pushes the value of an expression. The values on the stack are its `...`.
    void evaluate(const std::string& expression) const;
    /// The same, but gives the value as text with its keys sorted, or else the error; and empties the stack.
    [[nodiscard]] std::string show(const std::string& expression = "...") const;
    [[nodiscard]] int top() const;
    void clear() const;
    /// Makes the object at that index dead.
    void destroyObject(int index) const;

    lua_State* const lua;
};

} // namespace codicil::lua
