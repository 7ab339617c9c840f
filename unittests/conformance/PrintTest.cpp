// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <OffloadPrint.hpp>
#include <gtest/gtest.h>

namespace offload::test {
namespace {

template <typename T> std::string printed(const T &Value) {
  std::string Text;
  llvm::raw_string_ostream(Text) << Value;
  return Text;
}

static_assert(is_handle_v<ol_queue_handle_t> && !is_handle_v<void *>);

TEST(Print, NamesEnumerators) {
  EXPECT_EQ(printed(OL_ERRC_SYMBOL_KIND), "OL_ERRC_SYMBOL_KIND");
  EXPECT_EQ(printed(OL_PLATFORM_BACKEND_CUDA), "OL_PLATFORM_BACKEND_CUDA");
  EXPECT_EQ(printed(OL_ALLOC_TYPE_MANAGED), "OL_ALLOC_TYPE_MANAGED");
  std::set<std::string> Names;
  for (int Question = 0; Question < OL_DEVICE_INFO_LAST; ++Question) {
    const std::string Name = printed(static_cast<ol_device_info_t>(Question));
    EXPECT_TRUE(Name.starts_with("OL_DEVICE_INFO_")) << Name;
    EXPECT_TRUE(Names.insert(Name).second) << Name;
  }
}

TEST(Print, ShowsResults) {
  const ol_error_struct_t Error = {OL_ERRC_NOT_FOUND, "no such thing"};
  EXPECT_EQ(printed(ol_result_t{}), "OL_SUCCESS");
  EXPECT_EQ(printed(&Error), "OL_ERRC_NOT_FOUND");
}

TEST(Print, ShowsStructsAndParameters) {
  const std::string Extent = printed(ol_dimensions_t{1, 2, 3});
  EXPECT_NE(Extent.find(".x = 1, .y = 2, .z = 3"), std::string::npos) << Extent;

  ol_context_handle_t Context = nullptr;
  void *Address = reinterpret_cast<void *>(0x40);
  const ol_mem_free_params_t Parameters = {&Context, &Address};
  EXPECT_EQ(printed(&Parameters), ".Context = nullptr, .Address = 0x40");
}

TEST(Print, ShowsWhatPointersAndAnswersHold) {
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  const size_t Size = 20;
  printPtr(Stream, &Size);
  EXPECT_TRUE(Text.ends_with(" (20)")) << Text;
  const ol_device_type_t Type = OL_DEVICE_TYPE_GPU;
  printTagged(Stream, &Type, OL_DEVICE_INFO_TYPE, sizeof(Type));
  EXPECT_TRUE(Text.ends_with(" (OL_DEVICE_TYPE_GPU)")) << Text;
}

} // namespace
} // namespace offload::test
