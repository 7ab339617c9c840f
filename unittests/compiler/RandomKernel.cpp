// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "compiler/RandomKernel.h"

#include <map>
#include <random>
#include <vector>

namespace offload::test {

const char *const RandomKernel::Prelude = R"(#include <gpuintrin.h>
typedef uint32_t u32;
typedef uint64_t u64;
#define sync __gpu_sync_threads
#define lanes __gpu_lane_mask
static int least(int A, int B) { return A < B ? A : B; }
static int most(int A, int B) { return A > B ? A : B; }
)";

namespace {

/// In a rule, $ and a letter stand for a choice among that letter's rules, of
/// which the first must lead to an end. @ is the depth of the statement.
using Grammar = std::map<char, std::vector<const char *>>;

// clang-format off
const Grammar Common = {
    {'n', {"1", "0", "2", "3", "5", "7", "8", "15", "16", "17", "31", "40"}},
    {'k', {"0", "1", "2", "3"}},
    {'o', {"+", "-", "^", "*", "|", "&"}},
    {'r', {"<", "<=", ">", ">=", "==", "!="}},
    // What the group shares.
    {'u', {"Knob", "u0", "u1", "Group", "$nU", "($u $o $u)", "In[$u % 64]", "Size"}},
    // What has a stride, some of it across a boundary.
    {'a', {"X", "Own", "Id", "(X + $n)", "(X - $n)", "($n - X)", "(2 * X + Y)", "(X + $u % 64)",
           "(X + 0x7ffffff8U)", "(X + 0xfffffff0U)"}},
    {'i', {"Id", "Own", "Id + $n", "2 * X", "800 - X", "(uint8_t)(X + 245 + $u)", "128 + (int8_t)(X + 120)",
           "least(X + $n, 20)", "most(X - $n, 0)", "X * Size % 999", "$e % 999", "(X + $n) & 63", "Y"}},
    {'v', {"v0", "v1", "v2"}},
    {'e', {"$v", "$v", "$a", "$u", "In[$i]", "In[$i]", "($e $o $e)", "($e $o $e)", "($e >> $k)", "($c ? $e : $e)",
           "(u32)(Long >> 20)", "Byte", "($e / ($e | 1))", "(u32)Real", "(u32)__builtin_popcount($e)"}},
    {'c', {"X $r $n", "$a $r $u % 40", "$u % 40 $r $a", "(int)$a $r (int)$n", "(u64)$a $r $n", "(int64_t)(int)$a $r $n",
           "$a $r 0x80000000U", "Id $r Total - $n", "$e % 2", "$e % 64 == 0", "$e $r $e", "($c && $c)", "($c || $c)", "Flag"}},
    // A statement that any of the work-items may run.
    {'s', {"$v = $e;", "$v += $e;", "$v ^= $e;", "Long = Long * 3 + $e;", "Byte += $e;", "Flag = $c;",
           "Real = Real / 2 + $e % 100;", "Out[$k * Total + Id] += $e;", "Out[$k * Total + Id] = $e;",
           "Out[4 * Total + 4 * Id + $k] ^= $e;", "if ($c) { $s }", "if ($c) { $s $s } else { $s }",
           "if ($c) { $s $s $s }", "for (u32 I@ = 0; I@ < $u % 4; ++I@) { $v += In[Own + I@]; $s }",
           "for (u32 I@ = $e % 4; I@ < 3; ++I@) { $s if ($c) break; $s }",
           "for (u32 I@ = X; I@ < 40; I@ += Width) { $v += In[I@]; $s }",
           "switch ($e % 4) { case 0: $s break; case 1: $s default: $s }",
           "if (In[$i] == 0) __builtin_trap();"}},
};

/// What the whole group runs.
const std::vector<const char *> Together = {
    "$s", "$s $s", "$s $s", "$g $g", "sync();", "u0 = $u;", "u1 += $u;",
    "Shared[@][Own] = $e; $g sync(); $v += Shared[@][(Own + $u) % Size]; $g sync();",
    "Shared[@][Own] = $e; sync(); if (Own >= $n) $v ^= Shared[@][Own - most(0, least(Own, $k))]; sync();",
    "Shared[@][Own] = $e; sync(); $v += Shared[@][Size - 1 - Own]; u0 += Shared[@][0]; sync();",
    "Shared[@][Own] = 0; sync(); __atomic_fetch_add(&Shared[@][$e % Size], $e, 0); sync(); $v += Shared[@][Own]; sync();",
    "if ($u % 2) { $g $g }", "if ($u % 3) { $g } else { $g sync(); }",
    "for (u32 I@ = 0, N@ = $u % 4; I@ < N@; ++I@) { $g sync(); $v += I@; $g }",
    "for (u32 I@ = 0; I@ < 3; ++I@) { $g if ($u % 4 == 0) continue; sync(); if ($u % 4 == 0) break; $g }",
    "for (u32 I@ = 0, J@ = Own; I@ < Knob % 4; ++I@, J@ += 7) { $v += In[J@]; sync(); }",
    "switch ($u % 3) { case 0: $g break; case 1: sync(); default: $g }",
    "if ($u % 32 == 5) return;"};

const std::vector<const char *> LaneOperations = {
    "$v = __gpu_shuffle_idx_u32(lanes(), $e % 32, $e, 32);", "$v += __gpu_ballot(lanes(), $c);",
    "$v += __gpu_lane_sum_u32(lanes(), $e);", "$v ^= __gpu_lane_scan_u32(lanes(), $e);",
    "$v += __nvvm_match_any_sync_i64(lanes(), Long % 3 << 32);", "$v += __gpu_read_first_lane_u32(lanes(), $u);",
    "u1 += __nvvm_bar0_popc($c);", "$v += __gpu_ballot(lanes(), $u % 2);"};

constexpr const char *InGroups = R"(const u32 X = __gpu_thread_id(0), Width = __gpu_num_threads(0);
  const u32 Group = __gpu_block_id(1) * __gpu_num_blocks(0) + __gpu_block_id(0);)";
