; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck -check-prefixes=CHECK,NONE %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx906 < %s | FileCheck -check-prefixes=CHECK,GFX906 %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 < %s | FileCheck -check-prefixes=CHECK,GFX11 %s

; Sums of products of the fields of two words. gfx900 has no dot products, and
; gfx11 has none for 16-bit integers and takes the signs from a modifier.

; CHECK-LABEL: {{^}}unsigned_shorts:
; NONE-NOT: v_dot
; GFX906: v_dot2_u32_u16 v0, {{v0, v1|v1, v0}}, v2
; GFX11-NOT: v_dot
define i32 @unsigned_shorts(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <2 x i16>
  %y.lanes = bitcast i32 %y to <2 x i16>
  %x0 = extractelement <2 x i16> %x.lanes, i32 0
  %x0.wide = zext i16 %x0 to i32
  %y0 = extractelement <2 x i16> %y.lanes, i32 0
  %y0.wide = zext i16 %y0 to i32
  %x1 = extractelement <2 x i16> %x.lanes, i32 1
  %x1.wide = zext i16 %x1 to i32
  %y1 = extractelement <2 x i16> %y.lanes, i32 1
  %y1.wide = zext i16 %y1 to i32
  %p0 = mul i32 %x0.wide, %y0.wide
  %p1 = mul i32 %x1.wide, %y1.wide
  %sum0 = add i32 %p1, %z
  %sum1 = add i32 %sum0, %p0
  ret i32 %sum1
}

; CHECK-LABEL: {{^}}signed_shorts:
; NONE-NOT: v_dot
; GFX906: v_dot2_i32_i16 v0, {{v0, v1|v1, v0}}, v2
; GFX11-NOT: v_dot
define i32 @signed_shorts(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <2 x i16>
  %y.lanes = bitcast i32 %y to <2 x i16>
  %x0 = extractelement <2 x i16> %x.lanes, i32 0
  %x0.wide = sext i16 %x0 to i32
  %y0 = extractelement <2 x i16> %y.lanes, i32 0
  %y0.wide = sext i16 %y0 to i32
  %x1 = extractelement <2 x i16> %x.lanes, i32 1
  %x1.wide = sext i16 %x1 to i32
  %y1 = extractelement <2 x i16> %y.lanes, i32 1
  %y1.wide = sext i16 %y1 to i32
  %p0 = mul i32 %x0.wide, %y0.wide
  %p1 = mul i32 %x1.wide, %y1.wide
  %sum0 = add i32 %p1, %z
  %sum1 = add i32 %sum0, %p0
  ret i32 %sum1
}

; CHECK-LABEL: {{^}}unsigned_bytes:
; NONE-NOT: v_dot
; GFX906: v_dot4_u32_u8 v0, {{v0, v1|v1, v0}}, v2
; GFX11: v_dot4_u32_u8 v0, {{v0, v1|v1, v0}}, v2
define i32 @unsigned_bytes(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <4 x i8>
  %y.lanes = bitcast i32 %y to <4 x i8>
  %x0 = extractelement <4 x i8> %x.lanes, i32 0
  %x0.wide = zext i8 %x0 to i32
  %y0 = extractelement <4 x i8> %y.lanes, i32 0
  %y0.wide = zext i8 %y0 to i32
  %x1 = extractelement <4 x i8> %x.lanes, i32 1
  %x1.wide = zext i8 %x1 to i32
  %y1 = extractelement <4 x i8> %y.lanes, i32 1
  %y1.wide = zext i8 %y1 to i32
  %x2 = extractelement <4 x i8> %x.lanes, i32 2
  %x2.wide = zext i8 %x2 to i32
  %y2 = extractelement <4 x i8> %y.lanes, i32 2
  %y2.wide = zext i8 %y2 to i32
  %x3 = extractelement <4 x i8> %x.lanes, i32 3
  %x3.wide = zext i8 %x3 to i32
  %y3 = extractelement <4 x i8> %y.lanes, i32 3
  %y3.wide = zext i8 %y3 to i32
  %p0 = mul i32 %x0.wide, %y0.wide
  %p1 = mul i32 %x1.wide, %y1.wide
  %p2 = mul i32 %x2.wide, %y2.wide
  %p3 = mul i32 %x3.wide, %y3.wide
  %sum0 = add i32 %z, %p0
  %sum1 = add i32 %sum0, %p1
  %sum2 = add i32 %sum1, %p2
  %sum3 = add i32 %sum2, %p3
  ret i32 %sum3
}

