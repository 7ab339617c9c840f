// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Lists the platforms and their devices.

#include "Info.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <vector>

using namespace llvm;

namespace {

enum class Kind { Text, Number, Bytes, Flag, Shape, DeviceType };

struct Query {
  ol_device_info_t Info;
  Kind Type;
  /// In JSON; with spaces for underscores, in the table.
  StringRef Key;
};

constexpr Query DeviceQueries[] = {
    {OL_DEVICE_INFO_NAME, Kind::Text, "name"},
    {OL_DEVICE_INFO_PRODUCT_NAME, Kind::Text, "product_name"},
    {OL_DEVICE_INFO_TYPE, Kind::DeviceType, "type"},
    {OL_DEVICE_INFO_UID, Kind::Text, "uid"},
    {OL_DEVICE_INFO_VENDOR, Kind::Text, "vendor"},
    {OL_DEVICE_INFO_VENDOR_ID, Kind::Number, "vendor_id"},
    {OL_DEVICE_INFO_DRIVER_VERSION, Kind::Text, "driver_version"},
    {OL_DEVICE_INFO_COMPUTE_UNIT_KIND, Kind::Text, "architecture"},
    {OL_DEVICE_INFO_NUM_COMPUTE_UNITS, Kind::Number, "compute_units"},
    {OL_DEVICE_INFO_NUM_LANES, Kind::Number, "lanes"},
    {OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY, Kind::Number, "clock_mhz"},
    {OL_DEVICE_INFO_MEMORY_CLOCK_RATE, Kind::Number, "memory_clock_mhz"},
    {OL_DEVICE_INFO_GLOBAL_MEM_SIZE, Kind::Bytes, "memory"},
    {OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE, Kind::Bytes, "max_allocation"},
    {OL_DEVICE_INFO_WORK_GROUP_LOCAL_MEM_SIZE, Kind::Bytes, "group_memory"},
    {OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE, Kind::Number, "max_group_size"},
    {OL_DEVICE_INFO_MAX_WORK_GROUP_SIZE_PER_DIMENSION, Kind::Shape,
     "max_group_shape"},
    {OL_DEVICE_INFO_MAX_WORK_SIZE_PER_DIMENSION, Kind::Shape,
     "max_group_counts"},
    {OL_DEVICE_INFO_NATIVE_VECTOR_WIDTH_FLOAT, Kind::Number,
     "floats_per_vector"},
    {OL_DEVICE_INFO_DOUBLE_FP_SUPPORT, Kind::Flag, "double_precision"},
    {OL_DEVICE_INFO_HALF_FP_SUPPORT, Kind::Flag, "half_precision"},
    {OL_DEVICE_INFO_COOPERATIVE_LAUNCH_SUPPORT, Kind::Flag,
     "cooperative_launch"}};

struct Field {
  StringRef Key;
  json::Value Data;
  std::string Display;
};
using Fields = std::vector<Field>;

struct Platform {
  Fields Facts;
  std::vector<Fields> Devices;
};

template <typename Handle>
std::vector<Handle> listAll(ol_result_t (*Iterate)(bool (*)(Handle, void *),
                                                   void *)) {
  std::vector<Handle> Handles;
  check(Iterate(
      [](Handle Found, void *List) {
        static_cast<std::vector<Handle> *>(List)->push_back(Found);
        return true;
      },
      &Handles));
  return Handles;
}

template <typename T> T ask(ol_device_handle_t Device, ol_device_info_t Info) {
  T Value = {};
  check(olGetDeviceInfo(Device, Info, sizeof(T), &Value));
  return Value;
}

template <typename Handle, typename Info>
std::string askText(ol_result_t (*GetSize)(Handle, Info, size_t *),
                    ol_result_t (*Get)(Handle, Info, size_t, void *),
                    Handle Object, Info Question) {
  size_t Size = 0;
  check(GetSize(Object, Question, &Size));
  std::string Text(Size, '\0');
  check(Get(Object, Question, Size, Text.data()));
  Text.pop_back();
  return validText(Text);
}

Field textField(StringRef Key, const std::string &Text) {
  return {Key, Text, Text};
}

std::string formatBytes(uint64_t Bytes) {
  if (Bytes >= 1 << 30)
    return formatv("{0:F1} GiB", double(Bytes) / (1 << 30));
  return formatv("{0} KiB", Bytes >> 10);
}

Field answer(ol_device_handle_t Device, const Query &Asked) {
  switch (Asked.Type) {
  case Kind::Text:
    return textField(Asked.Key, askText(olGetDeviceInfoSize, olGetDeviceInfo,
                                        Device, Asked.Info));
  case Kind::Number: {
    auto Number = ask<uint32_t>(Device, Asked.Info);
    return {Asked.Key, Number, utostr(Number)};
  }
  case Kind::Bytes: {
    auto Bytes = ask<uint64_t>(Device, Asked.Info);
    return {Asked.Key, Bytes, formatBytes(Bytes)};
  }
  case Kind::Flag: {
    bool Set = ask<bool>(Device, Asked.Info);
    return {Asked.Key, Set, Set ? "yes" : "no"};
  }
  case Kind::Shape: {
    auto Shape = ask<ol_dimensions_t>(Device, Asked.Info);
    return {Asked.Key, json::Array{Shape.x, Shape.y, Shape.z},
            formatv("{0} x {1} x {2}", Shape.x, Shape.y, Shape.z)};
  }
  case Kind::DeviceType:
    break;
  }
  auto Type = ask<ol_device_type_t>(Device, Asked.Info);
  if (Type == OL_DEVICE_TYPE_HOST)
    return textField(Asked.Key, "host");
  return textField(Asked.Key, Type == OL_DEVICE_TYPE_CPU ? "cpu" : "gpu");
}

const char *nameOf(ol_platform_backend_t Backend) {
  switch (Backend) {
  case OL_PLATFORM_BACKEND_CUDA:
    return "cuda";
  case OL_PLATFORM_BACKEND_AMDGPU:
    return "amdgpu";
  case OL_PLATFORM_BACKEND_LEVEL_ZERO:
    return "level_zero";
  case OL_PLATFORM_BACKEND_HOST:
    return "host";
  default:
    return "unknown";
  }
}

Platform describe(ol_platform_handle_t Handle,
                  ArrayRef<ol_device_handle_t> AllDevices) {
  auto Text = [&](StringRef Key, ol_platform_info_t Info) {
    return textField(
        Key, askText(olGetPlatformInfoSize, olGetPlatformInfo, Handle, Info));
  };
  ol_platform_backend_t Backend = {};
  check(olGetPlatformInfo(Handle, OL_PLATFORM_INFO_BACKEND, sizeof(Backend),
                          &Backend));
  Platform Result = {{Text("name", OL_PLATFORM_INFO_NAME),
                      textField("backend", nameOf(Backend)),
                      Text("vendor", OL_PLATFORM_INFO_VENDOR_NAME),
                      Text("version", OL_PLATFORM_INFO_VERSION)}};
  for (ol_device_handle_t Device : AllDevices) {
    if (ask<ol_platform_handle_t>(Device, OL_DEVICE_INFO_PLATFORM) != Handle)
      continue;
    Fields &Facts = Result.Devices.emplace_back();
    for (const Query &Asked : DeviceQueries)
      Facts.push_back(answer(Device, Asked));
  }
  if (Result.Devices.empty())
    Result.Facts.push_back(
        Text("no_devices_reason", OLX_PLATFORM_INFO_NO_DEVICES_REASON));
  return Result;
}

/// The first field is the name, and goes in the heading.
void printSection(const Twine &Heading, const Fields &Facts, unsigned Indent) {
  outs().indent(Indent) << Heading << ": " << Facts.front().Display << '\n';
  for (const Field &Fact : drop_begin(Facts))
    outs().indent(Indent + 2)
        << left_justify(join(split(Fact.Key, '_'), " "), 24 - Indent)
        << Fact.Display << '\n';
}

void printTable(ArrayRef<Platform> Platforms) {
  ListSeparator Gap("\n");
  for (const Platform &Each : Platforms) {
    outs() << Gap;
    printSection("Platform", Each.Facts, 0);
    for (auto [Index, Device] : enumerate(Each.Devices))
      printSection("Device " + Twine(Index), Device, 2);
  }
}

void printJSON(ArrayRef<Platform> Platforms) {
  json::OStream Out(outs(), 2);
  auto PrintFields = [&](const Fields &Facts) {
    for (const Field &Fact : Facts)
      Out.attribute(Fact.Key, Fact.Data);
  };
  auto PrintPlatform = [&](const Platform &Each) {
    PrintFields(Each.Facts);
    Out.attributeArray("devices", [&] {
      for (const Fields &Device : Each.Devices)
        Out.object([&] { PrintFields(Device); });
    });
  };
  Out.object([&] {
    Out.attributeArray("platforms", [&] {
      for (const Platform &Each : Platforms)
        Out.object([&] { PrintPlatform(Each); });
    });
  });
  outs() << '\n';
}

} // namespace

void listDevices(bool AsJSON) {
  std::vector<ol_device_handle_t> Devices = listAll(olIterateDevices);
  std::vector<Platform> Platforms;
  for (ol_platform_handle_t Handle : listAll(olIteratePlatforms))
    Platforms.push_back(describe(Handle, Devices));
  if (AsJSON)
    printJSON(Platforms);
  else
    printTable(Platforms);
}
