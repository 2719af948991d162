// Loads XML and prints it again.
#include "job.h"
#include <rapidxml.hpp>
#include <rapidxml_print.hpp>
#include <vector>

static void job() {
  std::vector<char> text(input, input + input_size + 1);
  rapidxml::xml_document<> document;
  document.parse<0>(text.data());
  output_size = rapidxml::print(output, document) - output;
}
