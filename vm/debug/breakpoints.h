// Finds the statements that a line of an editor's file stands for.
#pragma once

#include "vm/metadata/pdb.h"
#include "vm/types/type_system.h"

namespace codicil::vm {

struct SourceFile {
    const Pdb* pdb;
    std::uint32_t document;

    [[nodiscard]] const std::string& path() const { return pdb->documents()[document]; }
};

/// The documents of the loaded assemblies that have that path. Failing that, those that share the longest tail with it
/// among the ones that `isElsewhere` says were compiled in another place.
std::vector<SourceFile> findSources(const TypeSystem& types, std::string_view path,
                                    bool (*isElsewhere)(const std::string&));

/// The first statement of each method on that line, or on the next line that has any.
std::vector<const SequencePoint*> statementsFrom(std::span<const SourceFile> files, std::uint32_t line);

} // namespace codicil::vm
