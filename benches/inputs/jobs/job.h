// A driver defines job(), which reads `input` and calls put(). The program
// takes the input's path, and prints the job's best CPU time in milliseconds
// and a hash of its output.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROOM = 64 << 20, ROUNDS = 4 };

static char *input, *output;
static size_t input_size, output_size;
static void job(void);

static void put(const void *bytes, size_t size) {
  memcpy(output + output_size, bytes, size);
  output_size += size;
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}

int main(int count, char **arguments) {
  FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
  if (!file) {
    fprintf(stderr, "%s: give it the path of one readable input\n", *arguments);
    return 1;
  }
  input = (char *)calloc(ROOM, 1);
  output = (char *)malloc(ROOM);
  input_size = fread(input, 1, ROOM - 1, file);
  void (*volatile opaque)(void) = job;
  double best = 1e30;
  for (int round = 0; round < ROUNDS; round++) {
    output_size = 0;
    double start = now();
    opaque();
    double time = now() - start;
    best = time < best ? time : best;
  }
  uint64_t hash = output_size;
  for (size_t i = 0; i < output_size; i++)
    hash = (hash ^ (unsigned char)output[i]) * 0x100000001b3u;
  printf("%f %llx\n", best, (unsigned long long)hash);
}
