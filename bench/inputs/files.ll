; RUN: rm -rf %t && split-file %s %t && cd %t
; RUN: opt -passes=instcombine double.ll -o double.bc
; RUN: llvm-dis double.bc -o - | FileCheck %s
; RUN: not opt -S broken.ll 2>&1 | FileCheck %s --check-prefix=ERROR
; CHECK: shl i32 %a, 1
; ERROR: use of undefined value

;--- double.ll
define i32 @double(i32 %a) {
  %r = mul i32 %a, 2
  ret i32 %r
}

;--- broken.ll
define i32 @broken() {
  ret i32 %missing
}
