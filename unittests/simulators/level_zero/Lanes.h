// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// PoCL makes a barrier of each sub-group operation, and so hangs at one that
// only some lanes reach. This interpreter runs such kernels, a sub-group in
// lockstep.

#ifndef OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_LANES_H
#define OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_LANES_H

#include "OpenCL.h"
#include "level_zero/SPIRVTypes.h"

#include <map>

namespace fakeze {

class LaneKernel {
public:
  /// Whether the module declares that it may have sub-group operations.
  static bool mayBeIn(std::string_view Code);
  /// Null if the kernel has no sub-group operation, or needs more than
  /// integers, branches and global memory. \p Code is valid, and outlives the
  /// result.
  static std::shared_ptr<LaneKernel>
  read(std::string_view Code, std::string_view Name, const Program &Built);

  void run(const std::vector<Argument> &Arguments, Shape Groups,
           Shape Group) const;

private:
  using Instruction = offload::spirv::Instruction;
  class Subgroup;

  bool canRun() const;
  void findJoins();

  offload::spirv::TypeTable Types;
  /// The type of each result.
  std::map<uint32_t, uint32_t> TypeOf;
  std::map<uint32_t, uint64_t> Constants;
  std::map<uint32_t, spv::BuiltIn> BuiltIns;
  std::vector<uint32_t> Params;
  uint32_t Entry = 0;
  std::map<uint32_t, std::vector<Instruction>> Blocks;
  /// Where lanes that part at a block's end meet again; 0 if they never do.
  std::map<uint32_t, uint32_t> Joins;
};

} // namespace fakeze

#endif // OFFLOAD_UNITTESTS_SIMULATORS_LEVEL_ZERO_LANES_H
