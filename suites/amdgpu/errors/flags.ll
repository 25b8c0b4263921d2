; REQUIRES: llc=refllc
; RUN: not llc -mtriple=amdgcn -mcpu=gfx9999 < %s 2>&1 | FileCheck -check-prefix=PROCESSOR %s
; RUN: not llc -mtriple=amdgcn -mcpu=gfx900 -enable-misched=0 < %s 2>&1 | FileCheck -check-prefix=OPTION %s

; PROCESSOR: error: {{.*}}'gfx9999'{{.*}} unknown processor; the known ones are gfx700,
; OPTION: error: unsupported option '-enable-misched=0'

define void @nothing() {
  ret void
}
