#include "cli/script_compiler.h"

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <future>
#include <sstream>
#include <string_view>

#include <gtest/gtest.h>

namespace codicil::cli {
namespace {

namespace fs = std::filesystem;
using Status = CompileResult::Status;

std::string readFile(const fs::path& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

testing::AssertionResult contains(const std::string& text, std::string_view part) {
    if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
}

class ScriptCompiler : public testing::Test {
protected:
    void SetUp() override {
        std::string name = fs::temp_directory_path() / "codicil-test-XXXXXX";
        ASSERT_NE(mkdtemp(name.data()), nullptr);
        folder_ = name;
        fs::current_path(folder_);
    }

    void TearDown() override {
        fs::current_path(startFolder_);
        fs::remove_all(folder_);
    }

    fs::path cache() const { return folder_ / "caché, of; scripts"; }

    std::ptrdiff_t entryCount() const { return std::distance(fs::directory_iterator(cache()), {}); }

    fs::path write(const fs::path& name, std::string_view bytes) const {
        fs::create_directories((folder_ / name).parent_path());
        std::ofstream(name, std::ios::binary) << bytes;
        return name;
    }

    CompileResult compile(const fs::path& source) const { return compileScript(source, dotnetRoot_, cache()); }

    /// What the compiled program prints under `dotnet`.
    std::string outputOf(const CompileResult& result) const {
        if (result.status != Status::Compiled) return "not compiled: " + result.messages;
        write("oracle.runtimeconfig.json", R"({"runtimeOptions": {
            "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"},
            "configProperties": {"System.Globalization.Invariant": true}}})");
        setenv("ASSEMBLY", result.assembly.c_str(), 1);
        setenv("DOTNET", CODICIL_DOTNET_ROOT "/dotnet", 1);
        const char* command = R"(LC_ALL=C.UTF-8 "$DOTNET" exec --runtimeconfig oracle.runtimeconfig.json "$ASSEMBLY")"
                              " >output 2>&1";
        EXPECT_EQ(std::system(command), 0);
        return readFile("output");
    }

    /// Replaces the SDK with one whose "compiler" copies script.cs to the output and then runs `extraCommands`.
    /// It takes no time, and lets a test count the compiles and disturb them.
    void useFakeSdk(const std::string& extraCommands = "") {
        dotnetRoot_ = folder_ / "fake";
        fs::create_directories(dotnetRoot_ / "sdk/10.0.99");
        fs::create_directories(dotnetRoot_ / "packs/Microsoft.NETCore.App.Ref/10.0.0");
        const std::string script = R"(#!/bin/sh
            for word; do case $word in -out:*) out=${word#-out:\"}; out=${out%\"} ;; esac; done
            printf x >>compiles
            cp script.cs "$out"
        )";
        fs::permissions(write(dotnetRoot_ / "dotnet", script + extraCommands), fs::perms::owner_all);
    }

    static std::size_t compileCount() { return readFile("compiles").size(); }

    fs::path startFolder_ = fs::current_path();
    fs::path folder_;
    fs::path dotnetRoot_ = CODICIL_DOTNET_ROOT;
};

