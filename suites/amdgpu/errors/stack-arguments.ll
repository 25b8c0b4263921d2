; REQUIRES: llc=refllc
; RUN: not llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s 2>&1 | FileCheck %s

; CHECK: <stdin>:[[#@LINE+1]]:28: error: this argument does not fit in the registers
define i512 @huge(i512 %x, i512 %y) {
  %product = mul i512 %x, %y
  ret i512 %product
}
