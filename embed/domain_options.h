#pragma once

#include "embed/state.h"

namespace codicil::embed {

/// The result refers to `state`.
vm::DomainOptions toVmOptions(DomainOptions options, const DomainState& state);

/// Fails with BadImage.
std::shared_ptr<const vm::Image> readImage(const std::filesystem::path& path);

} // namespace codicil::embed
