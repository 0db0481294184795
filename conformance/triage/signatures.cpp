#include "conformance/triage/signatures.h"

#include <algorithm>

#include "conformance/case/edits.h"
#include "conformance/case/ports.h"
#include "conformance/case/random.h"
#include "conformance/oracle/comparison.h"
#include "conformance/triage/pattern_details.h"
#include "conformance/triage/trigger.h"
#include "engine/ops/catalog.h"
#include "reports/cause.h"
#include "reports/wording.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using Words = std::set<std::string>;

std::string listed(const Words& words) { return join(Strings(words.begin(), words.end())); }

// Without its operator, so that it can be compared with another's.
std::string need_words(Trait need) {
  if (need.kind == Trait::Kind::nan_values) need.kind = Trait::Kind::infinite_values;
  return need.kind == Trait::Kind::sign ? need.value : reports::trait_words(need, false);
}

bool is_8_bit_integer(std::string_view type) { return type == printable(DType::i8) || type == printable(DType::u8); }

// A message may name the operator that a pass has made, such as QLinearConcat.
bool is_operator_name(const std::string& word) {
  return std::isupper(static_cast<unsigned char>(word.at(0))) != 0 &&
         std::ranges::any_of(catalog(), [&](const Operator& op) { return word.ends_with(op.name()); });
}

// Such an operator, like Reshape or Cast, hands its data on and does no arithmetic.
bool takes_any_type(const Model::Node& node) {
  if (node.inputs.empty()) return false;
  const DTypeSet types = input_port(node, 0).port.dtypes;
  return types.contains(DType::boolean) && types.contains(DType::i16) && types.contains(DType::f32);
}

// A pass is listed before those that run earlier, so the last one is what meets the model when all are on. Names that
// differ only in a number, as LayerNormFusionL1 and LayerNormFusionL2 do, are of one pass that runs twice.
std::string faulty_part(const Strings& switches) {
  std::string name = switches.empty() ? "" : switches.back();
  std::erase_if(name, [](unsigned char letter) { return std::isdigit(letter) != 0; });
  return name;
}

class Signatures {
 public:
  Signatures(const reports::Finding& finding, const ExpectedCase& repro, const Trial& failed)
      : finding_(finding),
        trigger_(finding.conditions.at(0)),
        repro_(repro),
        case_(repro.source()),
        failed_(failed),
        part_(faulty_part(finding.switches)) {}

  Strings all() && {
    const bool is_layer = case_.model->nodes.size() == 1;
    if (repro_.due_refusal()) {
      if (is_layer && finding_.status == Status::crash) add_those_of_invalid_layer();
    } else if (trigger_.error_order.empty() || trigger_.is_lossy || is_of_lower_precision(trigger_)) {
      return {};
    } else if (is_layer) {
      add_those_of_layer();
    } else if (!is_wrong_result()) {
      add_those_of_graph_error();
    } else if (has_cure(trigger_)) {
      add_those_of_wrong_rewrite();
    }
    return std::move(all_);
  }

 private:
  void add(Strings parts) {
    std::erase(parts, "");
    all_.push_back(join(parts, "; "));
  }

  bool is_wrong_result() const {
    return finding_.status == Status::fail && !failed_with(finding_, Failure::claimed_then_failed);
  }

  // Whether the backend said why it failed. A bare signal says nothing of where a crash was.
  bool is_quoted() const {
    const std::string& message = failed_.verdict.message;
    return finding_.status == Status::crash ? message.find('\n') != std::string::npos : !message.empty();
  }

  // How it fails, whatever the names and numbers in the message, and however large the error.
  std::string symptom() const {
    if (is_wrong_result()) return reports::mode_of(finding_, trigger_).reason;
    Words words = reports::own_words(failed_.verdict.message, shrink::names_in(case_));
    std::erase_if(words, is_operator_name);
    return text("{} {:08x}", name_of(finding_.status), mix(0, listed(words)) >> 32);
  }

  std::string op() const { return operator_key(case_.model->nodes.at(0).domain, case_.model->nodes.at(0).op_type); }
  std::string family() const { return finding_.family.empty() ? op() : finding_.family; }

  bool has_empty_operand() const {
    return std::ranges::any_of(given_names(case_), [&](const std::string& name) {
      return !port_reading(case_, name).port.is_static && find_given(case_, name)->size() == 0;
    });
  }

  // A large size mostly means that the shrinker got no further.
  Words needs(const std::function<bool(const Trait&)>& test) const {
    Words words;
    for (const Trait& need : trigger_.needs) {
      if (need.kind != Trait::Kind::size && test(need)) words.insert(need_words(need));
    }
    return words;
  }

  Words needs() const {
    return needs([](const Trait& /*need*/) { return true; });
  }

