// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// A command that outlives the call that submitted it.

#ifndef OFFLOAD_COMMAND_STOREDCOMMAND_H
#define OFFLOAD_COMMAND_STOREDCOMMAND_H

#include "command/Command.h"

namespace offload {

/// It has its own copy of what the command borrows, and keeps its kernel's
/// program and its memory's contexts alive.
class StoredCommand {
public:
  /// With \p CopiesSource, a copy's source is read now. It must be on the host.
  static Expected<StoredCommand> of(const Command &Borrowed,
                                    bool CopiesSource = false);

  const Command &operator*() const { return Work; }
  /// Until this command ends.
  void keep(std::shared_ptr<void> Kept) { Keeps.push_back(std::move(Kept)); }

private:
  explicit StoredCommand(const Command &Borrowed) : Work(Borrowed) {}

  Error allocate(size_t Size, const char *What);
  Error retain(LaunchTy &Details);
  void retain(const Location &Range);

  Command Work;
  std::unique_ptr<char[]> Bytes;
  std::optional<ProgramUse> Loaded;
  llvm::SmallVector<std::shared_ptr<void>, 1> Keeps;
};

} // namespace offload

#endif // OFFLOAD_COMMAND_STOREDCOMMAND_H
