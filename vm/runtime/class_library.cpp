#include "vm/runtime/class_library.h"

#include "vm/types/type_system.h"

#include <strings.h>
#include <system_error>

namespace codicil::vm {
namespace {

constexpr std::uint32_t kFrameworkMajorVersion = 10;

void checkCoreLibrary(const Image& core) {
    const Metadata& metadata = core.metadata();
    const std::uint32_t major = metadata.number(column::kAssemblyMajor, 1);
    if (core.name() != TypeSystem::kCoreLibraryName)
        fail(FailureKind::ClassLibrary, "{} holds the assembly {}", metadata.file(), core.name());
    // A quarter of the calls between the library and its runtime change in each major version.
    if (major != kFrameworkMajorVersion) fail(FailureKind::ClassLibrary, "{} is from .NET {}", metadata.file(), major);
    bool isForUnix = false;
    for (const std::uint32_t row : metadata.rows(Table::ModuleRef))
        isForUnix |= metadata.string(column::kModuleRefName, row) == "libSystem.Native";
    if (!isForUnix || !core.findType({"System.Runtime.CompilerServices", "MethodTable"}))
        fail(FailureKind::ClassLibrary, "{} is built for another runtime or operating system", metadata.file());
}

std::shared_ptr<Image> copyImage(Bytes bytes, std::string file) {
    Mapping copy = bytes.empty() ? Mapping() : Mapping::reserve(bytes.size());
    std::ranges::copy(bytes, copy.data());
    return std::make_shared<Image>(std::move(copy), std::move(file));
}

} // namespace

bool isPlainFileName(std::string_view name) {
    return !name.empty() && name.find_first_of("/\\") == std::string_view::npos;
}

ClassLibrary::ClassLibrary(Source source) : source_(std::move(source)) {
    try {
        const std::shared_ptr<const Image> core = find(TypeSystem::kCoreLibraryName);
        const std::string* folder = std::get_if<std::string>(&source_);
        if (!core)
            fail(FailureKind::ClassLibrary, "{} has no {}.dll", folder ? fmt::format("'{}'", *folder) : "the host",
                 TypeSystem::kCoreLibraryName);
        checkCoreLibrary(*core);
    } catch (const Failure& failure) {
        fail(FailureKind::ClassLibrary,
             "wrong class library: {}. Codicil needs the Linux build of Microsoft.NETCore.App {}.0", failure.message,
             kFrameworkMajorVersion);
    }
}

std::shared_ptr<const Image> ClassLibrary::find(std::string_view name) {
    if (!isPlainFileName(name)) return nullptr;
    const std::lock_guard lock(mutex_);
    if (const auto found = images_.find(name); found != images_.end()) return found->second;
    std::shared_ptr<const Image> image = read(name);
    if (image) images_.emplace(name, image);
    return image;
}

std::shared_ptr<const Image> ClassLibrary::read(std::string_view name) const {
    if (const Reader* reader = std::get_if<Reader>(&source_)) {
        const std::vector<std::byte> bytes = (*reader)(name);
        return bytes.empty() ? nullptr : copyImage(bytes, fmt::format("{}.dll", name));
    }
    const std::string path = fmt::format("{}/{}.dll", std::get<std::string>(source_), name);
    try {
        return std::make_shared<const Image>(Mapping::file(path), path);
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::no_such_file_or_directory || error.code() == std::errc::filename_too_long)
            return nullptr;
        fail(FailureKind::ClassLibrary, "cannot read {}: {}", path, error.code().message());
    }
}

bool ClassLibrary::has(std::string_view name) {
    const std::string* folder = std::get_if<std::string>(&source_);
    if (!folder) return find(name) != nullptr;
    const std::lock_guard lock(mutex_);
    if (names_.empty()) names_ = listFolder(*folder);
    const std::string file = fmt::format("{}.dll", name);
    return std::ranges::any_of(names_,
                               [&](const std::string& other) { return strcasecmp(other.c_str(), file.c_str()) == 0; });
}

std::shared_ptr<Image> loadImage(Bytes bytes, std::string file) {
    std::shared_ptr<Image> image = copyImage(bytes, std::move(file));
    image->checkLimits();
    if (image->isReferenceAssembly())
        fail(FailureKind::BadImage, "{} is a reference assembly, which holds no code: use the build's main output",
             image->metadata().file());
    return image;
}

} // namespace codicil::vm