/// As if each row of groups were one.
constexpr const char *InRows = R"(const u32 X = __gpu_block_id(0) * __gpu_num_threads(0) + __gpu_thread_id(0);
  const u32 Width = __gpu_num_blocks(0) * __gpu_num_threads(0), Group = __gpu_block_id(1);)";

const std::vector<const char *> PrivateMemory = {"Array[$e % 4] += $e;", "$v ^= Array[$e % 4];"};

constexpr const char *Body = R"((u32 *Out, const u32 *In, u32 Total, u32 Knob) {
  [[clang::loader_uninitialized]] static __gpu_local u32 Shared[8][256];
  $p
  const u32 Size = Width * __gpu_num_threads(1) * __gpu_num_threads(2), Y = __gpu_thread_id(1);
  const u32 Own = (__gpu_thread_id(2) * __gpu_num_threads(1) + Y) * Width + X, Id = Group * Size + Own;
  u32 u0 = Knob, u1 = Group, v0 = X, v1 = In[Id], v2 = 1, Array[4] = {};
  u64 Long = Id;
  uint8_t Byte = 0;
  float Real = 1;
  bool Flag = false;
  $g
  $g
  $g
  $g
  Out[8 * Total + Id] = v0;
  if ($c) return;
  $s
  Out[9 * Total + Id] = v1 + u0;
  Out[10 * Total + Id] = v2 + u1;
  Out[11 * Total + Id] = Long + Byte + Flag + (u32)Real + Array[1];
}
)";
// clang-format on

class Writer {
public:
  explicit Writer(uint64_t Seed) : Random(Seed) {
    const bool Cooperates = !oneIn(3);
    Rules['g'] = Cooperates ? Together : std::vector{"$s", "$s $s"};
    Rules['p'] = {Cooperates || oneIn(3) ? InGroups : InRows};
    if (Cooperates && oneIn(3))
      add('g', LaneOperations);
    // A kernel that scatters does not run by rows.
    if (!Cooperates && !oneIn(3)) {
      Rules['i'] = {"Id", "Own", "Id + $n", "Y", "most(X - $n, 0)"};
      std::erase_if(Rules['s'], [](std::string_view Rule) {
        return Rule.starts_with("Out[4");
      });
    }
    if (oneIn(5))
      add('s', PrivateMemory);
  }

  bool oneIn(size_t Chances) { return below(Chances) == 0; }
  size_t below(size_t Limit) { return Random() % Limit; }

  std::string expand(std::string_view Rule, unsigned Depth, unsigned Nesting) {
    std::string Text;
    for (size_t I = 0; I < Rule.size(); ++I) {
      if (Rule[I] != '$') {
        Text += Rule[I] == '@' ? char('0' + Depth) : Rule[I];
        continue;
      }
      const char Kind = Rule[++I];
      const bool IsStatement = Kind == 's' || Kind == 'g';
      const bool MustEnd =
          IsStatement ? Depth >= 3 : Nesting >= 3 && isRecursive(Kind);
      const auto &Choices = Rules.at(Kind);
      Text += expand(Choices[MustEnd ? 0 : below(Choices.size())],
                     Depth + IsStatement, IsStatement ? 0 : Nesting + 1);
    }
    return Text;
  }

private:
  static bool isRecursive(char Kind) {
    return Kind == 'e' || Kind == 'u' || Kind == 'c';
  }
  void add(char Kind, const std::vector<const char *> &More) {
    Rules[Kind].insert(Rules[Kind].end(), More.begin(), More.end());
  }

  std::mt19937_64 Random;
  Grammar Rules = Common;
};

} // namespace

RandomKernel::RandomKernel(uint64_t Seed)
    : Name("seed" + std::to_string(Seed)) {
  Writer Own(Seed);
  if (Own.oneIn(4)) {
    RequiredShape =
        RandomKernelShapes[Own.below(std::size(RandomKernelShapes))];
    Source = "__attribute__((reqd_work_group_size(" +
             std::to_string(RequiredShape[0]) + ", " +
             std::to_string(RequiredShape[1]) + ", " +
             std::to_string(RequiredShape[2]) + ")))\n";
  }
  Source += "__gpu_kernel void " + Name + Own.expand(Body, 0, 0);
}

} // namespace offload::test
