; REQUIRES: llc=refllc
; RUN: not llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s 2>&1 | FileCheck %s

define i32 @ratio(i32 %x, i32 %y) {
; CHECK: <stdin>:[[#@LINE+1]]:12: error: instruction 'udiv' is not supported
  %ratio = udiv i32 %x, %y
  ret i32 %ratio
}
