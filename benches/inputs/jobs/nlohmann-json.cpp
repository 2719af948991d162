// Parses JSON and prints it again.
#include "job.h"
#include <nlohmann/json.hpp>

static void job() {
  std::string text = nlohmann::json::parse(input, input + input_size).dump();
  put(text.data(), text.size());
}
