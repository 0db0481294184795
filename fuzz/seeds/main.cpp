// assay-seeds FOLDER writes each target's seeds into a folder of that name.
#include <cstdio>
#include <map>

#include "engine/base/file.h"
#include "engine/base/text.h"
#include "fuzz/seeds/seeds.h"

int main(int argc, char** argv) {
  using namespace assay;
  if (argc != 2) {
    std::fputs("usage: assay-seeds FOLDER\n", stderr);
    return 2;
  }
  std::map<std::string_view, int> counts;
  const fuzz::SeedSink sow = [&](std::string_view target, std::string_view bytes) {
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / target;
    std::filesystem::create_directories(folder);
    write_file(folder / text("{:05}", counts[target]++), bytes);
  };
  constexpr int cases = 12;
  fuzz::sow_generated_cases(cases, sow);
  fuzz::sow_other_forms(sow);
}
