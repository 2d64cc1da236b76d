// What a script sees of its process: switches, variables, clocks, entropy, and the ways to end it.
#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"

#include <codicil/marshal.h>
#include <xxhash.h>

namespace codicil::vm::corelib {
namespace {

constexpr std::pair<std::u16string_view, bool> kFixedSwitches[] = {
    {u"System.Globalization.Invariant", true},
    {u"System.TimeZoneInfo.Invariant", true},
    {u"System.Diagnostics.Tracing.EventSource.IsSupported", false},
    {u"System.Diagnostics.Metrics.Meter.IsSupported", false},
    {u"System.Runtime.CompilerServices.RuntimeFeature.IsDynamicCodeSupported", false},
};

bool findFixedSwitch(Object* name, bool* isEnabled, bool* isFound) {
    for (const auto& [fixed, value] : kFixedSwitches) {
        if (!name || textOf(name) != fixed) continue;
        *isEnabled = value;
        return *isFound = true;
    }
    return false;
}

U32 getVariable(Domain& domain, const char16_t* name, char16_t* buffer, U32 size) {
    constexpr int kNotFound = 203;
    CoreLibrary& library = libraryOf(domain);
    const auto found = library.environment.find(std::u16string_view(name));
    library.lastError = found == library.environment.end() ? kNotFound : 0;
    if (library.lastError != 0) return 0;
    const auto length = static_cast<U32>(found->second.size());
    if (length >= size) return length + 1;
    std::copy_n(found->second.c_str(), length + 1, buffer);
    return length;
}

bool setVariable(Domain& domain, const char16_t* name, const char16_t* value) {
    constexpr std::size_t kOverhead = 128;
    const auto costOf = [](std::u16string_view key, std::u16string_view text) {
        return kOverhead + 2 * (key.size() + text.size());
    };
    auto& variables = libraryOf(domain).environment;
    if (value) domain.heap.chargeExternal(costOf(name, value));
    if (const auto old = variables.extract(name)) domain.heap.refundExternal(costOf(name, old.mapped()));
    if (value) variables.emplace(name, value);
    return true;
}

/// "NAME=value" for each, with a zero after each and one more at the end. A pointer into a string keeps it alive.
char16_t* listVariables(Domain& domain) {
    std::u16string text;
    for (const auto& [name, value] : libraryOf(domain).environment) text += name + u'=' + value + u'\0';
    return charsOf(newString(domain, text));
}

void failFast(Domain& domain, void*, const char16_t* message, Variable exception, const char16_t*) {
    fail(FailureKind::Fatal, "the script called Environment.FailFast: {}{}", binding::toUtf8(message ? message : u""),
         exception ? '\n' + describeException(domain, exception) : "");
}

void fillRandomly(Domain& domain, std::byte* buffer, I32 size) {
    const std::span bytes(buffer, static_cast<std::size_t>(size));
    domain.chargeForBytes(bytes.size());
    if (!domain.options.seed) return fillWithEntropy(bytes);
    U64& count = libraryOf(domain).randomBytesDrawn;
    for (std::byte& byte : bytes)
        byte = static_cast<std::byte>(XXH3_64bits_withSeed(&++count, sizeof(count), *domain.options.seed));
}

I64 timestamp(Domain& domain) {
    return domain.options.fixedStartTime ? libraryOf(domain).pump.now() : monotonicNanoseconds();
}

I64 systemTimeInTicks(Domain& domain) {
    const std::optional<I64>& start = domain.options.fixedStartTime;
    return (start ? *start + timestamp(domain) : unixTimeNanoseconds()) / 100;
}

I32 getLastError(Domain& domain) { return libraryOf(domain).lastError; }
void setLastError(Domain& domain, I32 error) { libraryOf(domain).lastError = error; }

} // namespace

void addEnvironmentSeams(SeamTable& table) {
    table.in("System.AppContext").shortcut<findFixedSwitch>("bool TryGetSwitch(string,bool&)");
    table.in("System.Globalization.GlobalizationMode")
        .constant("bool get_Invariant()", 1)
        .constant("bool get_InvariantNoLoad()", 1)
        .constant("bool get_PredefinedCulturesOnly()", 1);
    table.in("System.Diagnostics.Tracing.EventSource").constant("bool get_IsSupported()").constant("bool IsEnabled()");
    table.in("System.Runtime.InteropServices.Marshal")
        .add<getLastError>("int GetLastPInvokeError()")
        .add<setLastError>("void SetLastPInvokeError(int)");
    table.in("System.Environment")
        .add("int get_ExitCode()", [](Domain& domain) { return domain.exitCode; })
        .add("void set_ExitCode(int)", [](Domain& domain, I32 code) { domain.exitCode = code; });

    table.entryPoints()
        .add<getLastError>("SystemNative_GetErrNo")
        .add<setLastError>("SystemNative_SetErrNo")
        .add<getVariable>("GetEnvironmentVariableW")
        .add<setVariable>("SetEnvironmentVariableW")
        .add<listVariables>("GetEnvironmentStringsW")
        .constant("FreeEnvironmentStringsW", 1)
        .add<timestamp>("SystemNative_GetTimestamp")
        .add("SystemNative_GetLowResolutionTimestamp",
             [](Domain& domain) { return libraryOf(domain).pump.now() / 1'000'000; })
        .add<systemTimeInTicks>("SystemNative_GetSystemTimeAsTicks")
        .add<fillRandomly>("SystemNative_GetNonCryptographicallySecureRandomBytes")
        .add("SystemNative_GetCryptographicallySecureRandomBytes",
             [](Domain& domain, std::byte* buffer, I32 size) { return fillRandomly(domain, buffer, size), 0; })
        .add("Environment_Exit",
             [](Domain& domain, I32 code) {
                 domain.exitCode = code;
                 fail(FailureKind::Exit, "the script called Environment.Exit({})", code);
             })
        .add<failFast>("Environment_FailFast")
        .constant("DebugDebugger_IsManagedDebuggerAttached")
        .constant("DebugDebugger_IsLoggingHelper")
        .constant("DebugDebugger_Log")
        .constant("DebugDebugger_Break")
        .constant("SystemNative_SysLog");
}

} // namespace codicil::vm::corelib
