// An event may throw, or unmap the text and end the loop. The state is then as the source leaves it.
// RUN: %clang -O2 -Rpass=polarity %s -lstdc++ -o %t 2>&1 | grep 'vectorised with.*loops-skip' | count 2
// RUN: %t | FileCheck %s

#include <cstdio>
#include <cstring>
#include <sys/mman.h>

struct Reader {
  char *text;
  long at, length, lines;
};

[[gnu::noinline]] void check(Reader &reader) {
  if (++reader.lines == 3)
    throw reader.at;
}

[[gnu::noinline]] long column(Reader &reader) {
  long column = 0;
  try {
    for (; reader.at < reader.length; reader.at++, column++)
      if (reader.text[reader.at] == '\n')
        check(reader), column = 0;
  } catch (long at) {
    return 10000 * at + column;
  }
  return -1;
}

[[gnu::noinline]] void release(Reader &reader) {
  if (++reader.lines == 2)
    munmap(reader.text, 4096), reader.length = 0;
}

[[gnu::noinline]] long drain(Reader &reader) {
  long i = 0;
  for (; i < reader.length; i++)
    if (reader.text[i] == '\n')
      release(reader);
  return i;
}

int main() {
  auto *text = (char *)mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(text, 'a', 4096);
  text[500] = text[700] = text[1234] = text[1240] = '\n';
  Reader first{text, 0, 4096, 0}, second = first;
  // CHECK: 12340534 701
  long place = column(first);
  printf("%ld %ld\n", place, drain(second));
}
