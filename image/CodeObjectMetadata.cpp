// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Reads the MessagePack note that "Code Object V4 Metadata" and its successors
// in LLVM's AMDGPU guide describe.

#include "image/CodeObject.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/BinaryFormat/MsgPackReader.h"

namespace offload::amdgpu {
namespace {

namespace msgpack = llvm::msgpack;

/// Takes values in the order in which they come. After anything malformed or of
/// the wrong type, it gives only empty ones.
class NoteReader {
public:
  explicit NoteReader(StringRef Note) : Reader(Note) {}

  StringRef string() {
    return next(msgpack::Type::String) ? Current.Raw : StringRef();
  }
  bool flag() { return next(msgpack::Type::Boolean) && Current.Bool; }
  uint32_t number() {
    IsSound = next() && Current.UInt <= UINT32_MAX &&
              (Current.Kind == msgpack::Type::UInt ||
               Current.Kind == msgpack::Type::Int);
    return IsSound ? Current.UInt : 0;
  }
  void forEachElement(llvm::function_ref<void()> Read) {
    for (size_t Left = next(msgpack::Type::Array) ? Current.Length : 0;
         Left > 0 && IsSound; --Left)
      Read();
  }
  /// \p Read must take or skip the key's value.
  void forEachKey(llvm::function_ref<void(StringRef)> Read) {
    for (size_t Left = next(msgpack::Type::Map) ? Current.Length : 0;
         Left > 0 && IsSound; --Left)
      Read(string());
  }
  /// Without recursion, since values may nest to any depth.
  void skip() {
    for (uint64_t Left = 1; Left > 0 && next(); --Left)
      if (Current.Kind == msgpack::Type::Array)
        Left += Current.Length;
      else if (Current.Kind == msgpack::Type::Map)
        Left += 2 * Current.Length;
  }

  bool IsSound = true;

private:
  bool next() {
    return IsSound = IsSound &&
                     llvm::expectedToStdOptional(Reader.read(Current)) == true;
  }
  bool next(msgpack::Type Wanted) {
    return IsSound = next() && Current.Kind == Wanted;
  }

