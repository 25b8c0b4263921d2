// RUN: not llvm-tblgen -I %S/Inputs -DNESTED %s 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: not llvm-tblgen -I %S/Inputs -DUNKNOWN %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN

include "types.td"

#ifdef NESTED
// NESTED: error: assertion failed: the element of matrix is itself a vector
def matrix : Vector<v2i32, 2>;
#endif

#ifdef UNKNOWN
// UNKNOWN: errors.td:[[#@LINE+1]]:19: error: Variable not defined: 'i8'
def v4i8 : Vector<i8, 4>;
#endif
