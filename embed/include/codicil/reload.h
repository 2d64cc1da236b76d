// What Domain::reload takes and gives.
#pragma once

#include <codicil/domain_options.h>

#include <filesystem>

namespace codicil {

/// A build of one assembly. It replaces the loaded assembly of the same name, if there is one.
struct Build {
    /// The bytes are copied. With none, the assembly is read from `file`, as Domain::loadFile reads it.
    std::span<const std::byte> image = {};
    std::span<const std::byte> pdb = {};
    std::filesystem::path file = {}; ///< With an `image`, it is only for messages.
    Trust trust = Trust::Sandboxed;  ///< It does not inherit that of the assembly that it replaces.
};

/// Assemblies that are not mentioned stay as they are.
struct ReloadRequest {
    std::vector<Build> builds = {};
    std::vector<std::string> drop = {}; ///< Names of loaded assemblies, without ".dll".
};

/// Something that a reload could not carry. Unless the reason says otherwise, null or zero has taken its place.
struct ReloadLoss {
    std::string subject; ///< A type, a field or a method of the old code, such as "Game.Turret.range".
    std::string reason;
    std::size_t count; ///< How many objects, values or handles it concerns.
};

} // namespace codicil
