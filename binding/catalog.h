// All that a host has declared: its types, and their members.
#pragma once

#include "binding/prototype.h"

#include <codicil/declaration.h>

#include <deque>

namespace codicil::binding {

using Problems = std::vector<std::string>;

/// The root of the C# classes that stand for host objects. Its one field is the object's key.
inline constexpr std::string_view kHostObjectName = "Codicil.HostObject";

/// One scalar inside a value struct.
struct Leaf {
    std::uint32_t offset;
    TypeCode code;
};

/// A class's place in its hierarchy, in a form that emitted code can read.
struct Lineage {
    static constexpr std::size_t kMaxDepth = 16;

    const Lineage* ancestors[kMaxDepth] = {}; ///< From the root class to this one; then null.
    std::size_t depthBytes = 0;               ///< Where it lies in `ancestors`.
    std::ptrdiff_t fromRoot = 0;              ///< From the address of an object's root class to its own.

    [[nodiscard]] bool derivesFrom(const Lineage& base) const {
        return ancestors[base.depthBytes / sizeof(void*)] == &base;
    }
};

struct Member {
    MemberKind kind;
    std::string name;
    bool hasInstance = false;
    Route route = Route::Trampoline;
    std::string doc = {};
    std::vector<std::string> parameterNames = {};

    /// A method; or a getter and a setter, a view's count and item, an event's add and remove.
    std::vector<HostFunction> functions = {};
    std::string shape = {}; ///< If it is not empty, it stands for the function's types.
    DirectCall directCall = nullptr;

    const TypeInfo* type = nullptr; ///< Of a field or a constant.
    std::ptrdiff_t offset = 0;
    std::string constant = {}; ///< Its bytes, or its text.

    std::vector<Prototype> prototypes = {}; ///< One for each function, once it is bound.
};

struct TypeDeclaration : Lineage {
    Category category = Category::Statics;
    std::string name;
    std::string doc;
    TypeFacts facts;
    std::deque<Member> members;

    const TypeInfo* baseType = nullptr;
    std::ptrdiff_t baseOffset = 0;
    bool (*isInstance)(void* base) = nullptr; ///< Null if the dynamic type cannot be told.

    // Set by settleLayout.
    bool isSettled = false;
    const TypeDeclaration* base = nullptr;
    std::vector<const TypeDeclaration*> derived;
    std::vector<Leaf> leaves; ///< Ascending.

    [[nodiscard]] bool isClass() const { return category >= Category::Borrowed; }
    [[nodiscard]] bool isStruct() const { return category == Category::Value || category == Category::Alias; }
    [[nodiscard]] bool isEnum() const { return category == Category::Enum || category == Category::Flags; }
    /// Whether it or a base is shared or owned.
    [[nodiscard]] bool isDisposable() const {
        return category == Category::Shared || category == Category::Owned || (base && base->isDisposable());
    }
};

/// Fill it on one thread. After that, any number may read it.
class Catalog {
public:
    /// A second declaration of a name or of a C++ type is a problem, and what is added to it is lost.
    TypeDeclaration& declare(Category category, std::string name, const TypeFacts& facts);

    /// Null unless `type` is a declared enum, Named type or callback.
    [[nodiscard]] const TypeDeclaration* find(const TypeInfo& type) const { return findById(type.id); }
    [[nodiscard]] TypeDeclaration* find(const TypeInfo& type) { return findById(type.id); }
    [[nodiscard]] const TypeDeclaration* find(std::string_view name) const;
    /// The class that a pointer, a reference or a smart pointer refers to; null for any other type.
    [[nodiscard]] const TypeDeclaration* classBehind(const TypeInfo& type) const;

    /// For the types of a shape, which exist only at run time.
    const TypeInfo* keep(const TypeInfo& type) { return &madeTypes_.emplace_back(type); }

    std::deque<TypeDeclaration> types;
    std::vector<const TypeInfo*> callbacks; ///< Those whose invokers are yet to be declared.
    Problems problems;
    Route route = Route::Trampoline; ///< For the next member.

private:
    [[nodiscard]] TypeDeclaration* findById(const void* id) const;

    std::unordered_map<const void*, TypeDeclaration*> byId_;
    std::unordered_map<std::string_view, TypeDeclaration*> byName_;
    std::deque<TypeDeclaration> refused_;
    std::deque<TypeInfo> madeTypes_;
};

/// Links a class to its base, or checks a struct's fields against its size. Mistakes go to the catalog's problems.
void settleLayout(Catalog& catalog, TypeDeclaration& type);

/// Whether C# can spell it, with an @ if need be.
bool isIdentifier(std::string_view name);

} // namespace codicil::binding
