// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "kernels/generated/tree/Printer.h"

#include <set>

namespace offload::test::generated {
namespace {

constexpr const char *Prelude =
    "#include <gpuintrin.h>\n"
    "#include <stddef.h>\n"
    "#define MIX(H, X) (__builtin_rotateleft32(H, 5) * 9u + (X))\n"
    "#define MIX64(H, X) MIX(MIX(H, (uint32_t)(X)), (uint32_t)((X) >> 32))\n"
    "#define NO_NAN(X) ((typeof(X))((X) == (X) ? (X) : (typeof(X))7))\n";

bool hasOuterSpace(const std::string &Text) {
  int Depth = 0;
  for (const char Each : Text) {
    Depth += Each == '(' || Each == '[' || Each == '{';
    Depth -= Each == ')' || Each == ']' || Each == '}';
    if (Each == ' ' && Depth == 0)
      return true;
  }
  return false;
}

std::string textOf(const Expr &Printed) {
  std::string Text;
  for (const char *Next = Printed->Spelling.c_str(); *Next != 0;) {
    const char Mark = *Next++;
    if (Mark != '#' && Mark != '$' && Mark != '@') {
      Text += Mark;
      continue;
    }
    char *End = nullptr;
    const std::string Operand =
        textOf(Printed->Operands.at(std::strtoul(Next, &End, 10)));
    Next = End;
    const bool HasPrefix = Operand[0] == '(' || Operand[0] == '&';
    const bool Wraps =
        Mark != '#' && (hasOuterSpace(Operand) || (Mark == '@' && HasPrefix));
    Text += Wraps ? "(" + Operand + ")" : Operand;
  }
  return Text;
}

std::string declarator(const Type &Ty, const std::string &Name) {
  if (Ty->Kind == TypeInfo::Array)
    return declarator(Ty->Element,
                      Name + "[" + std::to_string(Ty->Count) + "]");
  return Ty->Name + (Ty->Name.ends_with('*') ? "" : " ") + Name +
         (Ty->isBitField() ? " : " + std::to_string(Ty->Width) : "");
}

std::string declaration(const Variable &Declared, const Expr &Initial) {
  const std::string Text =
      Declared->Specifiers + qualifierOf(Declared->Where) +
      (Declared->Specifiers.starts_with("extern")
           ? declarator(Declared->Ty->Element, Declared->Name + "[]")
           : declarator(Declared->Ty,
                        (Declared->IsRestricted ? "restrict " : "") +
                            Declared->Name));
  return Initial ? Text + " = " + textOf(Initial) : Text;
}

std::string textOf(const Shape &Sizes) {
  return std::to_string(Sizes[0]) + " x " + std::to_string(Sizes[1]) + " x " +
         std::to_string(Sizes[2]);
}

class Printer {
public:
  explicit Printer(const Kernel &Printed) : Printed(Printed) {}

  std::string print() {
    line("// Seed " + std::to_string(Printed.Seed) + ": " +
         textOf(Printed.Groups) + " groups of " + textOf(Printed.GroupSize) +
         " work-items.");
    Text += Prelude;
    for (const Variable &Each : Printed.Observed)
      if (Each->Initial)
        define(Each);
    define(Printed.Functions[0]);
    return Text;
  }

private:
  void line(const std::string &Line) {
    Text.append(2 * Depth, ' ').append(Line).append("\n");
  }

  // Each of these prints a definition once, after those that it needs.
  void define(const Type &Ty) {
    if (Ty->Element)
      define(Ty->Element);
    if ((Ty->Kind != TypeInfo::Vector && Ty->Kind != TypeInfo::Record) ||
        !Defined.insert(Ty->Name).second)
      return;
    if (Ty->Kind == TypeInfo::Vector)
      return line("typedef " + declarator(Ty->Element, Ty->Name) +
                  " __attribute__((ext_vector_type(" +
                  std::to_string(Ty->Count) + ")));");
    std::string Line = Ty->IsUnion ? "typedef union " : "typedef struct ";
    Line += Ty->IsPacked ? "__attribute__((packed)) { " : "{ ";
    for (const Field &Each : Ty->Fields) {
      define(Each.Ty);
      Line += declarator(Each.Ty, Each.Name) + "; ";
    }
    line(Line + "} " + Ty->Name + ";");
  }