TEST_F(ScriptCompiler, CompilesAScriptAsDotnetRunWould) {
    setenv("XDG_CACHE_HOME", cache().c_str(), 1);
    const CompileResult result = compileScript(write("script.cs", R"(#!/usr/bin/env codicil
        List<int>? numbers = [1, 2, 3];
        int sum = await Task.FromResult(numbers.Sum());
        unsafe { int copy = sum; Console.Write(*&copy); })"));
    EXPECT_EQ(outputOf(result), "6");
    EXPECT_EQ(result.messages, "");
    EXPECT_EQ(result.assembly.parent_path().parent_path(), cache() / "codicil/scripts");
    EXPECT_TRUE(readFile(result.assembly.parent_path() / "script.pdb").starts_with("BSJB"));
}

TEST_F(ScriptCompiler, ImplicitUsingsDoNotBreakAFileWithItsOwn) {
    const auto source = write("script.cs", "using System; using System.Timers; Console.Write(typeof(Timer));");
    EXPECT_EQ(outputOf(compile(source)), "System.Timers.Timer");
}

TEST_F(ScriptCompiler, ReportsErrorsWithFileAndLineAndCachesNothing) {
    const CompileResult result = compile(write("broken.cs", "Console.WriteLine();\r\nmissing();\r\n"));
    EXPECT_EQ(result.status, Status::SourceErrors);
    EXPECT_EQ(result.messages,
              "broken.cs(2,1): error CS0103: The name 'missing' does not exist in the current context\n");
    EXPECT_EQ(entryCount(), 0);
}

TEST_F(ScriptCompiler, TakesAwkwardPathsAndAByteOrderMark) {
    const auto source = write("-a é,b;c/@d e,f;ü=$(x).cs", "\xEF\xBB\xBFint unused;\r\nConsole.Write(\"é\");\r\n");
    const CompileResult result = compile(source);
    EXPECT_EQ(outputOf(result), "é");
    EXPECT_TRUE(contains(result.messages, source.native() + "(1,5): warning CS0168"));
}

TEST_F(ScriptCompiler, TakesUtf16AndALeadingAtSign) {
    constexpr std::u16string_view kText = u"\uFEFFConsole.Write(\"日本\");";
    const std::string_view bytes(reinterpret_cast<const char*>(kText.data()), kText.size() * sizeof(char16_t));
    EXPECT_EQ(outputOf(compile(write("@script.cs", bytes))), "日本");
}

TEST_F(ScriptCompiler, RefersToTheAssembliesBesideTheSourceAndSkipsOtherDlls) {
    const fs::path source = write("a, b/script.cs", "Console.Write(Greeter.Greet(\"you\"));");
    const fs::path folder = source.parent_path();
    fs::copy_file(GREETER_ASSEMBLY, folder / "Greeter.dll");
    fs::copy_file(GREETER_ASSEMBLY, folder / "script.dll");
    for (const char* name : {"System.Console.dll", "System.Private.CoreLib.dll"})
        fs::create_symlink(fs::path(CODICIL_FRAMEWORK_DIR) / name, folder / name);
    std::string native = readFile(GREETER_ASSEMBLY);
    constexpr std::size_t kCliDirectory = 0x168;
    write(folder / "native.dll", native.replace(kCliDirectory, 8, 8, '\0'));
    write(folder / "truncated.dll", "MZ");
    fs::create_directory(folder / "folder.dll");
    EXPECT_EQ(outputOf(compile(source)), "Hello, you");
}

TEST_F(ScriptCompiler, ReportsAnUnreadableSource) {
    const CompileResult missing = compile("missing.cs");
    EXPECT_EQ(missing.status, Status::Unreadable);
    EXPECT_EQ(missing.messages, "cannot read missing.cs: No such file or directory\n");
    fs::create_directory("folder.cs");
    EXPECT_EQ(compile("folder.cs").messages, "cannot read folder.cs: Is a directory\n");
}

TEST_F(ScriptCompiler, RefusesANameThatRoslynWouldTakeForAnother) {
    write("ab.cs", "return 0;");
    for (const char* name : {"a*.cs", "a?.cs", "a\"b.cs"})
        EXPECT_EQ(compile(write(name, "return 1;")).status, Status::Unreadable) << name;
}

TEST_F(ScriptCompiler, AScriptMayHaveTheNameOfAClassLibraryAssembly) {
    EXPECT_EQ(outputOf(compile(write("System.cs", "Console.Write(1);"))), "1");
}

TEST_F(ScriptCompiler, ReportsAMissingSdk) {
    dotnetRoot_ = folder_;
    const CompileResult result = compile(write("script.cs", "one"));
    EXPECT_EQ(result.status, Status::NoCompiler);
    EXPECT_TRUE(contains(result.messages, "no .NET 10 SDK in " + folder_.native()));
}

TEST_F(ScriptCompiler, ReportsACacheThatCannotBeWritten) {
    write(cache(), "a file in the way");
    const CompileResult result = compile(write("script.cs", "one"));
    EXPECT_EQ(result.status, Status::NoCompiler);
    EXPECT_TRUE(contains(result.messages, cache().native()));
}

TEST_F(ScriptCompiler, CompilesAgainOnlyWhenAnInputChanges) {
    useFakeSdk();
    const fs::path first = compile(write("script.cs", "one")).assembly;
    EXPECT_EQ(compile(write("script.cs", "one")).assembly, first);
    EXPECT_EQ(compileCount(), 1);

    EXPECT_EQ(readFile(compile(write("script.cs", "two")).assembly), "two");
    write("Greeter.dll", readFile(GREETER_ASSEMBLY));
    compile("script.cs");
    EXPECT_EQ(compileCount(), 3);
    write("Greeter.dll", readFile(GREETER_ASSEMBLY) + "changed");
    compile("script.cs");
    EXPECT_EQ(compileCount(), 4);
    fs::create_directory(dotnetRoot_ / "sdk/10.0.100");
    compile("script.cs");
    EXPECT_EQ(compileCount(), 5);
}

TEST_F(ScriptCompiler, ASourceSavedDuringTheCompileIsCompiledAgain) {
    useFakeSdk("printf new >script.cs; cp script.cs \"$out\"");
    EXPECT_EQ(readFile(compile(write("script.cs", "old")).assembly), "new");
    useFakeSdk();
    EXPECT_EQ(readFile(compile(write("script.cs", "old")).assembly), "old");
}

TEST_F(ScriptCompiler, ConcurrentCompilesShareOneEntry) {
    // Neither compiler ends until both have started.
    useFakeSdk("until [ \"$(cat compiles)\" = xx ]; do sleep 0.01; done");
    write("script.cs", "one");
    auto other = std::async(std::launch::async, [this] { return compile("script.cs"); });
    const fs::path assembly = compile("script.cs").assembly;
    EXPECT_EQ(other.get().assembly, assembly);
    EXPECT_EQ(readFile(assembly), "one");
    EXPECT_EQ(entryCount(), 1);
}

TEST_F(ScriptCompiler, AKilledCompilerLeavesNoEntry) {
    useFakeSdk("kill -KILL $$");
    EXPECT_EQ(compile(write("script.cs", "one")).status, Status::NoCompiler);
    EXPECT_EQ(entryCount(), 0);
}

TEST_F(ScriptCompiler, AKilledRunDoesNotSpoilTheNext) {
    useFakeSdk("printf partial >\"$out\"; kill -KILL $PPID");
    write("script.cs", "one");
    EXPECT_EXIT(compile("script.cs"), testing::KilledBySignal(SIGKILL), "");
    useFakeSdk();
    EXPECT_EQ(readFile(compile("script.cs").assembly), "one");
}

TEST_F(ScriptCompiler, MendsADamagedEntry) {
    useFakeSdk();
    const fs::path assembly = compile(write("script.cs", "one")).assembly;
    fs::resize_file(assembly, 0);
    EXPECT_EQ(readFile(compile("script.cs").assembly), "one");
    fs::remove(assembly);
    EXPECT_EQ(readFile(compile("script.cs").assembly), "one");
}

TEST_F(ScriptCompiler, RemovesOnlyEntriesThatAreLongUnused) {
    useFakeSdk();
    const fs::path unused = compile(write("script.cs", "one")).assembly;
    const fs::path used = compile(write("script.cs", "two")).assembly;
    for (const fs::path& assembly : {unused, used})
        fs::last_write_time(assembly.parent_path(), fs::file_time_type::clock::now() - std::chrono::days(31));
    compile("script.cs");
    compile(write("script.cs", "three"));
    EXPECT_FALSE(fs::exists(unused));
    EXPECT_TRUE(fs::exists(used));
}

} // namespace
} // namespace codicil::cli
