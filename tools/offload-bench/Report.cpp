// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Report.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/ScopedPrinter.h"

#include <cmath>

namespace bench {
namespace {

constexpr const char *RoleNames[] = {"driver", "peer", "ours"};
constexpr const char *UnitNames[] = {"seconds", "bytes", "share_of_core",
                                     "ratio"};
constexpr const char *VerdictNames[] = {"", "met", "unclear", "missed"};

/// To three significant digits.
std::string number(double Value) {
  int Decimals = Value > 0 ? 2 - int(std::floor(std::log10(Value))) : 0;
  return llvm::to_string(
      llvm::format("%.*f", std::clamp(Decimals, 0, 9), Value));
}

std::string quantity(double Value, Unit In) {
  if (In == Unit::Ratio)
    return number(Value) + "x";
  if (In == Unit::Bytes)
    return number(Value / MiB) + " MiB";
  if (In == Unit::ShareOfCore)
    return llvm::formatv("{0:f2}%", Value * 100);
  if (Value < 1e-6)
    return number(Value * 1e9) + " ns";
  return Value < 1e-3 ? number(Value * 1e6) + " us"
                      : number(Value * 1e3) + " ms";
}

std::string valueCell(const Outcome &Result, Role Who) {
  const std::optional<Estimate> &Value = Result.Values[size_t(Who)];
  if (!Value)
    return "";
  if (size_t Bytes = Result.Measured.BytesMoved)
    return number(double(Bytes) / Value->Median / 1e9) + " GB/s";
  return quantity(Value->Median, Result.Measured.MeasuredIn);
}

std::string ratioCell(const Outcome &Result, Role Who) {
  const std::optional<Estimate> &Ratio = Result.Ratios[size_t(Who)];
  if (!Ratio)
    return "";
  if (Ratio->Median < 0.5)
    return llvm::formatv("1/{0} ({1}-{2})", number(1 / Ratio->Median),
                         number(1 / Ratio->High), number(1 / Ratio->Low));
  return llvm::formatv("{0:f3} ({1:f3}-{2:f3})", Ratio->Median, Ratio->Low,
                       Ratio->High);
}

std::string targetCell(const Run &Finished, const Outcome &Result) {
  const Targets &Wanted = Result.Measured.Wanted;
  auto Bound = [](double Ratio) {
    return Ratio <= 0.5
               ? "1/" +
                     llvm::formatv("{0}", llvm::format("%g", 1 / Ratio)).str()
               : number(Ratio);
  };
  std::vector<std::string> Bounds;
  if (Wanted.TimesDriver && Result.Ratios[size_t(Role::Driver)])
    Bounds.push_back(Bound(*Wanted.TimesDriver) + " " + Finished.DriverName);
  if (Wanted.TimesPeer && Result.Ratios[size_t(Role::Peer)])
    Bounds.push_back(Bound(*Wanted.TimesPeer) + " " + Finished.PeerName);
  if (Wanted.Absolute)
    Bounds.push_back(quantity(*Wanted.Absolute, Result.Measured.MeasuredIn));
  return llvm::join(Bounds, ", ");
}

std::string capitalised(std::string Name) {
  Name.front() = llvm::toUpper(Name.front());
  return Name;
}

std::optional<double> meanRatioToPeer(const Run &Finished) {
  double Sum = 0, Count = 0;
  for (const Outcome &Result : Finished.Outcomes)
    if (const auto &Ratio = Result.Ratios[size_t(Role::Peer)];
        Ratio && Result.Measured.CountsInMean) {
      Sum += std::log(Ratio->Median);
      ++Count;
    }
  return Count == 0 ? std::nullopt : std::optional(std::exp(Sum / Count));
}

llvm::json::Object figures(const Outcome::Figures &ByRole) {
  llvm::json::Object Figures;
  for (auto [Name, Figure] : llvm::zip(RoleNames, ByRole))
    if (Figure)
      Figures[Name] = llvm::json::Object{{"median", Figure->Median},
                                         {"low", Figure->Low},
                                         {"high", Figure->High}};
  return Figures;
}

} // namespace

void printTable(const Run &Finished) {
  std::vector<std::vector<std::string>> Lines = {
      {"Operation", capitalised(Finished.DriverName),
       capitalised(Finished.PeerName), "Ours", "Ours / " + Finished.DriverName,
       "Ours / " + Finished.PeerName, "At most", "Verdict"}};
  for (const Outcome &Result : Finished.Outcomes)
    Lines.push_back(
        {Result.Measured.Title, valueCell(Result, Role::Driver),
         valueCell(Result, Role::Peer), valueCell(Result, Role::Ours),
         ratioCell(Result, Role::Driver), ratioCell(Result, Role::Peer),
         targetCell(Finished, Result), VerdictNames[size_t(Result.verdict())]});

  // A column without figures keeps a width of 0, and is left out.
  std::vector<size_t> Widths(Lines.front().size());
  for (const auto &Line : llvm::drop_begin(Lines))
    for (auto [Width, Cell, Heading] : llvm::zip(Widths, Line, Lines.front()))
      if (!Cell.empty())
        Width = std::max({Width, Cell.size(), Heading.size()});
  auto &Rule = *Lines.emplace(Lines.begin() + 1);
  for (size_t Width : Widths)
    Rule.emplace_back(Width, '-');

  llvm::outs() << Finished.Device << "; " << Finished.Cores << " cores\n";
  if (!Finished.PeerLibrary.empty())
    llvm::outs() << "Peer: " << Finished.PeerLibrary << '\n';
  if (Finished.Quick)
    llvm::outs() << "A quick run, with tiny sizes: its figures mean nothing.\n";
  llvm::outs() << "Ratios are of cost, so lower is better; each has its 95% "
                  "interval.\n\n";
  for (const auto &Line : Lines) {
    for (auto [Width, Cell] : llvm::zip(Widths, Line))
      if (Width != 0)
        llvm::outs() << "| " << llvm::left_justify(Cell, Width) << ' ';
    llvm::outs() << "|\n";
  }
  if (std::optional<double> Mean = meanRatioToPeer(Finished))
    llvm::outs() << "\nIn geometric mean, the kernels are " << number(1 / *Mean)
                 << " times as fast as on " << Finished.PeerName
                 << "; the target is 1.5.\n";
}

void printJSON(const Run &Finished, llvm::raw_ostream &OS) {
  llvm::json::Array Rows;
  for (const Outcome &Result : Finished.Outcomes) {
    const Row &Measured = Result.Measured;
    Rows.push_back(llvm::json::Object{
        {"id", Measured.Id},
        {"title", Measured.Title},
        {"unit", UnitNames[size_t(Measured.MeasuredIn)]},
        {"bytes_moved", Measured.BytesMoved},
        {"samples", Result.NumSamples},
        {"values", figures(Result.Values)},
        {"ratios", figures(Result.Ratios)},
        {"targets", llvm::json::Object{{"driver", Measured.Wanted.TimesDriver},
                                       {"peer", Measured.Wanted.TimesPeer},
                                       {"value", Measured.Wanted.Absolute}}},
        {"verdict", VerdictNames[size_t(Result.verdict())]}});
  }
  llvm::json::OStream(OS, 1).value(
      llvm::json::Object{{"format", 1},
                         {"device", Finished.Device},
                         {"cores", Finished.Cores},
                         {"peer", llvm::json::fixUTF8(Finished.PeerLibrary)},
                         {"quick", Finished.Quick},
                         {"mean_ratio_to_peer", meanRatioToPeer(Finished)},
                         {"rows", std::move(Rows)}});
  OS << '\n';
}

} // namespace bench
