// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
// Members, attached pointers and user-defined mappers.

#include "Cases.h"

#include <stdint.h>

struct Node {
  int Before;
  int *Values;
  int After;
  struct Node *Next;
};

CASE(MembersAreMappedAlone) {
  struct {
    char Unmapped[100];
    int In;
    int Between;
    double Out[2];
  } Record = {{1}, 2, 3, {0, 0}};
#pragma omp target map(to : Record.In) map(from : Record.Out)
  {
    Record.Out[0] = Record.Out[1] = Record.In;
    Record.In = 0;
  }
  EXPECT(Record.In == 2 && Record.Between == 3 && Record.Out[1] == 2);
  EXPECT(!isPresent(&Record.In));
}

CASE(MembersKeepTheirAlignment) {
  struct {
    char Unmapped[3];
    char Small;
    double Large;
  } Record = {{0}};
  uintptr_t Place = 1;
#pragma omp target map(Record.Small, Record.Large) map(from : Place)
  {
    Record.Large = Record.Small + 1;
    Place = (uintptr_t)&Record.Large;
  }
  EXPECT(Place % 8 == 0 && Record.Large == 1);
}

CASE(MembersShareOneCount) {
  struct Node Record = {1, NULL, 2, NULL};
#pragma omp target enter data map(to : Record.Before, Record.After)
#pragma omp target map(Record.Before, Record.After)
  Record.Before = Record.After = 5;
  EXPECT_EQ(Record.After, 2);
#pragma omp target exit data map(from : Record.Before, Record.After)
  EXPECT(Record.Before == 5 && Record.After == 5);
  EXPECT(!isPresent(&Record.After));
}

CASE(AttachedPointersKeepTheirHostValue) {
  int Values[8] = {0};
  struct Node Record = {1, Values, 2, NULL};
#pragma omp target map(Record, Record.Values[2 : 4])
  Record.Values[3] = Record.Before++ + Record.After++;
  EXPECT(Record.Values == Values && Values[3] == 3);
  EXPECT(Record.Before == 2 && Record.After == 3);
}

CASE(UpdatesLeaveAttachedPointers) {
  int Values[4] = {0};
  struct Node Record = {1, Values, 2, NULL};
#pragma omp target enter data map(to : Record)
#pragma omp target enter data map(to : Record.Values[ : 4])
  Record.After = 20;
#pragma omp target update to(Record)
#pragma omp target
  Record.Values[1] = Record.After++;
#pragma omp target update from(Record)
  EXPECT(Record.Values == Values && Record.After == 21 && Values[1] == 0);
#pragma omp target exit data map(from : Record.Values[ : 4])
#pragma omp target exit data map(from : Record)
  EXPECT(Record.Values == Values && Values[1] == 20);
  EXPECT(!isPresent(&Record) && !isPresent(Values));
}

CASE(PointersAreAttachedAgain) {
  int First[2] = {0}, Second[2] = {0}, *Each[] = {First, Second, First};
  struct Node Record = {0};
#pragma omp target data map(Record)
  for (int I = 0; I < 3; ++I) {
    Record.Values = Each[I];
#pragma omp target data map(Record.Values[ : 2])
#pragma omp target
    Record.Values[1] += I + 1;
  }
  EXPECT(First[1] == 4 && Second[1] == 2);
}

CASE(ListsAreCopiedDeeply) {
  enum { Length = 5 };
  struct Node Nodes[Length][2];
  for (int I = 0; I < Length; ++I)
    Nodes[I][0] = (struct Node){I, NULL, 0, I + 1 < Length ? Nodes[I + 1] : 0};
  struct Node *Head = Nodes[0];
#pragma omp target enter data map(to : Head[ : 1])
  for (struct Node *Each = Head; Each->Next; Each = Each->Next) {
#pragma omp target enter data map(to : Each->Next[ : 1])
  }
#pragma omp target
  for (struct Node *Each = Head; Each; Each = Each->Next)
    Each->After = 10 * Each->Before;
  for (int I = 0; I < Length; ++I) {
    struct Node *Each = Nodes[I];
#pragma omp target update from(Each[ : 1])
#pragma omp target exit data map(delete : Each[ : 1])
  }
  EXPECT_EACH(Length, Nodes[I]->After, 10 * I);
  EXPECT_EACH(Length - 1, Nodes[I]->Next, Nodes[I + 1]);
}

