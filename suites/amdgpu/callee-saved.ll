; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s

; Written by hand: with this many words live at once, a callable function needs
; registers that it must give back to its caller unchanged.

; CHECK-LABEL: {{^}}three_factors:
; CHECK: buffer_store_dword v40, off, s[0:3], [[SLOT:s32( offset:[0-9]+)?]] ; 4-byte Folded Spill
; CHECK: v_mad_u64_u32
; CHECK: buffer_load_dword v40, off, s[0:3], [[SLOT]] ; 4-byte Folded Reload
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NEXT: s_setpc_b64
define i320 @three_factors(i320 %x, i320 %y, i320 %z) {
  %inner = mul i320 %x, %y
  %product = mul i320 %inner, %z
  ret i320 %product
}
