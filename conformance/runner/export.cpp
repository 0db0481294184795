#include "conformance/runner/export.h"

#include <algorithm>
#include <future>
#include <mutex>

#include "backends/worker/launch.h"
#include "conformance/case/case_folder.h"
#include "conformance/oracle/element_bounds.h"
#include "conformance/runner/check_setup.h"
#include "engine/base/file.h"
#include "engine/graph/export.h"
#include "engine/model/onnx.h"
#include "engine/passes/expand.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view bounds_reader = "check_bounds.py";
constexpr size_t longest_test_name = 200;

// "test_layer_LSTM_17", as ONNX names its own.
std::string test_name(const std::string& id) {
  std::string name = "test_" + id.substr(id.size() - std::min(id.size(), longest_test_name));
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
}

// Assay's own operators become standard ones, which hold for the shapes of one data set.
Case in_standard_operators(const ExpectedCase& expected_case) {
  Case standard = expected_case.source();
  for (DataSet& set : standard.data) set.stored_outputs.reset();
  standard.tolerance.reset();
  standard.earlier.clear();
  Graph graph = *expected_case.graph();
  if (!expand_to_standard(graph, {})) return standard;
  standard.model = export_graph(graph);
  standard.data.resize(1);
  return standard;
}

// Throws Unsupported with the reason why it is left out.
void export_case(const ExpectedCase& expected_case, const fs::path& folder) {
  if (expected_case.source().unreadable) throw Unsupported(Why::other, "Assay cannot read or draw its inputs");
  std::vector<std::vector<ElementBounds>> bounds{element_bounds(expected_case, 0)};
  Case saved = in_standard_operators(expected_case);
  while (bounds.size() < saved.data.size()) bounds.push_back(element_bounds(expected_case, bounds.size()));
  for (size_t set = 0; set < saved.data.size(); ++set)
    saved.data[set].stored_outputs = values_of(expected_case.expectation(set));

  const fs::path unfinished = folder.parent_path() / ("." + folder.filename().string());
  save_case(saved, unfinished);
  for (size_t set = 0; set < saved.data.size(); ++set) {
    for (size_t i = 0; i < bounds[set].size(); ++i) {
      const fs::path data = unfinished / text("test_data_set_{}", set);
      const std::string& name = saved.model->outputs.at(i).name;
      write_file(data / text("lower_{}.pb", i), serialize_tensor(bounds[set][i].lower, name));
      write_file(data / text("upper_{}.pb", i), serialize_tensor(bounds[set][i].upper, name));
    }
  }
  fs::rename(unfinished, folder);
}

class Exporter {
 public:
  Exporter(CasePlan plan, fs::path folder, const Observer& observer, std::stop_token stop)
      : plan_(std::move(plan)), folder_(std::move(folder)), observer_(observer), stop_(std::move(stop)) {}

  void work() {
    try {
      while (const auto taken = take()) count(why_left_out(taken->first, taken->second));
    } catch (const std::exception&) {
      const std::lock_guard lock(mutex_);
      has_failed_ = true;
      throw;
    }
  }

  const Exported& exported() const { return exported_; }

 private:
  std::optional<std::pair<PendingCase, fs::path>> take() {
    const std::lock_guard lock(mutex_);
    std::optional<PendingCase> pending = has_failed_ || stop_.stop_requested() ? std::nullopt : plan_.next();
    if (!pending) return std::nullopt;
    std::string name = test_name(pending->id);
    while (!names_.insert(lower_case(name)).second) name += '_';
    return std::pair(std::move(*pending), folder_ / name);
  }

  static std::optional<std::string> why_left_out(const PendingCase& pending, const fs::path& folder) {
    try {
      export_case(*pending.open(), folder);
      return std::nullopt;
    } catch (const Unsupported& reason) {
      return reason.what();
    }
  }

  void count(const std::optional<std::string>& why_left_out) {
    const std::lock_guard lock(mutex_);
    ++(why_left_out ? exported_.left_out[*why_left_out] : exported_.cases);
    observer_.progress({.cases = ++done_});
  }

  CasePlan plan_;
  fs::path folder_;
  const Observer& observer_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::set<std::string> names_;
  Exported exported_;
  int64_t done_ = 0;
  bool has_failed_ = false;
};

}  // namespace

Exported export_cases(const CheckOptions& options, const fs::path& folder, const Observer& observer,
                      const std::stop_token& stop) {
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw BadInput(text("{} is in the way; name a new or an empty folder", folder.string()));
  const LimitScope limits(options.limits);
  CasePlan plan = set_up_check(options, {RuntimeSource::of_spec("reference")}, observer, stop).plan;
  observer.started({plan.size(), 0, folder});
  fs::create_directories(folder);
  write_file(folder / bounds_reader, read_file(shared_folder() / bounds_reader));

  Exporter exporter(std::move(plan), folder, observer, stop);
  std::vector<std::future<void>> jobs(options.jobs);
  for (std::future<void>& job : jobs) {
    job = std::async(std::launch::async, [&] {
      const LimitScope own_limits(options.limits);
      exporter.work();
    });
  }
  for (std::future<void>& job : jobs) job.get();
  return exporter.exported();
}

}  // namespace assay
