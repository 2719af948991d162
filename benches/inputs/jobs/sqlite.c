// Runs an SQL script on a database in memory, and collects the rows it selects.
#include "job.h"
#include <sqlite3.h>

static int row(void *unused, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++)
    if (values[i])
      put(values[i], strlen(values[i]) + 1);
  return 0;
}

static void job(void) {
  sqlite3 *database;
  if (sqlite3_open(":memory:", &database) ||
      sqlite3_exec(database, input, row, NULL, NULL))
    abort();
  sqlite3_close(database);
}
