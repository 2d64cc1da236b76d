// Copies the state of one domain into a fresh one that has other builds of its assemblies.
//
// Nothing of the old domain changes, so a failure costs only the new one. Copying runs none of the scripts' code. Each
// reference is checked against the type of the place that it goes to, and no address is copied, so a new build cannot
// use old state to break type safety.
#pragma once

#include "vm/debug/hash_tables.h"
#include "vm/debug/losses.h"

#include <set>

namespace codicil::vm {

/// Use it inside a call on the new domain, with no script running in the old one.
class Migration {
public:
    Migration(Domain& from, Domain& to);
    ~Migration();
    Migration(const Migration&) = delete;
    Migration& operator=(const Migration&) = delete;

    Counterparts counterparts;
    Losses losses;
    std::set<std::string> newFields; ///< They are zero in objects that have been carried.

    /// The new object for an old one, or null if it is lost. It is filled in by copyAll, and lives as long as this.
    Object* carry(Object* old);
    /// Copies the statics, the work that is waiting, and all that they and the carried objects reach.
    void copyAll();
    /// Null if it has not been carried.
    [[nodiscard]] Object* copyOf(Object* old) const;
    /// Runs the static constructors that have changed, and mends hash tables. May throw Thrown.
    void finish();

    [[nodiscard]] std::size_t objectCount() const { return copies_.size(); }

private:
    /// How the objects of one old type are carried.
    struct Recipe {
        enum class Kind : std::uint8_t { Plain, String, Array, Delegate, Type, Thread, Exception, Machine, TaskBox };

        Kind kind = Kind::Plain;
        Type* type = nullptr;          ///< The new one.
        std::string_view refusal = {}; ///< Why they cannot be, if so.
        CopyPlan plan = {};
        HashTable table = {};
    };
    struct Copy {
        Object *from, *to;
        const Recipe* recipe;
    };
    struct StagedStatic {
        Field* field;  ///< The new one.
        Object* value; ///< An array of one.
    };
    struct StagedClass {
        Type* type; ///< The new one.
        bool needsConstructor;
        std::vector<StagedStatic> statics;
    };

    // migration.cpp: objects.
    const Recipe& recipeFor(Type* type);
    Recipe makeRecipe(Type* type);
    Object* makeCopy(Object* old);
    Object* allocateCopy(Object* old, const Recipe& recipe);
    Object* keep(Object* object);
    void fill(const Copy& copy);
    /// Returns false if part of the value is lost.
    bool run(const CopyPlan& plan, const std::byte* from, std::byte* to, Type* holder);
    Object* carryInto(const CopyStep& step, Object* old, Type* holder);
    void lose(const CopyStep& step, Type* holder, std::string_view reason);

    // migrate_code.cpp: objects that stand for code.
    Object* copyDelegate(Object* old, Type* type);
    Object* copyMulticast(Object* old, Type* type);
    /// One that does nothing; null if the type needs a result.
    Object* inertDelegate(Type* oldType);
    Object* copyStateMachine(Object* old, const Recipe& recipe);
    Object* copyTaskBox(Object* old, const Recipe& recipe);

    // migrate_statics.cpp
    void indexStatics();
    /// The new domain's own object, if `old` is one that the class library has only one of and must make afresh.
    Object* adoptSingleton(Object* old);
    void adoptLibraryStatics(Type* owner);
    void stageStatics(Type* owner);
    void carryLibraryState();
    void installStatics();

    Domain& from_;
    Domain& to_;
    CopyPlanner planner_;
    std::unordered_map<const Type*, Recipe> recipes_;
    std::unordered_map<Object*, Object*> copies_;
    std::vector<Copy> unfilled_;
    std::vector<Copy> tables_;
    std::vector<std::pair<Object*, Handle*>> weakHandles_; ///< The old target, and the new handle.
    std::vector<Handle*> keepers_;                         ///< Arrays that hold all new objects.
    std::span<Object*> freeKeeperSlots_;

    std::vector<Type*> staticOwners_;
    std::unordered_map<const Type*, std::vector<Field*>> staticsByOwner_;
    std::unordered_map<const Object*, Field*> singletons_; ///< What the class library's statics refer to.
    std::vector<Type*> unadopted_;
    std::set<const Type*> adopted_;
    std::vector<StagedClass> staged_;
};

} // namespace codicil::vm
