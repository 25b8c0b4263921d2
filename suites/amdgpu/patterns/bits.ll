; RUN: llc -mtriple=amdgcn -mcpu=gfx700 < %s | FileCheck -check-prefixes=CHECK %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s | FileCheck -check-prefixes=CHECK %s

; Bit selects and rotates.

; CHECK-LABEL: {{^}}choose_by_masks:
; CHECK: s_waitcnt
; CHECK-NEXT: v_bfi_b32 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define i32 @choose_by_masks(i32 %mask, i32 %x, i32 %y) {
  %inverse = xor i32 %mask, -1
  %set = and i32 %x, %mask
  %clear = and i32 %y, %inverse
  %chosen = or i32 %set, %clear
  ret i32 %chosen
}

; CHECK-LABEL: {{^}}choose_by_xor:
; CHECK: s_waitcnt
; CHECK-NEXT: v_bfi_b32 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define i32 @choose_by_xor(i32 %mask, i32 %x, i32 %y) {
  %difference = xor i32 %x, %y
  %wanted = and i32 %mask, %difference
  %chosen = xor i32 %y, %wanted
  ret i32 %chosen
}

; CHECK-LABEL: {{^}}majority:
; CHECK: v_xor_b32_e32 [[DIFFER:v[0-9]+]], v0, v1
; CHECK-NEXT: v_bfi_b32 v0, [[DIFFER]], v2, v1
define i32 @majority(i32 %x, i32 %y, i32 %z) {
  %both = and i32 %x, %z
  %either = or i32 %x, %z
  %decided = and i32 %y, %either
  %majority = or i32 %both, %decided
  ret i32 %majority
}

; CHECK-LABEL: {{^}}rotate_by_13:
; CHECK: s_waitcnt
; CHECK-NEXT: v_alignbit_b32 v0, v0, v0, 19
; CHECK-NEXT: s_setpc_b64
define i32 @rotate_by_13(i32 %x) {
  %up = shl i32 %x, 13
  %down = lshr i32 %x, 19
  %rotated = or i32 %up, %down
  ret i32 %rotated
}

; CHECK-LABEL: {{^}}rotate_right:
; CHECK: s_waitcnt
; CHECK-NEXT: v_alignbit_b32 v0, v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @rotate_right(i32 %x, i32 %n) {
  %rest = sub i32 32, %n
  %down = lshr i32 %x, %n
  %up = shl i32 %x, %rest
  %rotated = or i32 %down, %up
  ret i32 %rotated
}
