#pragma once

#include "vm/metadata/image.h"

#include <map>
#include <memory>

namespace codicil::vm {

/// The images of the .NET shared framework in one folder, mapped on first use. Domains on any thread can share it.
class ClassLibrary {
public:
    /// Fails with ClassLibrary unless the folder holds a core library that this VM can run.
    explicit ClassLibrary(std::string directory);

    /// Null if the framework has no such assembly.
    std::shared_ptr<const Image> find(std::string_view name);
    /// Whatever the case of the name, as assemblies are matched that way.
    bool has(std::string_view name);

private:
    std::string directory_;
    std::mutex mutex_;
    std::vector<std::string> names_; ///< Listed on first need.
    std::map<std::string, std::shared_ptr<const Image>, std::less<>> images_;
};

/// Copies `bytes` into a new image. Fails with BadImage, also for a reference assembly, which holds no code.
std::shared_ptr<Image> loadImage(Bytes bytes, std::string file);

/// Whether an assembly name from metadata can be joined to a folder and stay inside it.
bool isPlainFileName(std::string_view name);

} // namespace codicil::vm
