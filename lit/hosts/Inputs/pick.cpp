template <class Depth, class Colour>
static Colour nearer(Depth depth_a, Colour a, Depth depth_b, Colour b) {
  return depth_a < depth_b ? a : b;
}

extern "C" void pick(unsigned *__restrict out, const unsigned short *depth_a,
                     const unsigned *a, const unsigned short *depth_b,
                     const unsigned *b) {
  for (int i = 0; i < 1024; i++)
    out[i] = nearer(depth_a[i], a[i], depth_b[i], b[i]);
}
