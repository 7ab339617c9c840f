// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// The image of an executable or a shared library, loaded on one device.

#ifndef OFFLOAD_ADAPTERS_OPENMP_PROGRAM_H
#define OFFLOAD_ADAPTERS_OPENMP_PROGRAM_H

#include "Entries.h"
#include "Handles.h"

#include <deque>
#include <optional>

namespace offload::openmp {

/// A copy, since its library may be closed while another thread loads it.
struct Image {
  /// Only compared.
  const BinaryDescriptor *Binary;
  std::shared_ptr<const EntryTable> Table;
  std::vector<char> Bytes;
};

class Program;

class Kernel {
public:
  Kernel(const Program &Owner, const Entry &Region)
      : Owner(Owner), Region(Region) {}

  /// Fills in the rest. A driver loads a kernel when it is looked up, so that
  /// waits for its first use.
  void prepare(const SourceLocation *Where);

  const Program &Owner;
  const Entry &Region;
  ol_symbol_handle_t Symbol = nullptr;
  /// On a GPU only.
  KernelEnvironment Environment = {};
  uint32_t MaxThreads = 1;

private:
  std::once_flag Prepared;
};

class Program {
public:
  struct Variable {
    const Entry *Declared;
    Address Device;
  };

  /// Only a GPU has an \p Environment.
  Program(const DeviceHandles &Handles, const Image &Source,
          const std::optional<DeviceEnvironment> &Environment,
          const SourceLocation *Where);
  Program(const Program &) = delete;
  ~Program();

  const BinaryDescriptor *const Binary;
  std::deque<Kernel> Kernels;
  std::vector<Variable> Variables;

private:
  friend Kernel;

  /// Gives 0 if the image has none of that name.
  Address findVariable(const std::string &Name, size_t LeastSize,
                       const SourceLocation *Where) const;
  void read(void *To, Address From, size_t Size,
            const SourceLocation *Where) const;
  void write(Address To, const void *From, size_t Size,
             const SourceLocation *Where) const;
  void addVariable(const Entry &Declared, const SourceLocation *Where);

  const DeviceHandles &Handles;
  const std::shared_ptr<const EntryTable> Table;
  const bool IsOnGPU;
  ol_program_handle_t Handle = nullptr;
};

} // namespace offload::openmp

#endif // OFFLOAD_ADAPTERS_OPENMP_PROGRAM_H
