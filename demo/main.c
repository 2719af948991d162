#include <stdint.h>
#include <stdio.h>

void pick(uint32_t *out, const uint16_t *depth_a, const uint32_t *a,
          const uint16_t *depth_b, const uint32_t *b);

static uint32_t out[1024], red[1024], blue[1024];
static uint16_t ramp[1024], wall[1024];

// A red ramp runs into a blue wall, at a depth that only the run knows.
int main(int argc, char **argv) {
  for (int i = 0; i < 1024; i++) {
    red[i] = 0xff0000, ramp[i] = i * 64;
    blue[i] = 0x0000ff, wall[i] = 40000 / argc;
  }
  pick(out, ramp, red, wall, blue);
  int seen = 0;
  for (int i = 0; i < 1024; i++)
    seen += out[i] == 0xff0000;
  printf("%d red pixels\n", seen);
}
