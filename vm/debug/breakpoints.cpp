#include "vm/debug/breakpoints.h"

#include <algorithm>

namespace codicil::vm {
namespace {

/// How many names the paths end with in common.
std::size_t commonTail(std::string_view a, std::string_view b) {
    const auto takeLast = [](std::string_view& path) {
        const std::size_t start = path.find_last_of("/\\") + 1;
        const std::string_view name = path.substr(start);
        path = path.substr(0, start == 0 ? 0 : start - 1);
        return name;
    };
    std::size_t count = 0;
    while (!a.empty() && !b.empty() && takeLast(a) == takeLast(b)) ++count;
    return count;
}

} // namespace

std::vector<SourceFile> findSources(const TypeSystem& types, std::string_view path,
                                    bool (*isElsewhere)(const std::string&)) {
    std::vector<SourceFile> best;
    std::size_t bestScore = 1;
    for (const auto& module : types.modules()) {
        const Pdb* pdb = module->image->pdb();
        for (std::uint32_t i = 0; pdb && i < pdb->documents().size(); ++i) {
            const std::string& document = pdb->documents()[i];
            const std::size_t score = document == path ? SIZE_MAX : commonTail(document, path);
            if (score < bestScore || (document != path && !isElsewhere(document))) continue;
            if (std::exchange(bestScore, score) < score) best.clear();
            best.push_back({pdb, i});
        }
    }
    return best;
}

std::vector<const SequencePoint*> statementsFrom(std::span<const SourceFile> files, std::uint32_t line) {
    std::vector<const SequencePoint*> found;
    for (const auto& [pdb, document] : files) {
        for (const MethodSymbols& method : pdb->methods()) {
            const SequencePoint* nearest = nullptr;
            for (const SequencePoint& statement : method.statements)
                if (statement.document == document && statement.line >= line &&
                    (!nearest || statement.line < nearest->line))
                    nearest = &statement;
            if (!nearest || (!found.empty() && nearest->line > found[0]->line)) continue;
            if (!found.empty() && nearest->line < found[0]->line) found.clear();
            found.push_back(nearest);
        }
    }
    return found;
}

} // namespace codicil::vm
