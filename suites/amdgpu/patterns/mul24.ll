; RUN: llc -mtriple=amdgcn -mcpu=gfx700 < %s | FileCheck -check-prefixes=CHECK %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s | FileCheck -check-prefixes=CHECK %s

; The 24-bit multiplier ignores the top byte of each factor, so the masks and
; shifts that make the factors small disappear into it.

; CHECK-LABEL: {{^}}unsigned:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mul_u32_u24_e32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @unsigned(i32 %x, i32 %y) {
  %x.low = and i32 %x, 16777215
  %y.low = and i32 %y, 16777215
  %product = mul i32 %x.low, %y.low
  ret i32 %product
}

; CHECK-LABEL: {{^}}signed:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mul_i32_i24_e32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @signed(i32 %x, i32 %y) {
  %x.up = shl i32 %x, 8
  %x.low = ashr i32 %x.up, 8
  %y.up = shl i32 %y, 8
  %y.low = ashr i32 %y.up, 8
  %product = mul i32 %x.low, %y.low
  ret i32 %product
}

; CHECK-LABEL: {{^}}unsigned_mad:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mad_u32_u24 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define i32 @unsigned_mad(i32 %x, i32 %y, i32 %z) {
  %x.low = and i32 %x, 16777215
  %y.low = and i32 %y, 16777215
  %product = mul i32 %x.low, %y.low
  %sum = add i32 %z, %product
  ret i32 %sum
}

; CHECK-LABEL: {{^}}signed_mad:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mad_i32_i24 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define i32 @signed_mad(i32 %x, i32 %y, i32 %z) {
  %x.up = shl i32 %x, 8
  %x.low = ashr i32 %x.up, 8
  %y.up = shl i32 %y, 8
  %y.low = ashr i32 %y.up, 8
  %product = mul i32 %x.low, %y.low
  %sum = add i32 %z, %product
  ret i32 %sum
}

; CHECK-LABEL: {{^}}unsigned_high:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mul_hi_u32_u24_e32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @unsigned_high(i24 %x, i24 %y) {
  %wide.x = zext i24 %x to i64
  %wide.y = zext i24 %y to i64
  %product = mul i64 %wide.x, %wide.y
  %upper = lshr i64 %product, 32
  %high = trunc i64 %upper to i32
  ret i32 %high
}

; CHECK-LABEL: {{^}}signed_high:
; CHECK: s_waitcnt
; CHECK-NEXT: v_mul_hi_i32_i24_e32 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define i32 @signed_high(i24 %x, i24 %y) {
  %wide.x = sext i24 %x to i64
  %wide.y = sext i24 %y to i64
  %product = mul i64 %wide.x, %wide.y
  %upper = lshr i64 %product, 32
  %high = trunc i64 %upper to i32
  ret i32 %high
}

; CHECK-LABEL: {{^}}one_bit_too_many:
; CHECK-NOT: _u24
; CHECK: v_mul_lo_u32
define i32 @one_bit_too_many(i32 %x, i32 %y) {
  %x.low = and i32 %x, 33554431
  %y.low = and i32 %y, 33554431
  %product = mul i32 %x.low, %y.low
  ret i32 %product
}
