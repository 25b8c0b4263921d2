// RUN: llvm-tblgen -I %S/Inputs %s | FileCheck %s --implicit-check-not=MadWide
// RUN: llvm-tblgen -I %S/Inputs -DWIDE %s | FileCheck %s --check-prefixes=CHECK,WIDE

include "types.td"

def add;
def mul;
def mad;

class Pattern<dag source, dag result> {
  dag Source = source;
  dag Result = result;
}

// A multiply-add, with the product on either side of the addition.
multiclass MultiplyAdd<Type type> {
  defvar product = (mul type:$a, type:$b);
  def Left : Pattern<(add product, type:$c), (mad $a, $b, $c)>;
  def Right : Pattern<(add type:$c, product), (mad $a, $b, $c)>;
}

// CHECK-LABEL: def MadPackedLeft {
// CHECK-NEXT:    dag Source = (add (mul v2i16:$a, v2i16:$b), v2i16:$c);
// CHECK-NEXT:    dag Result = [[RESULT:\(mad .*\)]];
// CHECK-LABEL: def MadPackedRight {
// CHECK-NEXT:    dag Source = (add v2i16:$c, (mul v2i16:$a, v2i16:$b));
// CHECK-NEXT:    dag Result = [[RESULT]];
defm MadPacked : MultiplyAdd<v2i16>;

// WIDE: def MadWideLeft {
// WIDE: def MadWideRight {
#ifdef WIDE
defm MadWide : MultiplyAdd<i64>;
#endif

// CHECK-LABEL: def SumOfProducts {
// CHECK-NEXT:    dag Source = (add (add i32:$sum, (mul i32:$a0, i32:$b0)), (mul i32:$a1, i32:$b1));
class Product<int lane> {
  dag Dag = !dag(mul, [i32, i32], ["a" # lane, "b" # lane]);
}
def SumOfProducts : Pattern<(add (add i32:$sum, Product<0>.Dag), Product<1>.Dag), (mad)>;
