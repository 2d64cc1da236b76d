#include "embed/reachable_assemblies.h"

#include "embed/images.h"
#include "vm/types/type_system.h"

#include <set>

namespace codicil::embed {
namespace {

using namespace vm;
using namespace vm::column;

constexpr std::uint32_t kVisibilityMask = 0x7, kTopLevelPublic = 0x1;

std::shared_ptr<const Image> readScript(const std::filesystem::path& file) {
    return loadImage(mapFile(file).bytes(), file.string());
}

/// Whether the rules let sandboxed code use any of a top-level type.
bool isAllowed(const Image& image, Token definition, const Policy& hostRules) {
    const Metadata& metadata = image.metadata();
    if ((metadata.number(kTypeFlags, definition.row()) & kVisibilityMask) != kTopLevelPublic) return false;
    const TypeName type = image.typeName(definition);
    const std::string_view name = type.name.substr(0, type.name.find('`'));
    const auto allows = [&](std::string_view member) {
        const Policy::Subject subject{type.space, {&name, 1}, member};
        std::optional<Policy::Verdict> verdict = hostRules.verdictOn(subject);
        if (!verdict) verdict = Policy::standard().verdictOn(subject);
        return verdict && verdict != Policy::Verdict::Deny;
    };
    for (const std::uint32_t method : metadata.list(kTypeMethods, definition.row()))
        if (allows(metadata.string(kMethodName, method))) return true;
    return allows("");
}

} // namespace

ReachableAssemblies::ReachableAssemblies(ClassLibrary& library) : library_(library) {
    addByName(TypeSystem::kCoreLibraryName);
}

void ReachableAssemblies::add(const Image& image) {
    if (images_.emplace(image.name(), &image).second) addReferencedTypes(image);
}

void ReachableAssemblies::addReferencedTypes(const Image& image) {
    const Metadata& metadata = image.metadata();
    for (const std::uint32_t row : metadata.rows(Table::TypeRef)) {
        const Token scope = metadata.token(kTypeRefScope, row);
        if (scope.table() != Table::AssemblyRef) continue;
        for (const Image* step :
             routeTo(image.typeName({Table::TypeRef, row}), metadata.string(kAssemblyRefName, scope.row())))
            add(*step);
    }
}

std::vector<const Image*> ReachableAssemblies::routeTo(TypeName type, std::string_view first) {
    std::vector<const Image*> route;
    for (const Image* image = library_.find(first).get(); image && std::ranges::count(route, image) == 0;) {
        const Token token = image->findType(type);
        if (!token) break;
        route.push_back(image);
        if (token.table() == Table::TypeDef) return route;
        const Metadata& metadata = image->metadata();
        const Token target = metadata.token(kExportedImplementation, token.row());
        image = library_.find(metadata.string(kAssemblyRefName, target.row())).get();
    }
    return {};
}

void ReachableAssemblies::addByName(std::string_view name) {
    const std::shared_ptr<const Image> image = library_.find(name);
    if (!image) fail(FailureKind::Missing, "the class library has no assembly {}", name);
    add(*image);
}

void ReachableAssemblies::addForScripts(std::span<const std::filesystem::path> files) {
    std::vector<std::shared_ptr<const Image>> pending;
    std::set<std::string, std::less<>> known;
    for (const std::filesystem::path& file : files) known.emplace(pending.emplace_back(readScript(file))->name());

    while (!pending.empty()) {
        const std::shared_ptr<const Image> script = std::move(pending.back());
        pending.pop_back();
        addReferencedTypes(*script);
        const Metadata& metadata = script->metadata();
        for (const std::uint32_t row : metadata.rows(Table::AssemblyRef)) {
            const std::string_view name = metadata.string(kAssemblyRefName, row);
            // An attribute's typeof() is a string, and leaves no other trace than this.
            if (const std::shared_ptr<const Image> image = library_.find(name)) add(*image);
            else if (known.emplace(name).second) {
                const auto file = std::filesystem::path(metadata.file()).replace_filename(fmt::format("{}.dll", name));
                if (!isPlainFileName(name) || !exists(file))
                    fail(FailureKind::Missing, "{} needs the assembly {}, which is not beside it", metadata.file(),
                         name);
                pending.push_back(readScript(file));
            }
        }
    }
}

void ReachableAssemblies::addAllowed(std::span<const std::string> candidates, const Policy& hostRules) {
    for (const std::string& name : candidates) {
        const Image& image = *library_.find(name);
        for (const Table table : {Table::TypeDef, Table::ExportedType})
            for (const std::uint32_t row : image.metadata().rows(table)) {
                const TypeName type = image.typeName({table, row});
                const std::vector<const Image*> route = routeTo(type, name);
                if (route.empty() || !isAllowed(*route.back(), route.back()->findType(type), hostRules)) continue;
                for (const Image* step : route) add(*step);
            }
    }
    // Any mod may use an attribute, whatever the rules say. The facades that lead to them are tiny.
    for (const std::string& name : candidates)
        if (const Image& image = *library_.find(name); image.metadata().rowCount(Table::MethodDef) == 0) add(image);
}

} // namespace codicil::embed
