// Mends the class library's hashed and sorted collections after a reload. Objects have new identity hashes by then, and
// a script's own GetHashCode or comparer may have changed.
#pragma once

#include "vm/debug/copy_plans.h"
#include "vm/runtime/domain.h"

namespace codicil::vm {

struct HashTable {
    enum class Kind : std::uint8_t {
        None,
        Chained,   ///< Dictionary and HashSet, which are linked afresh in place, so that enumerators go on.
        Refilled,  ///< It is emptied and filled again.
        Sorted,    ///< Likewise, if its keys are no longer in order.
        Hashtable, ///< It is refilled too, but is not generic.
        Sealed,    ///< It cannot be changed.
    };

    Kind kind = Kind::None;
    Type* type = nullptr;       ///< The library's class, in the old domain.
    bool hasStableKeys = false; ///< The library hashes them, and as it did before.
};

/// What kind of table a class of the old domain is or derives from.
HashTable hashTableIn(Type* type, CopyPlanner& planner);

/// Mends a table of the new domain, and drops the entries whose keys have been lost. `type` is its HashTable::type in
/// that domain. It runs script code, and so may throw Thrown.
void rehash(Domain& domain, Object* table, Type* type, const HashTable& description);

} // namespace codicil::vm
