; REQUIRES: llc=refllc
; RUN: not llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s 2>&1 | FileCheck %s

; CHECK: <stdin>:[[#@LINE+1]]:20: error: type '<vscale x 4 x i32>' is not supported
define void @scale(<vscale x 4 x i32> %x) {
  ret void
}
