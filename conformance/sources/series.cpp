#include "conformance/sources/series.h"

#include <algorithm>
#include <charconv>

#include "conformance/case/case_folder.h"
#include "conformance/generate/suites/golden.h"
#include "conformance/sources/operator_order.h"
#include "conformance/sources/pattern_series.h"
#include "engine/base/limits.h"
#include "engine/base/suggestion.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

template <class T, class Value>
bool keeps(const std::vector<T>& filter, const Value& value) {
  return filter.empty() || std::find(filter.begin(), filter.end(), value) != filter.end();
}

template <class T>
bool keeps_any(const std::vector<T>& filter, const std::vector<T>& values) {
  return filter.empty() ||
         std::any_of(values.begin(), values.end(), [&](const T& value) { return keeps(filter, value); });
}

PendingCase pending_case_for(const CaseKey& key) {
  return {key.id(), [key] { return generate_case(key); }};
}

Series suite_series(Suite suite, const Generator& generator, const Selection& selection) {
  auto next = [key = CaseKey{selection.seed, suite, &generator, -1}, dtypes = selection.dtypes]() mutable {
    do {
      ++key.index;
    } while (!dtypes.empty() && !keeps(dtypes, key.dtype()));
    return pending_case_for(key);
  };
  return {next, selection.cases.value_or(default_case_count(suite, generator)), true};
}

Series single_pattern_case(std::string_view id, uint64_t seed) {
  const size_t first = id.find('/');
  const size_t last = id.rfind('/');
  PatternKey key{seed, first == last ? nullptr : idiom_library().find(id.substr(first + 1, last - first - 1))};
  const auto [end, error] = std::from_chars(id.begin() + (last + 1), id.end(), key.index);
  if (key.idiom == nullptr && first != last) {
    Strings names;
    for (const Idiom& idiom : idiom_library().idioms) names.push_back(idiom.name);
    const std::string_view name = id.substr(first + 1, last - first - 1);
    throw BadInput(
        text("--case {}: unknown idiom '{}'; {}", id, name, suggestion(name, names, "the idioms are " + join(names))));
  }
  if (key.idiom == nullptr || error != std::errc{} || end != id.end() || key.index < 0) {
    throw BadInput(text("--case {}: expected pattern/IDIOM/INDEX, such as pattern/layer_norm/17", id));
  }
  return series_of({pending_pattern_case(key)});
}

PendingCase pending_golden_case(const std::string& op, const std::string& name) {
  return {golden_id(op, name), [=] { return std::make_unique<ExpectedCase>(load_golden_case(op, name)); }};
}

void add_golden_series(const Selection& selection, std::vector<Series>& all) {
  for (const auto& [op, names] : list_golden_cases()) {
    if (!keeps(selection.ops, op)) continue;
    std::vector<PendingCase> pending_cases;
    for (const std::string& name : names) {
      if (std::ssize(pending_cases) == selection.cases) break;
      if (selection.dtypes.empty() || keeps(selection.dtypes, load_golden_case(op, name).dtype)) {
        pending_cases.push_back(pending_golden_case(op, name));
      }
    }
    all.push_back(series_of(std::move(pending_cases)));
  }
}

Series single_golden_case(std::string_view id) {
  for (const auto& [op, names] : list_golden_cases()) {
    for (const std::string& name : names) {
      if (equal_ignoring_case(golden_id(op, name), id)) return series_of({pending_golden_case(op, name)});
    }
  }
  throw BadInput(text("--case {}: there is no such golden case", id));
}

std::unique_ptr<ExpectedCase> open_file(const fs::path& model, uint64_t seed, const InputChoices& choices,
                                        bool is_one_of_many) {
  Case loaded = load_case(model, seed, choices);
  try {
    return expected_case_for(loaded);
  } catch (const InvalidGraph& error) {
    if (!is_one_of_many || !choices.empty() || error.rule() != "graph.input_type")
      throw invalid_file(model, loaded, error);
    // ONNX's own test data has such cases, so they leave the exit status as it is.
    loaded.unreadable = text("its stored inputs do not fit its model: {}", error.what());
    return std::make_unique<ExpectedCase>(std::move(loaded));
  } catch (const PastLimit& error) {
    throw BadInput(text("{}: {}", model.string(), error.what()));
  }
}

std::unique_ptr<ExpectedCase> open_one_of_many(const fs::path& model, uint64_t seed, const InputChoices& choices) {
  Case broken{.id = model.parent_path().string(), .suite = std::string(file_suite), .is_bad_input = true};
  try {
    return open_file(model, seed, choices, true);
  } catch (const BadInput& error) {
    broken.unreadable = error.what();
  } catch (const std::exception& error) {  // Such as a lack of memory, or of the right to read.
    broken.unreadable = text("{}: {}", model.string(), error.what());
  }
  return std::make_unique<ExpectedCase>(std::move(broken));
}

