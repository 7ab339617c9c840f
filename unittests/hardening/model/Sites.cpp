// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "hardening/model/Sites.h"

#include "support/Images.h"
#include "support/Workspace.h"

namespace offload::test {

ol_program_handle_t Site::load() {
  static const std::string Image = readImage("Sequence.bin");
  ol_program_handle_t Program = nullptr;
  must(olCreateProgram(Context, Device, Image.data(), Image.size(), &Program));
  Kernel = Workspace::symbol(Program, "mixWords");
  return Program;
}

LastingSites::LastingSites() {
  openSession();
  ol_device_handle_t Tested = deviceUnderTest();
  std::vector<ol_device_handle_t> Pair = {Tested};
  for (ol_device_handle_t Each : devicesOf(backendOf(Tested)))
    if (Each != Tested && Pair.size() < 2)
      Pair.push_back(Each);
  addContext(Pair);
  addContext({Tested});
  addContext({hostDevice()});
}

LastingSites::~LastingSites() {
  for (ol_context_handle_t Each : Contexts)
    EXPECT_OK(olDestroyContext(Each));
}

void LastingSites::addContext(std::vector<ol_device_handle_t> Devices) {
  must(olCreateContext(Devices.size(), Devices.data(),
                       &Contexts.emplace_back()));
  for (ol_device_handle_t Each : Devices) {
    All.push_back({Each, Contexts.back()});
    All.back().load();
  }
}

} // namespace offload::test