  msgpack::Reader Reader;
  msgpack::Object Current;
};

struct ArgumentRecord {
  uint32_t Offset = 0, Size = 0, Alignment = 0, Qualifiers = 0;
  StringRef Kind, Name, TypeName, AddressSpace, Access;
};

ArgumentRecord readArgument(NoteReader &Note) {
  ArgumentRecord Arg;
  Note.forEachKey([&](StringRef Key) {
    if (uint32_t *Number = llvm::StringSwitch<uint32_t *>(Key)
                               .Case(".offset", &Arg.Offset)
                               .Case(".size", &Arg.Size)
                               .Case(".pointee_align", &Arg.Alignment)
                               .Default(nullptr))
      *Number = Note.number();
    else if (StringRef *Text = llvm::StringSwitch<StringRef *>(Key)
                                   .Case(".value_kind", &Arg.Kind)
                                   .Case(".name", &Arg.Name)
                                   .Case(".type_name", &Arg.TypeName)
                                   .Case(".address_space", &Arg.AddressSpace)
                                   .Case(".access", &Arg.Access)
                                   .Default(nullptr))
      *Text = Note.string();
    else if (uint32_t Bit = llvm::StringSwitch<uint32_t>(Key)
                                .Case(".is_const", OLX_QUALIFIER_CONST)
                                .Case(".is_volatile", OLX_QUALIFIER_VOLATILE)
                                .Case(".is_restrict", OLX_QUALIFIER_RESTRICT)
                                .Default(0))
      Arg.Qualifiers |= Note.flag() ? Bit : 0;
    else
      Note.skip();
  });
  return Arg;
}

std::optional<Hidden> hiddenKindOf(StringRef Kind) {
  return llvm::StringSwitch<std::optional<Hidden>>(Kind)
      .Case("hidden_block_count_x", Hidden::BlockCountX)
      .Case("hidden_block_count_y", Hidden::BlockCountY)
      .Case("hidden_block_count_z", Hidden::BlockCountZ)
      .Case("hidden_group_size_x", Hidden::GroupSizeX)
      .Case("hidden_group_size_y", Hidden::GroupSizeY)
      .Case("hidden_group_size_z", Hidden::GroupSizeZ)
      .Case("hidden_grid_dims", Hidden::GridDimensions)
      .Case("hidden_dynamic_lds_size", Hidden::DynamicGroupMemory)
      .Case("hidden_private_base", Hidden::PrivateBase)
      .Case("hidden_shared_base", Hidden::SharedBase)
      .Case("hidden_queue_ptr", Hidden::Queue)
      .Case("hidden_hostcall_buffer", Hidden::HostCalls)
      .Case("hidden_heap_v1", Hidden::Heap)
      .Case("hidden_multigrid_sync_arg", Hidden::GridState)
      .Default(std::nullopt);
}

ParamDetailsTy detailsOf(const ArgumentRecord &Arg, olx_param_kind_t Kind) {
  ParamDetailsTy Details = {Arg.Name.str(), Arg.TypeName.str()};
  Details.AddressSpace =
      llvm::StringSwitch<olx_address_space_t>(Arg.AddressSpace)
          .Case("private", OLX_ADDRESS_SPACE_PRIVATE)
          .Case("global", OLX_ADDRESS_SPACE_GLOBAL)
          .Case("constant", OLX_ADDRESS_SPACE_CONSTANT)
          .Case("local", OLX_ADDRESS_SPACE_LOCAL)
          .Case("generic", OLX_ADDRESS_SPACE_GENERIC)
          .Default(Kind == OLX_PARAM_KIND_VALUE ? OLX_ADDRESS_SPACE_PRIVATE
                                                : OLX_ADDRESS_SPACE_UNKNOWN);
  // The compiler records qualifiers when it records the type.
  if (!Arg.TypeName.empty())
    Details.Qualifiers = Arg.Qualifiers;
  Details.Access =
      llvm::StringSwitch<olx_access_t>(Arg.Access)
          .Case("read_only", OLX_ACCESS_READ_ONLY)
          .Case("write_only", OLX_ACCESS_WRITE_ONLY)
          .Case("read_write", OLX_ACCESS_READ_WRITE)
          .Default(Kind == OLX_PARAM_KIND_VALUE || Details.Qualifiers
                       ? OLX_ACCESS_NONE
                       : OLX_ACCESS_UNKNOWN);
  return Details;
}

/// False if the argument makes no sense.
bool addArgument(const ArgumentRecord &Arg, KernelRecord &Kernel) {
  if (uint64_t(Arg.Offset) + Arg.Size > Kernel.ArgumentsSize)
    return false;
  if (std::optional<Hidden> Kind = hiddenKindOf(Arg.Kind)) {
    Kernel.HiddenArguments.push_back({Arg.Offset, uint8_t(Arg.Size), *Kind});
    return Arg.Size == 2 || Arg.Size == 4 || Arg.Size == 8;
  }
  if (Arg.Kind.starts_with("hidden_"))
    return true;

  auto Kind = llvm::StringSwitch<olx_param_kind_t>(Arg.Kind)
                  .Case("by_value", OLX_PARAM_KIND_VALUE)
                  .Case("global_buffer", OLX_PARAM_KIND_POINTER)
                  .Case("dynamic_shared_pointer", OLX_PARAM_KIND_GROUP_LOCAL)
                  .Default(OLX_PARAM_KIND_UNKNOWN);
  std::vector<KernelParamTy> &Params = *Kernel.Info.Params;
  if (!Params.empty() && Arg.Offset < Params.back().Offset + Params.back().Size)
    return false;
  Params.push_back({Arg.Offset, Arg.Size, Kind});
  Kernel.Info.ParamDetails.push_back(detailsOf(Arg, Kind));
  Kernel.GroupArgumentAlignment =
      std::max(Kernel.GroupArgumentAlignment, Arg.Alignment);
  return Kind != OLX_PARAM_KIND_GROUP_LOCAL || Arg.Size == 4;
}

void readRequiredShape(NoteReader &Note, KernelInfoTy &Info) {
  std::vector<uint32_t> Shape;
  Note.forEachElement([&] { Shape.push_back(Note.number()); });
  if (Shape.size() != 3)
    Note.IsSound = false;
  // Zeros mean that nothing is required.
  else if (!llvm::is_contained(Shape, 0U))
    Info.RequiredGroupShape = {Shape[0], Shape[1], Shape[2]};
}

void readKernel(NoteReader &Note, CodeObject &Into) {
  KernelRecord Kernel;
  KernelInfoTy &Info = Kernel.Info;
  std::vector<ArgumentRecord> Args;
  Note.forEachKey([&](StringRef Key) {
    if (uint32_t *Number =
            llvm::StringSwitch<uint32_t *>(Key)
                .Case(".kernarg_segment_size", &Kernel.ArgumentsSize)
                .Case(".kernarg_segment_align", &Kernel.ArgumentsAlignment)
                .Case(".group_segment_fixed_size", &Info.StaticGroupMemory)
                .Case(".max_flat_workgroup_size", &Info.MaxGroupSize)
                .Case(".sgpr_count", &Kernel.ScalarRegisters)
                .Case(".wavefront_size", &Kernel.WaveSize)
                .Default(nullptr))
      *Number = Note.number();
    else if (Key == ".vgpr_count")
      Info.Registers = Note.number();
    else if (Key == ".uses_dynamic_stack")
      Kernel.HasDynamicStack = Note.flag();
    else if (Key == ".symbol")
      Kernel.Symbol = Note.string();
    else if (Key == ".args")
      Note.forEachElement([&] { Args.push_back(readArgument(Note)); });
    else if (Key == ".reqd_workgroup_size")
      readRequiredShape(Note, Info);
    else
      Note.skip();
  });

  StringRef Name = Kernel.Symbol;
  Info.Params.emplace();
  Note.IsSound = Note.IsSound && Name.consume_back(".kd") &&
                 Kernel.ArgumentsSize <= KernelRecord::MaxArgumentsSize &&
                 Info.MaxGroupSize > 0 &&
                 (Kernel.WaveSize == 32 || Kernel.WaveSize == 64) &&
                 llvm::all_of(Args, [&](const ArgumentRecord &Arg) {
                   return addArgument(Arg, Kernel);
                 });
  Into.BuffersItsPrintf |= llvm::any_of(Args, [](const ArgumentRecord &Arg) {
    return Arg.Kind == "hidden_printf_buffer";
  });
  std::string Key = Name.str();
  Into.KernelsByName[Key] = std::move(Kernel);
}

} // namespace

Error readMetadata(StringRef Bytes, CodeObject &Into) {
  NoteReader Note(Bytes);
  Note.forEachKey([&](StringRef Key) {
    if (Key == "amdhsa.kernels")
      Note.forEachElement([&] { readKernel(Note, Into); });
    else if (Key == "amdhsa.target" && Into.Id.Processor.empty())
      Into.Id.Processor = TargetId::parse(Note.string()).Processor;
    else
      Note.skip();
  });
  if (Note.IsSound)
    return Error::success();
  return badImage("the code object's metadata is malformed or inconsistent");
}

} // namespace offload::amdgpu
