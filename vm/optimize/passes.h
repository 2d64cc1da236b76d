// The optimiser's passes. Each leaves no instruction referring to one that it has replaced.
#pragma once

#include "vm/ir/graph.h"

namespace codicil::vm::ir {

/// Fills in the predecessors of a graph that has no phis yet.
void linkPredecessors(Graph& graph);

/// Drops unreachable blocks and trivial phis, skips empty blocks, and joins straight-line ones.
void cleanControlFlow(Graph& graph);

/// Marks the blocks that lead only to a throw or come only from a handler.
void markColdBlocks(Graph& graph);

/// Puts the blocks in the order of the final code.
void orderBlocks(Graph& graph);

/// Copies a branch on a phi, such as an inlined method's result, into the blocks that decide the phi. Returns whether
/// there were any.
bool threadJumps(Graph& graph);

/// Moves what no turn of a loop changes out of it, and sets each block's `preheader`.
void hoistInvariants(Graph& graph);

/// Moves arithmetic that has one use down to it, so that its result need only pass through a register.
void sinkOperands(Graph& graph);

/// Moves each `i + 1` past the last use of `i` in its block, so that the two can share a slot.
void sinkSteps(Graph& graph);

/// Turns each scalar of each local whose address does not escape into SSA values. Returns whether there were any.
bool promoteLocals(Graph& graph);

/// Folds, and removes values, checks, loads and branches that earlier ones make redundant. Returns whether it removed
/// an edge.
bool removeRedundancy(Graph& graph);

void removeDeadCode(Graph& graph);

/// Turns each small object that is only read and written in place, such as a box, into a local. Returns whether there
/// were any.
bool localizeAllocations(Graph& graph);

} // namespace codicil::vm::ir
