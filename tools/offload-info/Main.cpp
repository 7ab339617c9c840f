// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// offload-info: lists the devices, or the kernels of an image.

#include "Info.h"

using namespace llvm;

constexpr StringRef Usage =
    "usage: offload-info [IMAGE] [--json]\n\n"
    "Lists the platforms and their devices, or describes the kernels of an "
    "image.\n";

void fail(const Twine &Reason) {
  errs() << "offload-info: " << Reason << '\n';
  std::exit(1);
}

int main(int Argc, char **Argv) {
  bool AsJSON = false;
  std::optional<StringRef> Image;
  for (StringRef Argument : ArrayRef(Argv + 1, Argv + Argc)) {
    if (Argument == "--help" || Argument == "-h") {
      outs() << Usage;
      return 0;
    }
    if (Argument == "--json") {
      AsJSON = true;
    } else if (!Image && !Argument.starts_with("-")) {
      Image = Argument;
    } else {
      errs() << "offload-info: unknown argument '" << Argument << "'\n"
             << Usage;
      return 2;
    }
  }

  check(olInit(nullptr));
  if (Image)
    listKernels(*Image, AsJSON);
  else
    listDevices(AsJSON);
  check(olShutDown());
  return 0;
}
