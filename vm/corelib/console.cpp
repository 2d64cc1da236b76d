// The console is three redirected UTF-8 streams, which end at the host.
#include "vm/corelib/core_library.h"
#include "vm/corelib/managed.h"

namespace codicil::vm::corelib {
namespace {

constexpr I64 kStandardError = 2;

void write(Domain& domain, I64 descriptor, std::string_view text) {
    domain.chargeForBytes(text.size());
    const auto& sink = descriptor == kStandardError ? domain.options.writeError : domain.options.writeOutput;
    if (sink) sink(text);
}

/// Console.Out flushes after each call, so text can pass it by: that saves setting up its writer and its encoder.
template <bool kEndsLine>
bool writeString(Domain& domain, Object* string, void*) {
    const auto isSurrogate = [](char16_t unit) { return (unit & 0xF800) == 0xD800; };
    const std::u16string_view text = string ? textOf(string) : u"";
    // Half of a pair may belong with the text of another call.
    if (libraryOf(domain).isConsoleCustomized ||
        (!text.empty() && (isSurrogate(text.front()) || isSurrogate(text.back()))))
        return false;
    write(domain, 1, utf8Of(string) + (kEndsLine ? "\n" : ""));
    return true;
}

/// For a shortcut that only watches.
bool noteCustomization(Domain& domain) {
    libraryOf(domain).isConsoleCustomized = true;
    return false;
}

I32 read(Domain& domain, Object*, const Span<char>& buffer) {
    const auto& source = domain.options.readInput;
    return source ? static_cast<I32>(std::min(source({buffer.data, buffer.size()}), buffer.size())) : 0;
}

} // namespace

void addConsoleSeams(SeamTable& table) {
    table.in("System.Console")
        .shortcut<writeString<false>>("void Write(string)")
        .shortcut<writeString<true>>("void WriteLine(string)")
        .shortcut("void SetOut(System.IO.TextWriter)",
                  [](Domain& domain, Object*, void*) { return noteCustomization(domain); })
        .shortcut("void set_OutputEncoding(System.Text.Encoding)",
                  [](Domain& domain, Object*, void*) { return noteCustomization(domain); });
    table.in("System.IO.TextWriter").shortcut("void set_NewLine(string)", [](Domain& domain, Object*, Object*, void*) {
        return noteCustomization(domain);
    });
    table.in("System.Text.EncodingHelper").constant("string GetCharset()");
    table.in("System.ConsolePal")
        .constant("void EnsureConsoleInitialized()")
        .add<read>("int Read(Microsoft.Win32.SafeHandles.SafeFileHandle,System.Span`1<byte>)")
        .add("void WriteFromConsoleStream(Microsoft.Win32.SafeHandles.SafeFileHandle,System.ReadOnlySpan`1<byte>)",
             [](Domain& domain, Object* file, const Span<char>& bytes) {
                 write(domain, fieldOf<I64>(file, "handle"), bytes.text());
             });
    table.entryPoints()
        .add("SystemNative_Dup", [](I64 descriptor) { return descriptor; })
        .constant("SystemNative_IsATty")
        .constant("SystemNative_Close");
}

} // namespace codicil::vm::corelib
