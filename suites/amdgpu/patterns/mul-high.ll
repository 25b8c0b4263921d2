; RUN: llc -mtriple=amdgcn -mcpu=gfx803 < %s | FileCheck -check-prefixes=CHECK,GFX8 %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK,GFX9 %s

; The upper word of a product of two words. The scalar unit has it from gfx9 on.

; CHECK-LABEL: {{^}}unsigned:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mul_hi_u32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @unsigned(i32 %x, i32 %y) {
  %wide.x = zext i32 %x to i64
  %wide.y = zext i32 %y to i64
  %product = mul i64 %wide.x, %wide.y
  %upper = lshr i64 %product, 32
  %high = trunc i64 %upper to i32
  ret i32 %high
}

; CHECK-LABEL: {{^}}signed:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mul_hi_i32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @signed(i32 %x, i32 %y) {
  %wide.x = sext i32 %x to i64
  %wide.y = sext i32 %y to i64
  %product = mul i64 %wide.x, %wide.y
  %upper = lshr i64 %product, 32
  %high = trunc i64 %upper to i32
  ret i32 %high
}

; CHECK-LABEL: {{^}}uniform:
; GFX8: v_mul_hi_i32 [[HIGH:v[0-9]+]],
; GFX8-NEXT: v_readfirstlane_b32 s0, [[HIGH]]
; GFX9: s_mul_hi_i32 s0, s0, s1
define amdgpu_ps i32 @uniform(i32 inreg %x, i32 inreg %y) {
  %wide.x = sext i32 %x to i64
  %wide.y = sext i32 %y to i64
  %product = mul i64 %wide.x, %wide.y
  %upper = lshr i64 %product, 32
  %high = trunc i64 %upper to i32
  ret i32 %high
}

; CHECK-LABEL: {{^}}accumulate:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mad_i64_i32 v[0:1], {{[^,]+}}, v0, v1, v[2:3]
; CHECK-NEXT: s_setpc_b64
define i64 @accumulate(i32 %x, i32 %y, i64 %z) {
  %wide.x = sext i32 %x to i64
  %wide.y = sext i32 %y to i64
  %product = mul i64 %wide.x, %wide.y
  %sum = add i64 %z, %product
  ret i64 %sum
}
