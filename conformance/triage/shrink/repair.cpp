#include "conformance/triage/shrink/repair.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/case/validation.h"
#include "conformance/case/value_rules.h"
#include "conformance/oracle/refusal.h"
#include "conformance/triage/shrink/lists.h"

namespace assay::shrink {
namespace {

// Each attempt copies and validates the case, which is slow for a large one.
constexpr int most_attempts = 120;
constexpr int most_attempts_if_large = 12;
constexpr int64_t large_case_elements = 1'000'000;
constexpr size_t large_case_nodes = 12;

bool is_large(const Case& source) {
  return source.model->nodes.size() > large_case_nodes || given_elements(source) > large_case_elements;
}

// Why a case is not valid. Two complaints are equal if the edit between them had no bearing on the cause.
struct Complaint {
  enum class Kind { broken_rule, symbol_with_two_extents, too_large, unsupported };

  Kind kind;
  std::string rule;
  ViolationFacts facts;

  bool operator==(const Complaint&) const = default;
};

bool has_symbol_with_two_extents(const Case& source, size_t set) {
  std::map<std::string_view, int64_t> extents;
  for (size_t i = 0; i < source.model->inputs.size(); ++i) {
    const auto& dimensions = source.model->inputs[i].type.dimensions;
    const Shape& shape = source.data[set].inputs[i].shape();
    for (size_t axis = 0; dimensions && axis < std::min(dimensions->size(), shape.size()); ++axis) {
      const std::string& symbol = (*dimensions)[axis].symbol;
      if (!symbol.empty() && extents.emplace(symbol, shape[axis]).first->second != shape[axis]) return true;
    }
  }
  return false;
}

// A case that is invalid on purpose must go on breaking its own rule.
std::optional<Complaint> validate_marked(const Case& edited, const std::string& rule, int64_t most_elements) {
  using enum Complaint::Kind;
  if (given_elements(edited) > most_elements) return Complaint{too_large};
  const std::optional<Violation> violation = examine(edited).violation;
  if (violation && violation->rule == rule) return std::nullopt;
  return Complaint{broken_rule, violation ? violation->rule : ""};
}

// If there is no complaint, it declares the outputs. The graph is typed once, unless the data sets differ in shape.
std::optional<Complaint> validate(Case& edited, int64_t most_elements) {
  using enum Complaint::Kind;
  try {
    if (is_marked_invalid(edited))
      return validate_marked(edited, edited.model->metadata.find(invalid_rule_key)->second, most_elements);
    std::optional<Graph> graph;
    TensorTypes outputs;
    for (size_t set = 0; set < edited.data.size(); ++set) {
      if (set == 0 || changes_shape(edited)) {
        if (has_symbol_with_two_extents(edited, set)) return Complaint{symbol_with_two_extents};
        graph = typed_graph(edited, set);
        if (largest_tensor(*graph) > most_elements) return Complaint{too_large};
        if (set == 0) outputs = output_types(*graph);
      }
      check_given_values(graph.value(), edited.data[set].inputs);
    }
    declare_outputs(edited, outputs);
    return std::nullopt;
  } catch (const InvalidLayer& error) {
    return Complaint{broken_rule, error.rule(), error.facts};
  } catch (const InvalidGraph& error) {
    return Complaint{broken_rule, error.rule()};
  } catch (const Error&) {
    return Complaint{unsupported};
  }
}

// A depth-first search that follows an edit only if it leads to a complaint which has not been made before.
class RepairSearch {
 public:
  RepairSearch(const Case& broken, const Repairs& repairs, int64_t most_elements)
      : remedies_(repairs.remedies(broken, most_elements)),
        may_grow_(repairs.may_grow),
        most_elements_(most_elements),
        attempts_left_(is_large(broken) ? most_attempts_if_large : most_attempts) {}

  std::optional<Case> search(const Case& broken, const Complaint& complaint) {
    is_new(complaint);
    for (const Edit& edit : expected_shapes(broken, complaint)) {
      std::vector<Lead> leads;
      if (auto valid = attempt(broken, edit, leads)) return valid;
      if (auto valid = follow(leads)) return valid;
    }
    std::vector<Lead> leads;
    for (const Edit& edit : remedies_) {
      if (auto valid = attempt(broken, edit, leads)) return valid;
    }
    return follow(leads);
  }

 private:
  using Lead = std::pair<Case, Complaint>;

  // Also notes it.
  bool is_new(const Complaint& complaint) {
    if (std::ranges::count(seen_, complaint) > 0) return false;
    seen_.push_back(complaint);
    return true;
  }

  std::optional<Case> attempt(const Case& broken, const Edit& edit, std::vector<Lead>& leads) {
    if (attempts_left_ == 0) return std::nullopt;
    --attempts_left_;
    Case edited = broken;
    edit(edited);
    std::optional<Complaint> complaint = validate(edited, most_elements_);
    if (!complaint) return edited;
    if (is_new(*complaint)) leads.emplace_back(std::move(edited), std::move(*complaint));
    return std::nullopt;
  }

  std::optional<Case> follow(const std::vector<Lead>& leads) {
    for (const auto& [broken, complaint] : leads) {
      if (auto valid = search(broken, complaint)) return valid;
    }
    return std::nullopt;
  }

  bool can_resize(const Shape& from, const Shape& to) const {
    if (to == from || to.size() != from.size() || std::ranges::any_of(to, [](int64_t extent) { return extent <= 0; }))
      return false;
    return may_grow_ ? is_addressable(to) && element_count(to) <= most_elements_
                     : std::ranges::equal(to, from, std::less_equal());
  }

  // Where a node computes the operand, any given tensor of its shape may be the one that it comes from.
  std::vector<Edit> expected_shapes(const Case& broken, const Complaint& complaint) const {
    std::vector<Edit> edits;
    for (const std::string& name : given_names(broken)) {
      const Shape& present = find_given(broken, name)->shape();
      for (const ExpectedOperand& operand : complaint.facts.expected) {
        if (!operand.attribute.empty() || !operand.fitting || operand.found != present) continue;
        if (operand.tensor != name && find_given(broken, operand.tensor) != nullptr) continue;
        if (changes_shape(broken, name) || !can_resize(present, *operand.fitting)) continue;
        edits.emplace_back([name, shape = *operand.fitting](Case& edited) { resize_given(edited, name, shape); });
      }
    }
    return edits;
  }

  std::vector<Edit> remedies_;
  bool may_grow_;
  int64_t most_elements_;
  int attempts_left_;
  std::vector<Complaint> seen_;
};

}  // namespace

bool is_marked_invalid(const Case& source) { return source.model->metadata.contains(invalid_rule_key); }

int64_t largest_tensor(const Graph& typed) {
  int64_t most = 0;
  for (const LayerId id : typed.layers()) {
    for (const OutputSlot source : typed.layer(id).sources()) {
      if (source) most = std::max(most, typed.type(source).size());
    }
  }
  return most;
}

std::optional<Case> repaired(Case edited, const Repairs& repairs, int64_t most_elements) {
  const std::optional<Complaint> complaint = validate(edited, most_elements);
  if (!complaint) return edited;
  if (!repairs.remedies) return std::nullopt;
  return RepairSearch(edited, repairs, most_elements).search(edited, *complaint);
}

}  // namespace assay::shrink
