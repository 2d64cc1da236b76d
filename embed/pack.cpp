#include "embed/class_library_folder.h"
#include "embed/reachable_assemblies.h"
#include "embed/state.h"
#include "vm/metadata/strip_native_code.h"

#include <codicil/pack.h>

#include <fstream>

namespace codicil {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> assembliesIn(const fs::path& folder) {
    std::vector<std::string> names;
    for (const fs::path file : vm::listFolder(folder.string()))
        if (file.extension() == ".dll") names.push_back(file.stem().string());
    return names;
}

/// By renaming, since a running game may have the old file mapped.
void replaceFile(const fs::path& path, vm::Bytes bytes) {
    const fs::path partial = fs::path(path) += ".partial";
    std::ofstream file(partial, std::ios::binary);
    file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
    file.close();
    if (!file) throw std::system_error(errno, std::generic_category());
    rename(partial, path);
}

/// A packed folder holds its notices, and a .NET installation has them above shared/Microsoft.NETCore.App/VERSION.
bool copyNotice(std::string_view name, const fs::path& from, const fs::path& to) {
    for (const fs::path& file : {from / name, from / "../../.." / name}) {
        if (!is_regular_file(file)) continue;
        replaceFile(to / name, vm::Mapping::file(file.string()).bytes());
        return true;
    }
    return false;
}

} // namespace

Result<PackReport> packClassLibrary(const fs::path& folder, const PackOptions& options) try {
    const fs::path source = embed::classLibraryFolder(options.classLibrary);
    vm::ClassLibrary library(source.string());
    if (exists(folder) && equivalent(folder, source))
        return Error{ErrorKind::Misuse, fmt::format("cannot pack {} into itself", source.string())};

    const vm::Policy hostRules(options.policy);
    embed::ReachableAssemblies reachable(library);
    reachable.addForScripts(options.scripts);
    for (const std::string& name : options.include) reachable.addByName(name);
    if (options.everything)
        for (const std::string& name : assembliesIn(source)) reachable.addByName(name);
    else if (options.allowList) reachable.addAllowed(assembliesIn(source), hostRules);

    create_directories(folder);
    PackReport report;
    for (const auto& [name, image] : reachable.images()) {
        const std::vector<std::byte> packed = vm::stripNativeCode(*image);
        replaceFile(folder / fmt::format("{}.dll", name), packed);
        report.assemblies.push_back({std::string(name), fs::file_size(image->metadata().file()), packed.size()});
    }
    report.hasLicence = copyNotice("LICENSE.txt", source, folder);
    copyNotice("ThirdPartyNotices.txt", source, folder);
    return report;
} catch (const std::system_error& error) {
    return Error{ErrorKind::Misuse, fmt::format("cannot pack into {}: {}", folder.string(), error.code().message())};
} catch (...) {
    return embed::currentError();
}

} // namespace codicil
