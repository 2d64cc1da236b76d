// The seams: C++ functions that stand for the class library's internal calls, P/Invokes and placeholder bodies, and for
// leaves that are too hot to interpret. A seam is a lambda of the form that native_call.h describes.
#pragma once

#include "binding/signature_table.h"
#include "vm/runtime/native_call.h"

#include <unordered_set>

namespace codicil::vm::corelib {

struct Seam {
    NativeTarget target;
    std::size_t slotCount = 0; ///< What its function takes; checked against the method when it is bound.
};

/// Gives a lambda that captures nothing an address that can be a template argument.
template <class Lambda, class = decltype(+Lambda{})>
struct AsFunction;
template <class Lambda, class Result, class... Parameters>
struct AsFunction<Lambda, Result (*)(Parameters...)> {
    static Result call(Parameters... arguments) { return Lambda{}(arguments...); }
};

/// Immutable once it is filled, and the same for every domain.
class SeamTable {
public:
    /// The table of all areas.
    static const SeamTable& instance();

    /// The methods that follow are members of this type. Each is written as a canonical signature less the owner:
    /// "bool Equals(string,string)". With " for int" appended, it serves only that instantiation of a generic method.
    /// With no owner, they are the entry points of QCalls and P/Invokes.
    SeamTable& in(std::string_view owner) {
        owner_ = owner;
        writesNothing_ = false;
        return *this;
    }
    SeamTable& entryPoints() { return in({}); }
    /// The methods that follow, up to the next owner, change no memory that a script has read.
    SeamTable& writingNothing() {
        writesNothing_ = true;
        return *this;
    }

    template <class Lambda>
    SeamTable& add(std::string_view method, Lambda) {
        return add<&AsFunction<Lambda>::call>(method);
    }
    template <auto kFunction>
    SeamTable& add(std::string_view method) {
        return insert(method, seamOf<kFunction>(false));
    }

    /// The function takes a pointer to the result last, and returns false to let the method's own IL run instead.
    template <class Lambda>
    SeamTable& shortcut(std::string_view method, Lambda) {
        return shortcut<&AsFunction<Lambda>::call>(method);
    }
    template <auto kFunction>
    SeamTable& shortcut(std::string_view method) {
        return insert(method, seamOf<kFunction>(true));
    }

    /// Calls fold to the value; for a void method, to nothing.
    SeamTable& constant(std::string_view method, I64 value = 0) { return insert(method, {{.constant = value}}); }

    /// Fails with ClassLibrary if the method is there but takes other parameters than its seam does.
    [[nodiscard]] NativeTarget find(Method* method) const;

    [[nodiscard]] const binding::SignatureTable<Seam>& seams() const { return seams_; }

private:
    template <auto kFunction>
    Seam seamOf(bool isShortcut) const {
        return {
            {ir::CallKind::Native, reinterpret_cast<const void*>(&nativeCall<kFunction>), isShortcut, writesNothing_},
            kNativeSlotCount<kFunction>};
    }

    SeamTable& insert(std::string_view method, const Seam& seam);

    std::string owner_;
    bool writesNothing_ = false;
    binding::SignatureTable<Seam> seams_;
    std::unordered_set<std::size_t> names_; ///< Spares most methods the loading of their signatures.
};

// One for each area, in the file of that name.
void addArraySeams(SeamTable& table);
void addAssemblySeams(SeamTable& table);
void addAttributeSeams(SeamTable& table);
void addConsoleSeams(SeamTable& table);
void addDelegateSeams(SeamTable& table);
void addEnvironmentSeams(SeamTable& table);
void addExceptionSeams(SeamTable& table);
void addFieldSeams(SeamTable& table);
void addInteropSeams(SeamTable& table);
void addMathSeams(SeamTable& table);
void addMemorySeams(SeamTable& table);
void addMetadataSeams(SeamTable& table);
void addMethodBodySeams(SeamTable& table);
void addMethodSeams(SeamTable& table);
void addNumberSeams(SeamTable& table);
void addObjectSeams(SeamTable& table);
void addResourceSeams(SeamTable& table);
void addTextSeams(SeamTable& table);
void addThreadSeams(SeamTable& table);
void addTypeSeams(SeamTable& table);
void addValueSeams(SeamTable& table);
void addVectorSeams(SeamTable& table);

} // namespace codicil::vm::corelib
