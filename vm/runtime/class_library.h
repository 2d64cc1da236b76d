#pragma once

#include "vm/metadata/image.h"

#include <map>
#include <memory>
#include <variant>

namespace codicil::vm {

/// The images of the .NET shared framework, each read on first use. Domains on any thread can share it.
class ClassLibrary {
public:
    /// Returns the assembly of that name, or nothing.
    using Reader = std::function<std::vector<std::byte>(std::string_view name)>;
    /// A folder, whose files are mapped, or the host's reader.
    using Source = std::variant<std::string, Reader>;

    /// Fails with ClassLibrary unless the source holds a core library that this VM can run.
    explicit ClassLibrary(Source source);

    /// Null if the framework has no such assembly.
    std::shared_ptr<const Image> find(std::string_view name);
    /// Whatever the case of the name, as assemblies are matched that way. A reader has its own rules.
    bool has(std::string_view name);

private:
    std::shared_ptr<const Image> read(std::string_view name) const;

    Source source_;
    std::mutex mutex_;
    std::vector<std::string> names_; ///< Listed on first need.
    std::map<std::string, std::shared_ptr<const Image>, std::less<>> images_;
};

/// Copies `bytes` into a new image. Fails with BadImage, also for a reference assembly, which holds no code.
std::shared_ptr<Image> loadImage(Bytes bytes, std::string file);

/// Whether an assembly name from metadata can be joined to a folder and stay inside it.
bool isPlainFileName(std::string_view name);

} // namespace codicil::vm
