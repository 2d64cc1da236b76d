#pragma once

#include "vm/metadata/image.h"

namespace codicil::vm {

/// Where a statement starts in the IL, and where it lies in the source. Lines and columns count from 1.
struct SequencePoint {
    std::uint32_t ilOffset;
    std::uint32_t document; ///< Among Pdb::documents().
    std::uint32_t line, column, endLine, endColumn;
};

struct IlRange {
    std::uint32_t begin, length;
    [[nodiscard]] bool contains(std::uint32_t offset) const { return offset >= begin && offset - begin < length; }
};

struct LocalName {
    std::string name;
    std::uint32_t index; ///< Among the method's locals, if the PDB is honest.
    IlRange scope;
};

struct MethodSymbols {
    std::vector<SequencePoint> statements; ///< By IL offset. Hidden ones are left out.
    std::vector<LocalName> locals;         ///< Those of outer scopes come first.
    std::vector<IlRange> hoistedScopes;    ///< Of a state machine: for the fields `<name>5__1`, `<name>5__2` and so on.
    std::uint32_t kickoff = 0;             ///< Of a state machine: the MethodDef row of the method that starts it.

    /// The last one that starts at or before that offset, or null.
    [[nodiscard]] const SequencePoint* statementAt(std::uint32_t ilOffset) const;
};

/// What a portable PDB says of an image. All of it is read and checked at once, so that damage shows only once. The
/// file is as untrusted as its image: offsets and indexes in it may fit no code.
class Pdb {
public:
    /// Fails with BadImage if `bytes` are damaged, in another format, or from another build of the image.
    Pdb(Bytes bytes, std::string_view file, const Image& image);
    /// Null if the image holds none. Fails likewise.
    static std::shared_ptr<const Pdb> embeddedIn(const Image& image);

    /// The paths of the sources, as the compiler saw them.
    [[nodiscard]] const std::vector<std::string>& documents() const { return documents_; }
    /// By MethodDef row; the first is empty.
    [[nodiscard]] const std::vector<MethodSymbols>& methods() const { return methods_; }
    [[nodiscard]] const MethodSymbols& method(std::uint32_t row) const {
        return methods_[row < methods_.size() ? row : 0];
    }

private:
    class Reader;

    std::vector<std::string> documents_;
    std::vector<MethodSymbols> methods_;
};

} // namespace codicil::vm
