#pragma once

#include "vm/metadata/pdb.h"
#include "vm/runtime/domain.h"

namespace codicil::vm {

/// An exception keeps these, as a long[], and formats them only if it is asked to.
struct TraceEntry {
    Method* method; ///< Null marks the point from which the exception was thrown again.
    std::uint64_t ilOffset;
};

/// A trace keeps only its innermost entries.
inline constexpr std::size_t kMaxTraceEntries = 256;

/// Adds the methods that are active at a site: the inlined ones, then the frame's own.
void appendToTrace(std::vector<TraceEntry>& trace, const Code& code, ir::Site site);

/// The statement that a method has reached; null if no PDB says.
const SequencePoint* statementAt(const TraceEntry& entry);
/// The path of the source file of one of that method's statements.
const std::string& fileOf(const Method* method, const SequencePoint& statement);
/// For the MoveNext of an async method or an iterator, the method as it was written; else the same one.
Method* writtenMethodOf(Method* method);

/// As .NET writes it, with no final newline.
std::string formatTrace(std::span<const TraceEntry> trace);

/// All script frames that are live, through boundaries too; the innermost comes first.
std::vector<TraceEntry> liveFrames(Domain& domain, std::size_t limit = kMaxTraceEntries);
std::string currentTrace(Domain& domain);

std::span<const TraceEntry> traceOf(Object* exception);
void setTrace(Domain& domain, Object* exception, std::span<const TraceEntry> trace);

} // namespace codicil::vm
