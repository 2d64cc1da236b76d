// Passes containers to and from Lua tables, for a game that keeps Lua beside C#. It converts values and binds nothing:
// call it from the game's own Lua functions.
#pragma once

#include <codicil/api.h>

struct lua_State;

namespace codicil::lua {

struct Options {
    /// How the game's Lua binding holds host objects. `type` is a declared name, such as "Game.Entity". `pushObject`
    /// pushes one value. `toObject` returns null unless the value is a live object of that class, and must not raise.
    std::function<void(lua_State* lua, std::string_view type, void* object)> pushObject = {};
    std::function<void*(lua_State* lua, std::string_view type, int index)> toObject = {};
    /// The most that one check may allocate. A script can put one table in many places, so its own memory is no limit.
    std::size_t maxCopyBytes = std::size_t{64} << 20;
};

struct AdapterState;

/// The part of Converter that does not depend on its type.
struct Conversion {
    std::shared_ptr<const AdapterState> state;
    const binding::TypeInfo* type;
    std::string name;
    Access access;

    std::optional<Error> read(lua_State* lua, int index, void* native, bool isFresh) const;
    Result<> push(lua_State* lua, const void* native) const;
    Result<> pushView(lua_State* lua, const void* vector, const binding::TypeInfo& ownerType, int ownerIndex) const;
    [[nodiscard]] std::string luauType() const;
};

/// Converts one type. A failure is a Misuse with a path, and leaves Lua's stack as it was. No metamethod runs, and no
/// Lua error is raised, except that pushing can run out of memory as lua_newtable can.
template <class T>
class Converter {
public:
    explicit Converter(Conversion conversion) : conversion_(std::move(conversion)) {}

    Result<T> check(lua_State* lua, int index) const {
        T value{};
        if (std::optional<Error> error = conversion_.read(lua, index, &value, true)) return *std::move(error);
        return Result<T>(std::move(value));
    }

    /// Checks all of the value, and only then changes `field`.
    Result<> assign(lua_State* lua, int index, T& field) const {
        std::optional<Error> error = conversion_.read(lua, index, &field, false);
        return error ? Result<>(*std::move(error)) : Result<>();
    }

    /// Pushes a snapshot. That of a vector of object pointers is read-only.
    Result<> push(lua_State* lua, const T& value) const { return conversion_.push(lua, &value); }

    /// Pushes a live, read-only view of a vector of object pointers inside the `Owner` at `ownerIndex`. Using it raises
    /// a Lua error once Options::toObject no longer finds that owner.
    template <class Owner>
    Result<> pushView(lua_State* lua, const T& vector, int ownerIndex) const {
        static_assert(binding::kRootType<T>.kind == binding::Kind::View,
                      "Only a vector of object pointers has a view.");
        return conversion_.pushView(lua, &vector, binding::kNamedType<Owner>, ownerIndex);
    }

    /// Such as "{ [number]: { number } }".
    [[nodiscard]] std::string luauType() const { return conversion_.luauType(); }

private:
    Conversion conversion_;
};

/// Any thread may use it and its converters. It, or one of them, must outlive every view that they have pushed.
class Adapter {
public:
    /// `describe` supplies the enums, structs and classes, and may be the function that describes them for C#.
    static Result<Adapter> create(const Describe& describe, Options options = {});

    /// Paths start with `name`. Fails with Misuse, and a line for each part of `T` that cannot cross.
    template <class T>
    [[nodiscard]] Result<Converter<T>> bind(std::string_view name) const {
        return wrap<T>(bind(*binding::checkedType<T>(), name, std::nullopt));
    }
    /// The same for a field such as a vector<vector<T*>*>. See TypeBuilder::grid.
    template <class T>
    [[nodiscard]] Result<Converter<T>> bindGrid(std::string_view name, Access access) const {
        return wrap<T>(bind(*binding::checkedType<T>(), name, access));
    }

private:
    explicit Adapter(std::shared_ptr<const AdapterState> state) : state_(std::move(state)) {}

    [[nodiscard]] Result<Conversion> bind(const binding::TypeInfo& type, std::string_view name,
                                          std::optional<Access> grid) const;

    template <class T>
    static Result<Converter<T>> wrap(Result<Conversion> conversion) {
        if (!conversion) return conversion.error();
        return Converter<T>(*std::move(conversion));
    }

    std::shared_ptr<const AdapterState> state_;
};

} // namespace codicil::lua
