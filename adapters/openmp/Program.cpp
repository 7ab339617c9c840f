// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Program.h"

namespace offload::openmp {
namespace {

template <typename T>
T askSymbol(ol_symbol_handle_t Symbol, ol_symbol_info_t Question,
            const SourceLocation *Where) {
  T Answer = {};
  check(olGetSymbolInfo(Symbol, Question, sizeof(T), &Answer), Where,
        "asking about a symbol");
  return Answer;
}

} // namespace

void Kernel::prepare(const SourceLocation *Where) {
  std::call_once(Prepared, [&] {
    check(olGetSymbol(Owner.Handle, Region.Name.c_str(), OL_SYMBOL_KIND_KERNEL,
                      &Symbol),
          Where, "finding the region's kernel");
    if (!Owner.IsOnGPU)
      return;
    MaxThreads =
        askSymbol<uint32_t>(Symbol, OL_SYMBOL_INFO_KERNEL_MAX_THREADS, Where);
    if (const Address Found = Owner.findVariable(
            Region.Name + "_kernel_environment", sizeof(Environment), Where))
      Owner.read(&Environment, Found, sizeof(Environment), Where);
  });
}

Program::Program(const DeviceHandles &Handles, const Image &Source,
                 const std::optional<DeviceEnvironment> &Environment,
                 const SourceLocation *Where)
    : Binary(Source.Binary), Handles(Handles), Table(Source.Table),
      IsOnGPU(Environment.has_value()) {
  check(olCreateProgram(Handles.context(), Handles.Device, Source.Bytes.data(),
                        Source.Bytes.size(), &Handle),
        Where, "loading the device's code");
  for (const Entry &Each : Table->Entries)
    if (Each.isRegion())
      Kernels.emplace_back(*this, Each);
    else
      addVariable(Each, Where);
  if (!Environment) {
    // A first lookup waits for the dynamic loader's lock while it holds the
    // program's, which a library's constructor could need once the program is
    // shared. Kernel::prepare reports a failure.
    for (Kernel &Each : Kernels)
      (void)olGetSymbol(Handle, Each.Region.Name.c_str(), OL_SYMBOL_KIND_KERNEL,
                        &Each.Symbol);
    return;
  }
  if (const Address Place = findVariable("__omp_rtl_device_environment",
                                         sizeof(*Environment), Where))
    write(Place, &*Environment, sizeof(*Environment), Where);
}

// A library that is closing, or a process that is ending, can do nothing about
// a failure of its destructors.
Program::~Program() { (void)olDestroyProgram(Handle); }

Address Program::findVariable(const std::string &Name, size_t LeastSize,
                              const SourceLocation *Where) const {
  ol_symbol_handle_t Symbol = nullptr;
  ol_result_t Result = olGetSymbol(Handle, Name.c_str(),
                                   OL_SYMBOL_KIND_GLOBAL_VARIABLE, &Symbol);
  if (Result && Result->Code == OL_ERRC_NOT_FOUND)
    return 0;
  check(Result, Where, "finding a variable");
  const auto Size =
      askSymbol<size_t>(Symbol, OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE, Where);
  if (Size < LeastSize)
    fail(Where, "'%s' has %zu bytes on the device, but needs %zu", Name.c_str(),
         Size, LeastSize);
  return askSymbol<Address>(Symbol, OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS,
                            Where);
}

void Program::read(void *To, Address From, size_t Size,
                   const SourceLocation *Where) const {
  check(olMemcpy(nullptr, To, nullptr, pointerTo(From), Handles.Device, Size),
        Where, "reading a variable of the device");
}

void Program::write(Address To, const void *From, size_t Size,
                    const SourceLocation *Where) const {
  check(olMemcpy(nullptr, pointerTo(To), Handles.Device, From, nullptr, Size),
        Where, "setting a variable of the device");
}

void Program::addVariable(const Entry &Declared, const SourceLocation *Where) {
  // The linker may have dropped one that no device code uses.
  const Address Device = findVariable(Declared.Name, Declared.Size, Where);
  if (Device == 0)
    return;
  Variables.push_back({&Declared, Device});
  if (Table->RequiresUnifiedMemory && Declared.Referent != 0)
    write(Device, &Declared.Referent, sizeof(Address), Where);
}

} // namespace offload::openmp
