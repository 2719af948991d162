; From llvm-project issue 216534. AVX2 has no unsigned "less than", and the
; shuffle keeps the back end from folding the negation into the select.
target triple = "x86_64-unknown-linux-gnu"

define <4 x i8> @f(<8 x i8> %a, <8 x i8> %b, <8 x i8> %c, <8 x i8> %d) #0 {
  %less = icmp ult <8 x i8> %a, %b
  %mask = shufflevector <8 x i1> %less, <8 x i1> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %x = shufflevector <8 x i8> %c, <8 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <8 x i8> %d, <8 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = select <4 x i1> %mask, <4 x i8> %x, <4 x i8> %y
  ret <4 x i8> %r
}

attributes #0 = { nounwind "target-cpu"="haswell" }
