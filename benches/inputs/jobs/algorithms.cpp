// A sensor report with the C++ library's algorithms, on channels of 16,384
// floats.
#include "job.h"
#include <algorithm>
#include <numeric>
#include <vector>

static void job() {
  std::vector<float> all, high;
  for (const float *channel = (float *)input;
       channel < (float *)(input + input_size); channel += 16384) {
    all.assign(channel, channel + 16384);
    all.erase(
        std::remove_if(all.begin(), all.end(), [](float x) { return x != x; }),
        all.end());
    high.resize(all.size());
    high.erase(std::copy_if(all.begin(), all.end(), high.begin(),
                            [](float x) { return x > 26; }),
               high.end());
    long figures[] = {
        std::max_element(all.begin(), all.end()) - all.begin(),
        std::min_element(all.begin(), all.end()) - all.begin(),
        std::count_if(all.begin(), all.end(), [](float x) { return x < 10; }),
        std::find_if(all.begin(), all.end(), [](float x) { return x > 38; }) -
            all.begin(),
        long(std::accumulate(high.begin(), high.end(), 0.0))};
    put(figures, sizeof figures);
  }
}
