#pragma once

#include "binding/catalog.h"

namespace codicil::binding {

/// Where a type stands in a binding.
struct Surface {
    std::string_view name; ///< Paths start with it.
    bool isResult = false;
    bool allowsRows = false; ///< It is a field that is bound as a grid.
    bool allowsContainers = true;
};

/// Adds a sentence, which starts with a path, for each part of `type` that cannot cross. If `callbacks` is not null,
/// adds the callback types on which it depends to that.
void validate(const Catalog& catalog, const TypeInfo& type, const Surface& surface, Problems& problems,
              std::vector<const TypeInfo*>* callbacks = nullptr);

} // namespace codicil::binding
