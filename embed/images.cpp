#include "embed/images.h"

#include "vm/metadata/pdb.h"

namespace codicil::embed {
namespace {

template <class Read>
void addPdb(const DomainState& state, vm::Image& image, const Read& read) {
    try {
        image.setPdb(read());
    } catch (const vm::Failure& failure) {
        state.warn(fmt::format("{}; {} runs without files and lines", failure.message, image.name()));
    }
}

} // namespace

vm::Mapping mapFile(const std::filesystem::path& path) {
    try {
        return vm::Mapping::file(path.string());
    } catch (const std::system_error& error) {
        vm::fail(vm::FailureKind::BadImage, "cannot read {}: {}", path.string(), error.code().message());
    }
}

std::shared_ptr<const vm::Image> makeImage(const DomainState& state, vm::Bytes bytes, vm::Bytes pdb, std::string name) {
    const std::string pdbName = "the PDB for " + name;
    const std::shared_ptr<vm::Image> image = vm::loadImage(bytes, std::move(name));
    addPdb(state, *image, [&] {
        return pdb.empty() ? vm::Pdb::embeddedIn(*image) : std::make_shared<const vm::Pdb>(pdb, pdbName, *image);
    });
    return image;
}

std::shared_ptr<const vm::Image> readImage(const DomainState& state, const std::filesystem::path& path) {
    // A copy, because the build that made the file may replace it.
    const std::shared_ptr<vm::Image> image = vm::loadImage(mapFile(path).bytes(), path.string());
    addPdb(state, *image, [&] {
        const std::filesystem::path beside = std::filesystem::path(path).replace_extension(".pdb");
        std::error_code ignored;
        std::shared_ptr<const vm::Pdb> embedded = vm::Pdb::embeddedIn(*image);
        if (embedded || !exists(beside, ignored)) return embedded;
        return std::make_shared<const vm::Pdb>(mapFile(beside).bytes(), beside.string(), *image);
    });
    return image;
}

vm::Origin originOf(const vm::Domain& domain, Trust trust) {
    return trust == Trust::Full || domain.options.trustsAll ? vm::Origin::Trusted : vm::Origin::Untrusted;
}

} // namespace codicil::embed
