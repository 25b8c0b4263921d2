; RUN: llc -global-isel -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK %s

; Written by hand: the carries of a wide multiply must reach the top word,
; whichever registers hold them.

; CHECK-LABEL: {{^}}four_words:
; CHECK: v_mad_u64_u32 {{v\[[0-9:]+\]}}, vcc,
; CHECK-NEXT: v_mad_u64_u32 {{v\[[0-9:]+\]}}, [[CARRY:s\[[0-9:]+\]]],
; CHECK-NEXT: v_addc_co_u32_e64 [[TOP:v[0-9]+]], {{.*}}, [[CARRY]]{{$}}
; CHECK-NEXT: v_addc_co_u32_e32 {{v[0-9]+}}, vcc, [[TOP]], {{v[0-9]+}}, vcc{{$}}
define i128 @four_words(i128 %x, i128 %y) {
  %product = mul i128 %x, %y
  ret i128 %product
}

; CHECK-LABEL: {{^}}uniform_three_words:
; CHECK-COUNT-2: s_addc_u32
; CHECK-NOT: {{^ *}}v_
; CHECK: ; return to shader part epilog
define amdgpu_ps <3 x i32> @uniform_three_words(i96 inreg %x, i96 inreg %y) {
  %product = mul i96 %x, %y
  %words = bitcast i96 %product to <3 x i32>
  ret <3 x i32> %words
}