; CHECK-LABEL: {{^}}signed_bytes_out_of_order:
; NONE-NOT: v_dot
; GFX906: v_dot4_i32_i8 v0,
; GFX11: v_dot4_i32_iu8 v0, {{.*}} neg_lo:[1,1,0]
define i32 @signed_bytes_out_of_order(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <4 x i8>
  %y.lanes = bitcast i32 %y to <4 x i8>
  %x0 = extractelement <4 x i8> %x.lanes, i32 0
  %x0.wide = sext i8 %x0 to i32
  %y0 = extractelement <4 x i8> %y.lanes, i32 0
  %y0.wide = sext i8 %y0 to i32
  %x1 = extractelement <4 x i8> %x.lanes, i32 1
  %x1.wide = sext i8 %x1 to i32
  %y1 = extractelement <4 x i8> %y.lanes, i32 1
  %y1.wide = sext i8 %y1 to i32
  %x2 = extractelement <4 x i8> %x.lanes, i32 2
  %x2.wide = sext i8 %x2 to i32
  %y2 = extractelement <4 x i8> %y.lanes, i32 2
  %y2.wide = sext i8 %y2 to i32
  %x3 = extractelement <4 x i8> %x.lanes, i32 3
  %x3.wide = sext i8 %x3 to i32
  %y3 = extractelement <4 x i8> %y.lanes, i32 3
  %y3.wide = sext i8 %y3 to i32
  %p0 = mul i32 %x0.wide, %y0.wide
  %p1 = mul i32 %x1.wide, %y1.wide
  %p2 = mul i32 %x2.wide, %y2.wide
  %p3 = mul i32 %x3.wide, %y3.wide
  %sum0 = add i32 %p2, %z
  %sum1 = add i32 %sum0, %p0
  %sum2 = add i32 %sum1, %p3
  %sum3 = add i32 %sum2, %p1
  ret i32 %sum3
}

; CHECK-LABEL: {{^}}bytes_reversed:
; NONE-NOT: v_dot
; GFX906: v_perm_b32
; GFX906: v_dot4_u32_u8 v0,
; GFX11: v_perm_b32
; GFX11: v_dot4_u32_u8 v0,
define i32 @bytes_reversed(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <4 x i8>
  %y.lanes = bitcast i32 %y to <4 x i8>
  %x0 = extractelement <4 x i8> %x.lanes, i32 0
  %x0.wide = zext i8 %x0 to i32
  %y0 = extractelement <4 x i8> %y.lanes, i32 0
  %y0.wide = zext i8 %y0 to i32
  %x1 = extractelement <4 x i8> %x.lanes, i32 1
  %x1.wide = zext i8 %x1 to i32
  %y1 = extractelement <4 x i8> %y.lanes, i32 1
  %y1.wide = zext i8 %y1 to i32
  %x2 = extractelement <4 x i8> %x.lanes, i32 2
  %x2.wide = zext i8 %x2 to i32
  %y2 = extractelement <4 x i8> %y.lanes, i32 2
  %y2.wide = zext i8 %y2 to i32
  %x3 = extractelement <4 x i8> %x.lanes, i32 3
  %x3.wide = zext i8 %x3 to i32
  %y3 = extractelement <4 x i8> %y.lanes, i32 3
  %y3.wide = zext i8 %y3 to i32
  %p0 = mul i32 %x0.wide, %y3.wide
  %p1 = mul i32 %x1.wide, %y2.wide
  %p2 = mul i32 %x2.wide, %y1.wide
  %p3 = mul i32 %x3.wide, %y0.wide
  %sum0 = add i32 %z, %p0
  %sum1 = add i32 %sum0, %p1
  %sum2 = add i32 %sum1, %p2
  %sum3 = add i32 %sum2, %p3
  ret i32 %sum3
}

