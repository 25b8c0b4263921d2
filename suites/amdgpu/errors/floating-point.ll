; REQUIRES: llc=refllc
; RUN: not llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s 2>&1 | FileCheck %s

; CHECK: <stdin>:[[#@LINE+1]]:8: error: type '<2 x float>' is not supported
define <2 x float> @scale(<2 x float> %x) {
  %square = fmul <2 x float> %x, %x
  ret <2 x float> %square
}
