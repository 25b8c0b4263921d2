; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK %s

; The load does the extension and the store does the truncation.

; CHECK-LABEL: {{^}}signed_byte_to_short:
; CHECK: global_load_sbyte [[VALUE:v[0-9]+]], v[0:1], off
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: v_mul_lo_{{u16_e32|u32}} [[PRODUCT:v[0-9]+]], [[VALUE]], v4
; CHECK-NEXT: global_store_short v[2:3], [[PRODUCT]], off
define void @signed_byte_to_short(ptr addrspace(1) %from, ptr addrspace(1) %to, i32 %factor) {
  %narrow = load i8, ptr addrspace(1) %from
  %wide = sext i8 %narrow to i32
  %product = mul i32 %wide, %factor
  %low = trunc i32 %product to i16
  store i16 %low, ptr addrspace(1) %to
  ret void
}

; CHECK-LABEL: {{^}}unsigned_short_to_byte:
; CHECK: global_load_{{ushort|ubyte}} [[VALUE:v[0-9]+]], v[0:1], off
; CHECK-NEXT: s_waitcnt vmcnt(0)
; CHECK-NEXT: v_mul_lo_{{u16_e32|u32}} [[PRODUCT:v[0-9]+]], [[VALUE]], v4
; CHECK-NEXT: global_store_byte v[2:3], [[PRODUCT]], off
define void @unsigned_short_to_byte(ptr addrspace(1) %from, ptr addrspace(1) %to, i32 %factor) {
  %narrow = load i16, ptr addrspace(1) %from
  %wide = zext i16 %narrow to i32
  %product = mul i32 %wide, %factor
  %low = trunc i32 %product to i8
  store i8 %low, ptr addrspace(1) %to
  ret void
}
