// RUN: llvm-tblgen -I %S/Inputs %s | FileCheck %s

include "types.td"

// CHECK-LABEL: def i64 {
// CHECK-NEXT:    int LaneBits = 64;
// CHECK-NEXT:    int Lanes = 1;
// CHECK-NEXT:    int Bits = 64;
// CHECK-NEXT:    int Registers = 2;

// Three 16-bit lanes leave half of their second register empty.
// CHECK-LABEL: def v3i16 {
// CHECK-NEXT:    int LaneBits = [[#LANE:]];
// CHECK-NEXT:    int Lanes = 3;
// CHECK-NEXT:    int Bits = [[#mul(LANE, 3)]];
// CHECK-NEXT:    int Registers = 2;
// CHECK-NEXT:    Type Element = i16;

// CHECK-LABEL: def wordSized {
// CHECK-NEXT:    list<Type> Types = [i32, v2i16];
def wordSized {
  list<Type> Types = !filter(type, [i16, i32, i64, v2i16, v2i32], !eq(type.Bits, 32));
}
