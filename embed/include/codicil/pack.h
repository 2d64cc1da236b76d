// Makes the copy of the class library that a game ships. `codicil pack` is its command.
#pragma once

#include <codicil/result.h>

#include <filesystem>
#include <vector>

namespace codicil {

/// The result holds the core library, what each of the first four members asks for, and all that those need in turn.
struct PackOptions {
    /// Assemblies of scripts. Those that they refer to must lie beside them, or be listed too.
    std::vector<std::filesystem::path> scripts = {};
    /// Assemblies of the class library, without ".dll": for types that scripts name only in strings.
    std::vector<std::string> include = {};
    /// All that sandboxed code may use under defaultPolicy() and `policy`: for mods that are yet to be written.
    bool allowList = false;
    bool everything = false;

    /// As DomainOptions::policy.
    std::string policy = {};
    /// As RuntimeOptions::classLibrary.
    std::filesystem::path classLibrary = {};
};

struct PackReport {
    struct Entry {
        std::string name;
        std::uintmax_t originalBytes;
        std::uintmax_t packedBytes;
    };
    std::vector<Entry> assemblies; ///< In the order of their names.
    /// Whether .NET's licence was found beside the class library, and copied. It must ship with the assemblies.
    bool hasLicence = false;
};

/// Writes those assemblies into `folder`, without their native code. Other files in it stay. Fails with BadImage or
/// Missing for a script, with ClassLibrary, or with Misuse for a mistake in the options or a folder that it cannot
/// write.
Result<PackReport> packClassLibrary(const std::filesystem::path& folder, const PackOptions& options);

} // namespace codicil