; CHECK-LABEL: {{^}}unsigned_nibbles:
; NONE-NOT: v_dot
; GFX906: v_dot8_u32_u4 v0, {{v0, v1|v1, v0}}, v2
; GFX11: v_dot8_u32_u4 v0, {{v0, v1|v1, v0}}, v2
define i32 @unsigned_nibbles(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <8 x i4>
  %y.lanes = bitcast i32 %y to <8 x i4>
  %x0 = extractelement <8 x i4> %x.lanes, i32 0
  %x0.wide = zext i4 %x0 to i32
  %y0 = extractelement <8 x i4> %y.lanes, i32 0
  %y0.wide = zext i4 %y0 to i32
  %x1 = extractelement <8 x i4> %x.lanes, i32 1
  %x1.wide = zext i4 %x1 to i32
  %y1 = extractelement <8 x i4> %y.lanes, i32 1
  %y1.wide = zext i4 %y1 to i32
  %x2 = extractelement <8 x i4> %x.lanes, i32 2
  %x2.wide = zext i4 %x2 to i32
  %y2 = extractelement <8 x i4> %y.lanes, i32 2
  %y2.wide = zext i4 %y2 to i32
  %x3 = extractelement <8 x i4> %x.lanes, i32 3
  %x3.wide = zext i4 %x3 to i32
  %y3 = extractelement <8 x i4> %y.lanes, i32 3
  %y3.wide = zext i4 %y3 to i32
  %x4 = extractelement <8 x i4> %x.lanes, i32 4
  %x4.wide = zext i4 %x4 to i32
  %y4 = extractelement <8 x i4> %y.lanes, i32 4
  %y4.wide = zext i4 %y4 to i32
  %x5 = extractelement <8 x i4> %x.lanes, i32 5
  %x5.wide = zext i4 %x5 to i32
  %y5 = extractelement <8 x i4> %y.lanes, i32 5
  %y5.wide = zext i4 %y5 to i32
  %x6 = extractelement <8 x i4> %x.lanes, i32 6
  %x6.wide = zext i4 %x6 to i32
  %y6 = extractelement <8 x i4> %y.lanes, i32 6
  %y6.wide = zext i4 %y6 to i32
  %x7 = extractelement <8 x i4> %x.lanes, i32 7
  %x7.wide = zext i4 %x7 to i32
  %y7 = extractelement <8 x i4> %y.lanes, i32 7
  %y7.wide = zext i4 %y7 to i32
  %p0 = mul i32 %x0.wide, %y0.wide
  %p1 = mul i32 %x1.wide, %y1.wide
  %p2 = mul i32 %x2.wide, %y2.wide
  %p3 = mul i32 %x3.wide, %y3.wide
  %p4 = mul i32 %x4.wide, %y4.wide
  %p5 = mul i32 %x5.wide, %y5.wide
  %p6 = mul i32 %x6.wide, %y6.wide
  %p7 = mul i32 %x7.wide, %y7.wide
  %sum0 = add i32 %z, %p0
  %sum1 = add i32 %sum0, %p1
  %sum2 = add i32 %sum1, %p2
  %sum3 = add i32 %sum2, %p3
  %sum4 = add i32 %sum3, %p4
  %sum5 = add i32 %sum4, %p5
  %sum6 = add i32 %sum5, %p6
  %sum7 = add i32 %sum6, %p7
  ret i32 %sum7
}