CASE(ChainsOfPointersAreFollowed) {
  int Values[4] = {0};
  struct Node Inner = {0, Values}, Outer = {0, NULL, 0, &Inner}, *Top = &Outer;
#pragma omp target map(Top[ : 1], Top->Next[ : 1], Top->Next->Values[ : 4])
  Top->Next->Values[2] = 2;
  EXPECT(Values[2] == 2 && Outer.Next == &Inner && Inner.Values == Values);
}

typedef struct {
  int Length;
  int *Data;
} Vector;
#pragma omp declare mapper(Vector V) map(V, V.Data[ : V.Length])
#pragma omp declare mapper(Input : Vector V) map(to : V, V.Data[ : V.Length])

typedef struct {
  int Scale;
  Vector Left;
  Vector Right;
} Pair;
#pragma omp declare mapper(Pair P) map(P.Scale, P.Left, P.Right)

// Upstream leaves some of these mapped, so they are kept off the stack.
CASE(MappersMapWhatAStructOwns) {
  static int Values[4] = {1, 2, 3, 4};
  static Vector Owner = {4, Values};
#pragma omp target
  for (int I = 0; I < Owner.Length; ++I)
    Owner.Data[I] *= 2;
  EXPECT_EACH(4, Values[I], 2 * I + 2);
  EXPECT(Owner.Data == Values);
}

CASE(NamedMappersAreChosen) {
  static int Values[2] = {1, 2};
  int Seen = 0;
  static Vector Owner = {2, Values};
#pragma omp target map(mapper(Input), tofrom : Owner) map(from : Seen)
  Seen = Owner.Data[1]++;
  EXPECT(Seen == 2 && Values[1] == 2);
}

CASE(MappersCoverArrays) {
  enum { Count = 40 };
  static int Values[Count][4] = {{0}};
  static Vector Owners[Count];
  for (int I = 0; I < Count; ++I)
    Owners[I] = (Vector){1 + I % 3, Values[I]};
#pragma omp target map(Owners[1 : Count - 1])
  for (int I = 1; I < Count; ++I)
    Owners[I].Data[Owners[I].Length - 1] = I;
  EXPECT_EACH(Count, Values[I][I % 3], I);
  EXPECT_EACH(Count, Owners[I].Data, Values[I]);
}

CASE(MappersNest) {
  static int Left[2] = {1, 2}, Right[2] = {0, 0};
  static Pair Both = {3, {2, Left}, {2, Right}};
#pragma omp target map(Both)
  Both.Right.Data[1] = Both.Scale * Both.Left.Data[1];
  EXPECT(Right[1] == 6 && Both.Right.Data == Right);
}

CASE(MappersServeUpdates) {
  static int Values[2] = {0, 0};
  static Vector Owner = {2, Values};
#pragma omp target enter data map(to : Owner)
  Values[0] = 4;
#pragma omp target update to(Owner)
#pragma omp target map(alloc : Owner)
  Owner.Data[1] = Owner.Data[0] + 1;
  EXPECT_EQ(Values[1], 0);
#pragma omp target update from(Owner)
  EXPECT(Values[1] == 5 && Owner.Data == Values);
#pragma omp target exit data map(release : Owner)
}

STRICT_CASE(MappersLeaveNothingMapped) {
  int Values[3][2] = {{0}};
  Vector Single = {2, Values[0]}, Owners[2] = {{2, Values[1]}, {2, Values[2]}};
#pragma omp target enter data map(to : Single)
#pragma omp target map(Single, Owners)
  Single.Data[0] = Owners[1].Data[0] = 1;
  EXPECT(Values[0][0] == 0 && Values[2][0] == 1);
#pragma omp target exit data map(release : Single)
  EXPECT_EACH(3, isPresent(Values[I]), 0);
  EXPECT(!isPresent(&Single) && !isPresent(Owners));
}

STRICT_CASE(MappersPassOnAlwaysAndDelete) {
  int Values[2] = {0, 0};
  Vector Owner = {2, Values};
#pragma omp target enter data map(to : Owner)
#pragma omp target enter data map(to : Owner)
  Values[0] = 4;
#pragma omp target map(always, tofrom : Owner)
  Owner.Data[1] = Owner.Data[0] + 1;
  EXPECT_EQ(Values[1], 5);
#pragma omp target exit data map(delete : Owner)
  EXPECT(!isPresent(Values) && !isPresent(&Owner));
}
