#pragma once

#include <filesystem>

namespace codicil::embed {

/// `chosen`, or if that is empty the default that RuntimeOptions::classLibrary describes.
std::filesystem::path classLibraryFolder(const std::filesystem::path& chosen);

} // namespace codicil::embed