  void define(const Variable &Named) {
    if (Named->Where == Space::Private || !Defined.insert(Named->Name).second)
      return;
    define(Named->Ty);
    forEachNode(Named->Initial, [&](const Node &Each) { defineFor(Each); });
    line(declaration(Named, Named->Initial) + ";");
  }

  void define(const Function &Callee) {
    if (!Defined.insert(Callee.Name).second)
      return;
    define(Callee.Result);
    std::string Parameters;
    for (const Variable &Each : Callee.Parameters) {
      define(Each->Ty);
      Parameters += Parameters.empty() ? "" : ", ";
      Parameters += declaration(Each, nullptr);
    }
    forEachNode(Callee.Body, [&](const Node &Each) { defineFor(Each); });
    forEachStatement(Callee.Body, [&](const Stmt &Each) {
      if (Each.Declared)
        define(Each.Declared->Ty);
    });
    print(Callee.Specifiers + declarator(Callee.Result, Callee.Name) + "(" +
              Parameters + (Callee.IsVariadic ? ", ...) " : ") "),
          Callee.Body);
  }

  void defineFor(const Node &Use) {
    define(Use.Ty);
    if (Use.Kind == Op::Variable)
      define(Use.Named);
    if (Use.Kind == Op::FunctionAddress)
      define(Printed.Functions[Use.Detail]);
  }

  void printInside(const Block &Body) {
    ++Depth;
    for (const Stmt &Each : Body)
      print(Each);
    --Depth;
  }

  void print(const std::string &Before, const Block &Body,
             const std::string &After = "") {
    line(Before + "{");
    printInside(Body);
    line("}" + After);
  }

  void print(const Stmt &Each) {
    const std::string Value = Each.Value ? textOf(Each.Value) : "";
    if (Each.Text.starts_with("#pragma"))
      line(Each.Text);
    switch (Each.Kind) {
    case Stmt::Evaluate:
      return line(Value + ";");
    case Stmt::Declare:
      return line(declaration(Each.Declared, Each.Value) + ";");
    case Stmt::DeclareSized: {
      const std::string &Element = Each.Declared->Ty->Name;
      const std::string Size = "sizeof(" + Element + ") * " + Value;
      return line(Element + " *" + Each.Declared->Name + " = " +
                  (Each.Text.empty() ? "__builtin_alloca(" + Size
                                     : "__builtin_alloca_with_align(" + Size +
                                           ", " + Each.Text) +
                  ");");
    }
    case Stmt::Nest:
      return print("", Each.Body);
    case Stmt::If:
      if (Each.Else.empty())
        return print("if (" + Value + ") ", Each.Body);
      line("if (" + Value + ") {");
      printInside(Each.Body);
      return print("} else ", Each.Else);
    case Stmt::For:
      return print(
          "for (" +
              (Each.Declared ? declaration(Each.Declared, Each.Start) : "") +
              "; " + Value + "; " + (Each.Step ? textOf(Each.Step) : "") + ") ",
          Each.Body);
    case Stmt::While:
      return print("while (" + Value + ") ", Each.Body);
    case Stmt::DoWhile:
      return print("do ", Each.Body, " while (" + Value + ");");
    case Stmt::Switch:
      return print("switch (" + Value + ") ", Each.Body);
    case Stmt::Label:
      return line((Each.Value ? "case " + Value : Each.Text) + ":;");
    case Stmt::Jump:
      return line(Each.Text + (Each.Value ? "[" + Value + "];" : ";"));
    case Stmt::Return:
      return line(Each.Value ? "return " + Value + ";" : "return;");
    case Stmt::Exit:
      return line("__gpu_exit();");
    case Stmt::Barrier:
      return line("__gpu_sync_threads();");
    }
  }

  const Kernel &Printed;
  std::set<std::string> Defined;
  std::string Text;
  size_t Depth = 0;
};

} // namespace

std::string sourceOf(const Kernel &Printed) { return Printer(Printed).print(); }

} // namespace offload::test::generated