// A broken case is kept, since no filter can tell that it was not asked for.
bool may_be_selected(const fs::path& model, const Selection& selection, const InputChoices& choices) {
  try {
    return (selection.ops.empty() && selection.dtypes.empty()) ||
           is_selected(load_case(model, selection.seed, choices), selection);
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace

// The second drawn data set may be larger than the model takes, which only its values show.
std::unique_ptr<ExpectedCase> expected_case_for(Case loaded) {
  if (loaded.has_guessed_inputs && loaded.data.size() > 1) {
    try {
      return std::make_unique<ExpectedCase>(loaded);
    } catch (const InvalidGraph&) {
      loaded.data.resize(1);
    }
  }
  return std::make_unique<ExpectedCase>(std::move(loaded), ExpectedCase::OpenRules::tolerate);
}

bool is_selected(const Case& loaded, const Selection& selection) {
  return keeps_any(selection.ops, loaded.ops()) && keeps(selection.dtypes, loaded.dtype);
}

Series series_of(std::vector<PendingCase> pending_cases) {
  const int64_t count = std::ssize(pending_cases);
  return {[all = std::move(pending_cases), index = size_t{0}]() mutable { return all[index++]; }, count};
}

std::vector<Series> generated_series(const Selection& selection) {
  std::vector<Series> all;
  for (size_t i = 0; i < suite_names.size(); ++i) {
    const auto suite = static_cast<Suite>(i);
    if (!keeps(selection.suites, suite)) continue;
    if (suite == Suite::pattern) {
      std::ranges::move(pattern_series(selection), std::back_inserter(all));
      continue;
    }
    if (suite == Suite::golden) {
      add_golden_series(selection, all);
      continue;
    }
    for (const Generator* next : commonest_first()) {
      const Generator& generator = *next;
      const std::vector<DType> dtypes = suite_dtypes(suite, generator).members();
      if (keeps(selection.ops, generator.op) && !dtypes.empty() && keeps_any(selection.dtypes, dtypes)) {
        all.push_back(suite_series(suite, generator, selection));
      }
    }
  }
  return all;
}

Series single_case(std::string_view id, uint64_t seed) {
  const size_t first = id.find('/');
  const size_t last = id.rfind('/');
  const auto* const suite = std::ranges::find(suite_names, lower_case(id.substr(0, first)));
  CaseKey key{seed, static_cast<Suite>(suite - suite_names.begin())};
  if (key.suite == Suite::golden) return single_golden_case(id);
  if (key.suite == Suite::pattern) return single_pattern_case(id, seed);
  if (first != last) key.generator = find_generator(id.substr(first + 1, last - first - 1));
  if (first != last && key.generator == nullptr) {
    Strings ops;
    for (const Generator& generator : generators()) ops.emplace_back(generator.op);
    const std::string_view op = id.substr(first + 1, last - first - 1);
    throw BadInput(
        text("--case {}: unknown operator '{}'; {}", id, op, suggestion(op, ops, "see `assay list operators`")));
  }
  const auto [end, error] = std::from_chars(id.begin() + (last + 1), id.end(), key.index);
  if (suite == suite_names.end() || key.generator == nullptr || error != std::errc{} || end != id.end() ||
      key.index < 0) {
    throw BadInput(text("--case {}: expected SUITE/OPERATOR/INDEX, such as layer/LSTM/17", id));
  }
  if (suite_dtypes(key.suite, *key.generator).empty()) {
    throw BadInput(text("--case {}: the suite {} has no cases for {}", id, *suite, key.generator->op));
  }
  return {[key] { return pending_case_for(key); }, 1};
}

std::vector<PendingCase> pending_files(const std::vector<fs::path>& models, const Selection& selection,
                                       const InputChoices& choices, bool is_one_of_many) {
  std::vector<PendingCase> pending_cases;
  const uint64_t seed = selection.seed;
  for (const fs::path& model : models) {
    if (is_one_of_many) {
      if (!may_be_selected(model, selection, choices)) continue;
      pending_cases.push_back({model.parent_path().string(), [=] { return open_one_of_many(model, seed, choices); }});
    } else if (const Case loaded = load_case(model, seed, choices); is_selected(loaded, selection)) {
      pending_cases.push_back({loaded.id, [=] { return open_file(model, seed, choices, false); }});
    }
  }
  return pending_cases;
}

}  // namespace assay
