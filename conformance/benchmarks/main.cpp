#include <benchmark/benchmark.h>

#include <iostream>

#include "conformance/benchmarks/layers.h"
#include "conformance/benchmarks/opencl_peers.h"

namespace assay::benchmarks {
namespace {

void print_help() {
  std::cout << "assay-benchmark SPEC [MODEL.onnx...] [--save=DIR] [Google Benchmark's options]\n"
               "Times layers, and each model as model/STEM, on a built-in backend, with the tensors in its memory.\n"
               "--save writes each selected workload to DIR/NAME as model.onnx and input_N.npy.\n\n";
  benchmark::PrintDefaultHelp();
}

struct Options {
  std::string spec;
  std::vector<std::filesystem::path> models;
  std::filesystem::path save;
};

Options parse(std::span<char* const> arguments) {
  constexpr std::string_view save = "--save=";
  Options options;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(save)) {
      options.save = argument.substr(save.size());
    } else if (argument.starts_with('-')) {
      throw BadInput(text("there is no option {}; see --help", argument));
    } else if (options.spec.empty()) {
      options.spec = argument;
    } else {
      options.models.emplace_back(argument);
    }
  }
  if (options.spec.empty()) throw BadInput("name a backend, such as onednn or opencl,device=gpu; see --help");
  return options;
}

bool run_benchmarks(const Options& options) {
  const OpenBackends opened = open_backends(BackendSpec::parse(options.spec));
  std::vector<LayerBenchmark> all = layer_benchmarks();
  for (const std::filesystem::path& file : options.models) {
    all.push_back({"model/" + file.stem().string(), [&] { return model_workload(file, opened.backends); }});
  }
  for (const LayerBenchmark& each : all) {
    add_benchmark(each.name, [&] {
      Workload workload = each.make();
      if (!options.save.empty()) save(workload, options.save / each.name);
      return prepare(std::move(workload), opened);
    });
  }
  for (const auto& backend : opened.backends) {
    for (const auto& [key, value] : backend->describe()) {
      benchmark::AddCustomContext(text("{} {}", backend->name(), key), value);
    }
#ifdef ASSAY_HAS_CLBLAST
    add_opencl_peers(*backend);
#endif
  }
  const bool ran_any = benchmark::RunSpecifiedBenchmarks() > 0;
  return finish_benchmarks() && ran_any;
}

}  // namespace
}  // namespace assay::benchmarks

int main(int argc, char** argv) {
  using namespace assay::benchmarks;
  benchmark::Initialize(&argc, argv, print_help);
  try {
    return run_benchmarks(parse({argv + 1, argv + argc})) ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << "assay-benchmark: " << error.what() << '\n';
    return 2;
  }
}
