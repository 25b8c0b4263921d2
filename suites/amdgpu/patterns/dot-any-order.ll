; REQUIRES: llc=refllc
; RUN: llc -mtriple=amdgcn -mcpu=gfx906 < %s | FileCheck -check-prefixes=CHECK %s

; Orders of the terms in which llc 22 misses the dot product.

; CHECK-LABEL: {{^}}shorts:
; CHECK: s_waitcnt
; CHECK-NEXT: v_dot2_i32_i16 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define i32 @shorts(i32 %x, i32 %y, i32 %z) {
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
  %sum0 = add i32 %p0, %p1
  %sum1 = add i32 %sum0, %z
  ret i32 %sum1
}

; CHECK-LABEL: {{^}}nibbles:
; CHECK: s_waitcnt
; CHECK-NEXT: v_dot8_i32_i4 v0, v0, v1, v2
; CHECK-NEXT: s_setpc_b64
define i32 @nibbles(i32 %x, i32 %y, i32 %z) {
  %x.lanes = bitcast i32 %x to <8 x i4>
  %y.lanes = bitcast i32 %y to <8 x i4>
  %x0 = extractelement <8 x i4> %x.lanes, i32 0
  %x0.wide = sext i4 %x0 to i32
  %y0 = extractelement <8 x i4> %y.lanes, i32 0
  %y0.wide = sext i4 %y0 to i32
  %x1 = extractelement <8 x i4> %x.lanes, i32 1
  %x1.wide = sext i4 %x1 to i32
  %y1 = extractelement <8 x i4> %y.lanes, i32 1
  %y1.wide = sext i4 %y1 to i32
  %x2 = extractelement <8 x i4> %x.lanes, i32 2
  %x2.wide = sext i4 %x2 to i32
  %y2 = extractelement <8 x i4> %y.lanes, i32 2
  %y2.wide = sext i4 %y2 to i32
  %x3 = extractelement <8 x i4> %x.lanes, i32 3
  %x3.wide = sext i4 %x3 to i32
  %y3 = extractelement <8 x i4> %y.lanes, i32 3
  %y3.wide = sext i4 %y3 to i32
  %x4 = extractelement <8 x i4> %x.lanes, i32 4
  %x4.wide = sext i4 %x4 to i32
  %y4 = extractelement <8 x i4> %y.lanes, i32 4
  %y4.wide = sext i4 %y4 to i32
  %x5 = extractelement <8 x i4> %x.lanes, i32 5
  %x5.wide = sext i4 %x5 to i32
  %y5 = extractelement <8 x i4> %y.lanes, i32 5
  %y5.wide = sext i4 %y5 to i32
  %x6 = extractelement <8 x i4> %x.lanes, i32 6
  %x6.wide = sext i4 %x6 to i32
  %y6 = extractelement <8 x i4> %y.lanes, i32 6
  %y6.wide = sext i4 %y6 to i32
  %x7 = extractelement <8 x i4> %x.lanes, i32 7
  %x7.wide = sext i4 %x7 to i32
  %y7 = extractelement <8 x i4> %y.lanes, i32 7
  %y7.wide = sext i4 %y7 to i32
  %p0 = mul i32 %x0.wide, %y0.wide
  %p1 = mul i32 %x1.wide, %y1.wide
  %p2 = mul i32 %x2.wide, %y2.wide
  %p3 = mul i32 %x3.wide, %y3.wide
  %p4 = mul i32 %x4.wide, %y4.wide
  %p5 = mul i32 %x5.wide, %y5.wide
  %p6 = mul i32 %x6.wide, %y6.wide
  %p7 = mul i32 %x7.wide, %y7.wide
  %sum0 = add i32 %p5, %p2
  %sum1 = add i32 %sum0, %z
  %sum2 = add i32 %sum1, %p7
  %sum3 = add i32 %sum2, %p0
  %sum4 = add i32 %sum3, %p6
  %sum5 = add i32 %sum4, %p1
  %sum6 = add i32 %sum5, %p4
  %sum7 = add i32 %sum6, %p3
  ret i32 %sum7
}
