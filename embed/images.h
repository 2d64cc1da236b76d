// Makes the images of a domain's assemblies, each with its PDB. Both functions fail with BadImage for the assembly. A
// PDB that is stale or damaged only costs a warning.
#pragma once

#include "embed/state.h"

namespace codicil::embed {

/// Fails with BadImage.
vm::Mapping mapFile(const std::filesystem::path& path);

/// With no `pdb`, it has the one that is embedded in it, if any.
std::shared_ptr<const vm::Image> makeImage(const DomainState& state, vm::Bytes bytes, vm::Bytes pdb, std::string name);
/// Takes the PDB that lies beside the file, if none is embedded.
std::shared_ptr<const vm::Image> readImage(const DomainState& state, const std::filesystem::path& path);

vm::Origin originOf(const vm::Domain& domain, Trust trust);

} // namespace codicil::embed