  // Those that a pass does not need merely to match its pattern, as it does constants, or codes of 8 bits.
  Words needs_beyond_pattern() const {
    std::set<Trait> zero_points;
    for (const Model::Node& node : case_.model->nodes) {
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const NodePort port = input_port(node, i);
        if (port.port.role == Role::zero_point) zero_points.insert(port.trait(Trait::Kind::setting));
      }
    }
    return needs([&](const Trait& need) {
      using enum Trait::Kind;
      return need.kind != constant && need.kind != shared_operand && need.kind != large_values &&
             !(need.kind == dtype && is_8_bit_integer(need.value)) && !zero_points.contains(need);
    });
  }

  bool is_from_unstable_variance() const {
    if (!failed_with(finding_, Failure::value)) return false;
    const std::vector<Expected>& expected = repro_.expectation(failed_.set).outputs;
    for (size_t output = 0; output < std::min(expected.size(), failed_.outputs.size()); ++output) {
      const Tensor& got = failed_.outputs[output];
      for (int64_t i = 0; i < got.size() && got.type() == expected[output].values.type(); ++i) {
        if (!is_within_budget(expected[output], got, i))
          return expected[output].basis(i) == reference::Basis::stable_variance;
      }
    }
    return false;
  }

  // What is computed in too short a type errs a little in all its forms.
  bool is_short_of_f64() const {
    return trigger_.error_order == "slight" && trigger_.needs.contains(type_trait(DType::f64));
  }

  // Those that do arithmetic, or all if none does.
  std::string core_operators() const {
    Words core;
    for (const Model::Node& node : case_.model->nodes) {
      if (!takes_any_type(node) && !is_stand_in(node)) core.insert(node.op_type);
    }
    return core.empty() ? join(finding_.ops) : listed(core);
  }

  void add_those_of_invalid_layer() {
    const std::string_view rule = case_.variant;
    add({family(), symptom(), std::string(rule.substr(rule.find('.') + 1))});
    if (has_empty_operand()) add({family(), "crash on an empty tensor"});
  }

  // Operators have their own arithmetic, but a family shares the code that reads settings and works out shapes. What
  // that code gets wrong may end in a wrong shape, an error or a crash, depending on the sizes.
  void add_those_of_layer() {
    const std::string needed = listed(needs());
    if (!needs(reports::is_request).empty()) {
      add({part_, family(), needed});
    } else if (trigger_.has_need(Trait::Kind::empty_tensor)) {
      add({part_, family(), symptom(), needed});
    } else if (!needs([](const Trait& need) { return need.kind != Trait::Kind::dtype; }).empty()) {
      add({part_, op(), symptom(), needed});
    }
    if (is_quoted()) add({part_, family(), symptom()});
    if (is_quoted() && !needed.empty()) add({part_, symptom(), needed});
    if (has_empty_operand()) add_those_of_empty_tensor();
    if (is_from_unstable_variance()) add({part_, op(), "unstable variance"});
    if (is_short_of_f64()) add({part_, op(), "short of f64"});
  }

  void add_those_of_empty_tensor() {
    if (finding_.status == Status::crash) add({part_, family(), "crash on an empty tensor"});
    if (!failed_with(finding_, Failure::shape)) return;
    // A further setting, such as keepdims, may be needed only so that the wrong shape differs from the right one.
    for (const Trait& held : residue_of({case_}).needs) {
      if (reports::is_request(held)) add({part_, family(), "shape of an empty tensor", need_words(held)});
    }
  }

  // A second bug may keep a graph from passing with any switch off. So where the trigger says enough, none is asked
  // for.
  void add_those_of_graph_error() {
    Words low_bit_types;
    for (const DType type : shrink::data_types(case_)) {
      if (is_low_bit(type)) low_bit_types.emplace(printable(type));
    }
    const Words needed = needs_beyond_pattern();
    if (!is_quoted()) {
      add({needed.empty() ? part_ : "", core_operators(), symptom(), listed(needed)});
    } else if (!low_bit_types.empty()) {
      add({symptom(), listed(low_bit_types)});
    } else {
      add({part_.empty() ? core_operators() : part_, symptom()});
    }
  }

  // A pass matches its pattern in many spellings: with a Cast before it, or with a Slice in place of a Reshape.
  void add_those_of_wrong_rewrite() {
    if (trigger_.diagnosis) add({part_, "ignores " + reports::trait_words(*trigger_.diagnosis, true)});
    Words needed = needs_beyond_pattern();
    Words overlooked = trigger_.details.value_or(Words());
    needed.insert(overlooked.extract(std::string(signed_codes_detail)));
    for (const std::string& detail : overlooked) add({part_, core_operators(), detail});
    if (!overlooked.empty()) return;
    add({part_, core_operators(), finding_.reason, needed.empty() ? trigger_.error_order : listed(needed)});
    if (is_short_of_f64()) add({part_, "short of f64"});
  }

  const reports::Finding& finding_;
  const reports::Trigger& trigger_;
  const ExpectedCase& repro_;
  const Case& case_;
  const Trial& failed_;
  std::string part_;  // Of the backend, by its switch. Empty if none cures the failure.
  Strings all_;
};

}  // namespace

std::string family_of(const Model& model) {
  const Operator* op = model.nodes.size() == 1 ? find_operator(model.nodes[0].domain, model.nodes[0].op_type) : nullptr;
  return op == nullptr ? "" : std::string(op->schema().family);
}

Strings signatures_of(const reports::Finding& finding, const ExpectedCase& repro, const Trial& failed) {
  return Signatures(finding, repro, failed).all();
}

}  // namespace assay
