#pragma once

#include "vm/metadata/image.h"

namespace codicil::vm {

/// A PE file with only what the VM reads of a library: its metadata, resources, IL and constant data. Precompiled
/// machine code, signatures and debug directories are left out. Fails with BadImage.
std::vector<std::byte> stripNativeCode(const Image& image);

} // namespace codicil::vm
