#include "conformance/plan/series.h"

#include <algorithm>
#include <charconv>

#include "conformance/case/case_folder.h"
#include "conformance/suites/golden.h"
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

Ticket ticket_for(const CaseKey& key) {
  return {key.id(), [key] { return generate_case(key); }};
}

Series suite_series(Suite suite, const Generator& generator, const Selection& selection) {
  auto next = [key = CaseKey{selection.seed, suite, &generator, -1}, dtypes = selection.dtypes]() mutable {
    do {
      ++key.index;
    } while (!dtypes.empty() && !keeps(dtypes, key.dtype()));
    return ticket_for(key);
  };
  return {next, selection.cases.value_or(default_case_count(suite, generator)), true};
}

Series series_of(std::vector<Ticket> tickets) {
  const int64_t count = std::ssize(tickets);
  return {[all = std::move(tickets), index = size_t{0}]() mutable { return all[index++]; }, count};
}

Ticket golden_ticket(const std::string& op, const std::string& name) {
  return {golden_id(op, name), [=] { return std::make_unique<Judge>(load_golden_case(op, name)); }};
}

void add_golden_series(const Selection& selection, std::vector<Series>& all) {
  for (const auto& [op, names] : list_golden_cases()) {
    if (!keeps(selection.ops, op)) continue;
    std::vector<Ticket> tickets;
    for (const std::string& name : names) {
      if (std::ssize(tickets) == selection.cases) break;
      if (selection.dtypes.empty() || keeps(selection.dtypes, load_golden_case(op, name).dtype)) {
        tickets.push_back(golden_ticket(op, name));
      }
    }
    all.push_back(series_of(std::move(tickets)));
  }
}

Series single_golden_case(std::string_view id) {
  for (const auto& [op, names] : list_golden_cases()) {
    for (const std::string& name : names) {
      if (equal_ignoring_case(golden_id(op, name), id)) return series_of({golden_ticket(op, name)});
    }
  }
  throw BadInput(text("--case {}: there is no such golden case", id));
}

std::unique_ptr<Judge> open_file(const fs::path& model, uint64_t seed, const InputChoices& choices, bool is_alone) {
  try {
    return std::make_unique<Judge>(load_case(model, seed, choices));
  } catch (const InvalidGraph& error) {
    if (is_alone || !choices.empty() || error.rule() != "graph.input_type") {
      throw BadInput(text("{}: {}", model.string(), error.what()));
    }
    // ONNX's own test data has such cases, and they must not stop the rest.
    Case mismatched = load_case(model, seed);
    mismatched.unreadable = Refusal{Why::other, text("its stored inputs do not fit its model: {}", error.what())};
    return std::make_unique<Judge>(std::move(mismatched));
  } catch (const PastLimit& error) {
    throw BadInput(text("{}: {}", model.string(), error.what()));
  }
}

}  // namespace

std::vector<Series> generated_series(const Selection& selection) {
  std::vector<Series> all;
  for (size_t i = 0; i < suite_names.size(); ++i) {
    const auto suite = static_cast<Suite>(i);
    if (!keeps(selection.suites, suite)) continue;
    if (suite == Suite::golden) {
      add_golden_series(selection, all);
      continue;
    }
    for (const Generator& generator : generators()) {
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
  return {[key] { return ticket_for(key); }, 1};
}

Series file_series(const std::vector<fs::path>& models, const Selection& selection, const InputChoices& choices) {
  const bool is_alone = models.size() == 1;
  std::vector<Ticket> tickets;
  for (const fs::path& model : models) {
    const Case loaded = load_case(model, selection.seed, choices);
    if (!keeps_any(selection.ops, loaded.ops) || !keeps(selection.dtypes, loaded.dtype)) continue;
    tickets.push_back({loaded.id, [=, seed = selection.seed] { return open_file(model, seed, choices, is_alone); }});
  }
  return series_of(std::move(tickets));
}

}  // namespace assay
