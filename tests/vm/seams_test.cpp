// Walks the class library for every place where it needs its runtime, so that none is forgotten.
#include "binding/registry.h"
#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"
#include "vm/interp/interpreter.h"
#include "vm/runtime/class_library.h"
#include "vm/translate/method_facts.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fnmatch.h>
#include <fstream>

namespace codicil::vm {
namespace {

class Framework : public testing::Test {
protected:
    Framework() { corelib::CoreLibrary::install(domain_); }

    template <class Visit>
    void forEachModule(const Visit& visit) {
        for (const auto& file : std::filesystem::directory_iterator(CODICIL_FRAMEWORK_DIR))
            if (file.path().extension() == ".dll") visit(*domain_.types.findAssembly(file.path().stem().string()));
    }

    static Method* methodAt(Module& module, std::uint32_t row) {
        return resolveMethod(module, {Table::MethodDef, row}, {});
    }

    static std::string_view entryPointOf(const Metadata& metadata, std::uint32_t row) {
        const RowRange rows = metadata.find(column::kImplMapMember, {Table::MethodDef, row});
        return rows.size() == 0 ? "" : metadata.string(column::kImplMapName, rows.first);
    }

    /// Whether the IL only stands in for what a JIT would emit: it calls itself, or does nothing but throw.
    bool isPlaceholder(Module& module, std::uint32_t row) {
        if (!module.image->findAttribute({Table::MethodDef, row},
                                         {"System.Runtime.CompilerServices", "IntrinsicAttribute"}))
            return false;
        const IlBody* body = bodyOf(methodAt(module, row), *domain_.environment);
        for (std::uint32_t offset = 0; body && offset < body->code.size(); offset = body->decode(offset).next) {
            if (body->decode(offset).op != Il::Call) continue;
            Token callee = body->decode(offset).token();
            if (callee.table() == Table::MethodSpec)
                callee = module.metadata.token(column::kMethodSpecMethod, callee.row());
            if (callee == Token(Table::MethodDef, row)) return true;
        }
        return body && !body->returns;
    }

    ClassLibrary library_{CODICIL_FRAMEWORK_DIR};
    binding::Registry noFunctions_{nullptr};
    Domain domain_{{.heap = {1 << 30}, .stackBytes = 1 << 20}, library_, interp::interpreter(), noFunctions_};
};

TEST_F(Framework, EachGapHasASeamOrIsListedAsUnsupported) {
    std::map<std::string, bool> isPatternUsed;
    std::ifstream list(UNSUPPORTED_LIST);
    for (std::string pattern; list >> pattern;) {
        if (pattern[0] == '#') std::getline(list, pattern);
        else isPatternUsed[pattern] = false;
    }

    std::size_t implemented = 0;
    forEachModule([&](Module& module) {
        const Metadata& metadata = module.metadata;
        for (const std::uint32_t row : metadata.rows(Table::MethodDef)) {
            const bool isExtern = (metadata.number(column::kMethodFlags, row) & flag::kMethodPInvoke) != 0 ||
                                  (metadata.number(column::kMethodImplFlags, row) & flag::kImplInternalCall) != 0;
            if (!isExtern && (&module != &domain_.types.coreLibrary() || !isPlaceholder(module, row))) continue;
            Method* method = methodAt(module, row);
            const MethodFacts& facts = factsOf(method, *domain_.environment);
            if (facts.intrinsic || facts.native.replacesIl() ||
                (method->name == ".ctor" && simpleNameOf(method->owner) == "String")) {
                ++implemented;
                continue;
            }
            const std::string_view entryPoint = entryPointOf(metadata, row);
            const std::string name = entryPoint.empty()
                                         ? fmt::format("{}.{}", simpleNameOf(method->owner), method->name)
                                         : std::string(entryPoint);
            bool isListed = false;
            for (auto& [pattern, isUsed] : isPatternUsed)
                if (fnmatch(pattern.c_str(),
                            (pattern.ends_with(".dll") ? std::string(module.image->name()) + ".dll" : name).c_str(),
                            0) == 0)
                    isListed = isUsed = true;
            EXPECT_TRUE(isListed) << "unlisted: " << name << " in " << module.image->name();
        }
    });
    EXPECT_GT(implemented, 400U);
    for (const auto& [pattern, isUsed] : isPatternUsed)
        EXPECT_TRUE(isUsed) << pattern << " matches nothing that is unsupported";
}

TEST_F(Framework, EachSeamStillBinds) {
    const corelib::SeamTable& table = corelib::SeamTable::instance();
    std::set<std::string, std::less<>> unbound, methodNames;
    for (const auto& [key, seam] : table.seams()) {
        unbound.insert(key);
        if (const std::size_t name = key.find("::"); name != key.npos)
            methodNames.insert(key.substr(name + 2, key.find('(') - name - 2));
    }

    for (const char* name : {"System.Private.CoreLib", "System.Console", "System.Linq.Expressions"}) {
        Module& module = *domain_.types.findAssembly(name);
        for (const std::uint32_t row : module.metadata.rows(Table::MethodDef)) {
            const std::string_view entryPoint = entryPointOf(module.metadata, row);
            if (entryPoint.empty() && !methodNames.contains(module.metadata.string(column::kMethodName, row))) continue;
            Method* method = methodAt(module, row);
            const std::string key = entryPoint.empty() ? canonicalSignature(method) : std::string(entryPoint);
            // Finding a seam also checks how many slots it takes.
            if (table.find(method).exists()) unbound.erase(key);
            for (auto other = unbound.lower_bound(key + " for ");
                 other != unbound.end() && other->starts_with(key + " for ");) {
                std::vector<Type*> arguments;
                std::istringstream names(other->substr(key.size() + 5));
                for (std::string keyword; std::getline(names, keyword, ',');)
                    for (auto type = ElementType::Boolean; type <= ElementType::R8;
                         type = ElementType(static_cast<int>(type) + 1))
                        if (Type* primitive = domain_.types.primitive(type);
                            canonicalNamesOf({&primitive, 1}) == keyword)
                            arguments.push_back(primitive);
                const bool binds = arguments.size() == method->arguments.size() &&
                                   table.find(domain_.types.instantiate(method, arguments)).exists();
                other = binds ? unbound.erase(other) : std::next(other);
            }
        }
    }
    for (const std::string& key : unbound) ADD_FAILURE() << "unbound: " << key;
}

} // namespace
} // namespace codicil::vm
