// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// What C++ adds: this, references, lambdas, templates and constructors.

#include "Cases.h"

namespace {

template <typename T> class Buffer {
public:
  Buffer(T *Data, int Length) : Data(Data), Length(Length) {
#pragma omp target enter data map(to : this[ : 1])
#pragma omp target enter data map(to : this->Data[ : Length])
  }
  ~Buffer() {
#pragma omp target exit data map(from : Data[ : Length])
#pragma omp target exit data map(release : this[ : 1])
  }

  void scale(T Factor) {
#pragma omp target
    for (int I = 0; I < Length; ++I)
      Data[I] *= Factor;
  }

private:
  T *Data;
  int Length;
};

struct Constructed {
  Constructed();
  int Value;
};

#pragma omp declare target
volatile int Seed = 17;
Constructed::Constructed() : Value(Seed) {}
#pragma omp end declare target

/// Its regions run before main and after it.
struct Outlasting {
  Outlasting() {
#pragma omp target enter data map(to : Value)
#pragma omp target map(Value)
    ++Value;
  }
  ~Outlasting() {
#pragma omp target map(Value)
    ++Value;
#pragma omp target exit data map(from : Value)
    if (Value != 2)
      __builtin_trap();
  }
  int Value = 0;
} WholeRun;

} // namespace

#pragma omp declare target
Constructed Global;
#pragma omp end declare target

CASE(ObjectsMapTheirMembers) {
  int Integers[3] = {1, 2, 3};
  double Reals[2] = {0.5, 1.5};
  {
    Buffer<int> First(Integers, 3);
    Buffer<double> Second(Reals, 2);
    First.scale(3);
    Second.scale(2);
    EXPECT_EQ(Integers[2], 3);
  }
  EXPECT(Integers[2] == 9 && Reals[1] == 3 && !isPresent(Integers));
}

CASE(ReferencesMapWhatTheyName) {
  int Values[4] = {0}, Scalar = 1;
  int (&Array)[4] = Values, &Single = Scalar;
#pragma omp target map(Array[1 : 2], Single)
  Array[2] = ++Single;
  EXPECT(Values[2] == 2 && Scalar == 2);
}

CASE(LambdasReachWhatTheyCapture) {
  int Values[4] = {0}, *Pointer = Values, Scalar = 5;
#pragma omp target data map(Values, Scalar)
  {
    auto ByValue = [=] { Pointer[1] = Scalar; };
#pragma omp target
    ByValue();
    auto ByReference = [&Scalar] { ++Scalar; };
#pragma omp target map(Scalar)
    ByReference();
    EXPECT(Values[1] == 0 && Scalar == 5);
  }
  EXPECT(Values[1] == 5 && Scalar == 6);
}

CASE(DeclaredObjectsAreConstructed) {
  int Seen = 0;
  Global.Value = 0;
#pragma omp target map(from : Seen)
  Seen = Global.Value;
  EXPECT_EQ(Seen, 17);
}

CASE(StaticObjectsMayUseTheDevice) {
  EXPECT(isPresent(&WholeRun.Value) && WholeRun.Value == 0);
}
