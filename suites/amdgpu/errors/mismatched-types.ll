; REQUIRES: llc=refllc
; RUN: not llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s 2>&1 | FileCheck %s

define i64 @widen(i64 %x, i32 %y) {
; CHECK: <stdin>:[[#@LINE+1]]:26: error: '%y' has type 'i32', not 'i64'
  %product = mul i64 %x, %y
  ret i64 %product
}
