#include "tests/package/guest.h"
#include "vm/runtime/class_library.h"

#include <cstring>

namespace codicil {
namespace {

namespace fs = std::filesystem;

class Pack : public testing::Test {
protected:
    ~Pack() override { remove_all(folder); }

    bool has(const std::string& name) const { return exists(folder / (name + ".dll")); }

    static fs::path makeFolder() { return mkdtemp((testing::TempDir() + "codicil pack XXXXXX").data()); }

    const fs::path folder = makeFolder();
};

bool same(vm::Bytes a, vm::Bytes b) {
    return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

TEST_F(Pack, HoldsWhatAScriptReachesAndRunsIt) {
    const PackReport report = must(packClassLibrary(folder, {.scripts = {GUEST_DLL}}));
    EXPECT_TRUE(report.hasLicence);
    EXPECT_GT(file_size(folder / "LICENSE.txt"), 1000);
    EXPECT_LT(report.assemblies.size(), 20);
    EXPECT_LT(file_size(folder / "System.Private.CoreLib.dll"), 6'000'000);

    Guest guest({.classLibrary = folder});
    EXPECT_EQ(guest.call<std::string>("Greet"), kGreeting);
    EXPECT_FALSE(guest.call<bool>("Finds", "System.Text.RegularExpressions.Regex, System.Text.RegularExpressions"));

    must(packClassLibrary(folder, {.include = {"System.Text.RegularExpressions"}}));
    EXPECT_TRUE(guest.call<bool>("Finds", "System.Text.RegularExpressions.Regex, System.Text.RegularExpressions"));
}

TEST_F(Pack, KeepsAllMetadataResourcesAndIl) {
    const PackReport report = must(packClassLibrary(folder, {.scripts = {GUEST_DLL}}));
    vm::ClassLibrary originals(CODICIL_FRAMEWORK_DIR), copies(folder.string());
    for (const PackReport::Entry& entry : report.assemblies) {
        const vm::Image &original = *originals.find(entry.name), &copy = *copies.find(entry.name);
        ASSERT_TRUE(same(original.pe().metadata(), copy.pe().metadata())) << entry.name;
        ASSERT_TRUE(same(original.pe().resources(), copy.pe().resources())) << entry.name;
        for (const std::uint32_t row : original.metadata().rows(vm::Table::MethodDef)) {
            const std::uint32_t address = original.metadata().number(vm::column::kMethodRva, row);
            if (address == 0) continue;
            const vm::MethodBody before = original.methodBody(address), after = copy.methodBody(address);
            ASSERT_TRUE(same(before.code, after.code) && before.locals == after.locals &&
                        std::ranges::equal(before.clauses, after.clauses, {}, &vm::ExceptionClause::catchType,
                                           &vm::ExceptionClause::catchType))
                << entry.name << " method " << row;
        }
    }
}

TEST_F(Pack, FollowsTheAllowListAndTheHostsRules) {
    must(packClassLibrary(
        folder,
        {.allowList = true, .policy = "deny *\nallow System.Text.Json System.Diagnostics.StackFrame::GetMethod"}));
    EXPECT_TRUE(has("System.Text.Json"));
    EXPECT_TRUE(has("System.Text.Encodings.Web")) << "which that needs";
    EXPECT_TRUE(has("netstandard")) << "through which an older mod reaches the core library";
    EXPECT_TRUE(has("System.Diagnostics.StackTrace")) << "which has code of its own, and only forwards that type";
    EXPECT_FALSE(has("System.Private.Xml"));
}

TEST_F(Pack, ExplainsWhatIsWrong) {
    const auto errorOf = [&](const PackOptions& options) { return messageOf(packClassLibrary(folder, options)); };
    EXPECT_PRED2(contains, errorOf({.scripts = {folder / "absent.dll"}}), "absent.dll: No such file or directory");
    EXPECT_EQ(errorOf({.include = {"System.Absent"}}), "the class library has no assembly System.Absent");
    EXPECT_PRED2(contains, errorOf({.allowList = true, .policy = "permit all"}), "line 1 of the policy");
    EXPECT_PRED2(contains, errorOf({.classLibrary = folder}), "has no System.Private.CoreLib.dll");
    EXPECT_TRUE(is_empty(folder));

    must(packClassLibrary(folder, {}));
    EXPECT_PRED2(contains, errorOf({.classLibrary = folder}), "into itself");
    EXPECT_PRED2(contains, messageOf(packClassLibrary(folder / "LICENSE.txt/below", {})), "Not a directory");
}

} // namespace
} // namespace codicil
