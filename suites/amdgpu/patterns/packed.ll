; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 < %s | FileCheck -check-prefixes=CHECK %s

; Two 16-bit products in one instruction.

; CHECK-LABEL: {{^}}multiply:
; CHECK: s_waitcnt
; CHECK-NEXT: v_pk_mul_lo_u16 v0, v0, v1
; CHECK-NEXT: s_setpc_b64
define <2 x i16> @multiply(<2 x i16> %x, <2 x i16> %y) {
  %product = mul <2 x i16> %x, %y
  ret <2 x i16> %product
}

; CHECK-LABEL: {{^}}multiply_add:
; CHECK: s_waitcnt
; CHECK-NEXT: v_pk_mad_u16 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define <2 x i16> @multiply_add(<2 x i16> %x, <2 x i16> %y, <2 x i16> %z) {
  %product = mul <2 x i16> %x, %y
  %sum = add <2 x i16> %product, %z
  ret <2 x i16> %sum
}
