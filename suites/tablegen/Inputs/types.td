// Value types, and what follows from their widths.

class Type<int laneBits, int lanes = 1> {
  int LaneBits = laneBits;
  int Lanes = lanes;
  int Bits = !mul(laneBits, lanes);
  int Registers = !div(!add(Bits, 31), 32);
}

class Vector<Type element, int lanes> : Type<element.Bits, lanes> {
  assert !eq(element.Lanes, 1), "the element of " # NAME # " is itself a vector";
  Type Element = element;
}

foreach width = [16, 32, 64] in
  def i#width : Type<width>;

foreach lanes = [2, 3] in {
  def v#lanes#i16 : Vector<i16, lanes>;
  def v#lanes#i32 : Vector<i32, lanes>;
}
