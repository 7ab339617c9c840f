// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What the generator knows at one point of a kernel, and so may do there.

#ifndef OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_SCOPE_H
#define OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_SCOPE_H

#include "kernels/generated/tree/Tree.h"

namespace offload::test::generated {

/// Over which work-items a value is surely the same, or a path surely shared.
enum class Sameness { Group, Warp, None };

/// A place that holds a value for as long as it is in scope.
struct Name {
  Expr Place;
  Sameness Same = Sameness::None;
  bool IsWritable = false;
  /// Its last value goes into the hash when its scope ends.
  bool IsResult = false;
};

/// How work-items use a region without a race. Only a barrier changes it.
struct Mode {
  enum Uses {
    Closed,
    Read,
    /// Each work-item has cells of its own.
    Own,
    /// The work-item `Number` alone, once a branch has singled it out.
    Leader,
    SingledOut,
    /// Atomics of the one kind `Update`, whose old values are dropped.
    Updates,
    /// The first cell counts, and the others tally the numbers drawn.
    Tickets,
  } Use = Closed;
  enum Layouts {
    Interleaved,
    Blocked,
    Reversed,
    Rotated,
    Transposed,
  } Layout = Interleaved;
  /// Also the distance of a rotation, or the width of a transposed matrix.
  unsigned Number = 0;
  Op Update = Op::Add;

  bool operator==(const Mode &) const = default;
};

/// An array that the work-items of a group, or of the grid, share.
struct Region {
  unsigned Identity = 0;
  /// The array, or a pointer to its first cell.
  Expr Base;
  /// The same, if any function can name it.
  Expr StaticBase;
  bool IsPerGroup = false;
  unsigned Cells = 0;
  /// Zero if the size is not tied to the number of work-items. Floats in such
  /// a region are small integers, unless it is constant, so that sums are
  /// exact.
  unsigned CellsPerItem = 0;
  Mode Now;

  const Type &cellType() const { return Base->Ty->Element; }
};

/// Somewhere to jump to.
struct Target {
  Stmt Jump;
  /// The code on the way relies on these work-items jumping all or none.
  Sameness Needs;
  std::vector<Mode> Modes;
};

/// The variables with which each function starts. All are linear.
struct Ids {
  Expr Local, Items, Group, Id, Total;
};

struct Scope {
  std::vector<Name> Names;
  std::vector<Region> Regions;
  std::vector<Target> Targets;
  Ids Position;
  /// The work-item's running hash, and the buffer in which that ends up.
  Expr Hash, Hashes;
  /// Null in the kernel itself.
  Type Result;

  /// Those that get here all or none, unless they have ended.
  Sameness Together = Sameness::None;
  /// Names the lanes that get here together, if that is known.
  Expr Mask;
  bool MayAskLaneMask = false;
  bool MayEnd = false;
  bool MayBeInLoop = false;
  /// A pointer into a region is in use, so barriers leave the modes alone.
  bool HasFixedModes = false;

  /// How often a work-item gets here at most.
  unsigned Repeats = 1;
  unsigned Depth = 0;

  std::vector<Mode> modes() const {
    std::vector<Mode> All;
    All.reserve(Regions.size());
    for (const Region &Each : Regions)
      All.push_back(Each.Now);
    return All;
  }
};

/// A function, and what its callers must provide.
struct Callee {
  /// Parameters come with a way to make an argument wherever the call is.
  std::vector<std::pair<Variable, std::function<Expr()>>> Parameters;
  Scope Entry;
  size_t Index = 0;
  /// It gives a new hash, and has no other effect.
  bool IsPure = false;
  unsigned Repeats = 1;
};

} // namespace offload::test::generated

#endif // OFFLOAD_UNITTESTS_KERNELS_GENERATED_GENERATOR_SCOPE_H
