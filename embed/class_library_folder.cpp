#include "embed/class_library_folder.h"

#include "vm/platform/platform.h"

#include <array>

namespace codicil::embed {

std::filesystem::path classLibraryFolder(const std::filesystem::path& chosen) {
    if (!chosen.empty()) return chosen;
    const std::filesystem::path program = vm::programFolder();
    // Never a relative path: what is found is trusted, and anyone may have filled the working folder.
    if (program.empty()) return CODICIL_FRAMEWORK_DIR;
    const std::array<std::filesystem::path, 3> candidates = {
        program / "class-library", program.parent_path() / "share/codicil/class-library", CODICIL_FRAMEWORK_DIR};
    std::error_code ignored;
    for (const std::filesystem::path& folder : candidates)
        if (is_directory(folder, ignored)) return folder;
    return candidates.front(); // The error then names the place where a player's copy belongs.
}

} // namespace codicil::embed
