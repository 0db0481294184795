// Faults that follow from the operators' definitions, so that a new operator gets its own.
#include <algorithm>
#include <cmath>

#include "conformance/audit/faults/families.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "engine/ops/random_draw.h"

namespace assay::audit {
namespace {

// Ignoring a setting is no fault if ONNX's text gives it no say in a result. An empty operator stands for any.
struct Inert {
  std::string_view setting;
  std::string_view op;
};
constexpr auto inert_settings = std::to_array<Inert>({
    // It repeats what the shapes of the weights say.
    {"hidden_size"},
    {"kernel_shape", "Conv"},
    {"kernel_shape", "ConvTranspose"},
    {"kernel_shape", "ConvInteger"},
    {"kernel_shape", "DeformConv"},
    {"kernel_shape", "FusedConv"},
    {"kernel_shape", "QLinearConv"},
    // A softmax gives the same for inputs that are all shifted alike.
    {"x_zero_point", "QLinearSoftmax"},
    // It acts only in training, which Assay lacks, or picks among draws that are all right.
    {"momentum"},
    {"training_mode"},
    {"ratio"},
    {"seed"},
    // It sets an order or an inner precision that the reference's results meet anyway.
    {"sorted", "TopK"},
    {"precision"},
    {"stash_type", "GroupNormalization"},
    {"stash_type", "RMSNormalization"},
    {"stash_type", "SimplifiedLayerNormalization"},
    {"softmax_precision"},
    {"accuracy_level"},
    // It is a hint.
    {"chunk_size"},
    {"mask_index_type"},
    // Assay declines a layer that has it.
    {"past_sequence_length"},
    {"cache_indirection"},
    {"k_scale"},
    {"v_scale"},
    {"q_norm_weight"},
    {"k_norm_weight"},
    {"dilations", "QLinearAveragePool"},
    {"stash_type", "LayerNormalization"},
    {"mean", "SkipSimplifiedLayerNormalization"},
    // Without it the layer is not valid, or never ends. The family `branch` has faults for these.
    {"body"},
    {"then_branch"},
    {"else_branch"},
    {"num_scan_inputs"},
    {"captured", "If"},
    {"v_initial", "Loop"},
    {"M", "Loop"},
    {"cond", "Loop"},
});

bool is_inert(const Operator& op, const std::string& setting) {
  return std::ranges::any_of(inert_settings, [&](const Inert& inert) {
    return inert.setting == setting && (inert.op.empty() || inert.op == op.name());
  });
}

std::optional<size_t> optional_input(const Schema& schema, std::string_view name) {
  const auto port = std::ranges::find(schema.inputs, name, &Port::name);
  if (port == schema.inputs.end() || !port->is_optional) return std::nullopt;
  return port - schema.inputs.begin();
}

// Those that have no default of ONNX's.
Attributes required_attributes(const Operator& op) {
  return find_operator(op.schema().domain, op.name())->attributes();
}

// Among the inputs and outputs; of equals, the first.
Shape largest_shape(const Node& node) {
  std::optional<TensorType> largest;
  const auto see = [&](const TensorType& type) {
    if (!largest || type.size() > largest->size()) largest = type;
  };
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs.has(i)) see(node.inputs.type(i));
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.has_output(i)) see(node.output(i));
  }
  return largest ? largest->shape : Shape{};
}

bool is_large(const Site& site) { return element_count(largest_shape(site.node)) > 1024; }

// Their last axis cannot have a tail. It holds the parts of a complex number, a point's coordinates, or whole vectors.
constexpr auto ops_with_fixed_last_axis =
    std::to_array<std::string_view>({"DFT", "STFT", "AffineGrid", "GroupQueryAttention"});

bool has_tail(const Site& site) {
  Shape shape = largest_shape(site.node);
  if (!shape.empty() && std::ranges::count(ops_with_fixed_last_axis, site.node.op.name()) > 0) shape.pop_back();
  return !shape.empty() && shape.back() > 8 && shape.back() % 8 != 0;
}

void spoil_last_element(Tensor& tensor) {
  const int64_t last = tensor.size() - 1;
  if (last < 0) return;
  if (!is_float(tensor.dtype())) return tensor.set_integer(last, tensor.integer(last) ^ 1);
  const double right = tensor.real(last);
  tensor.set_real(last, std::isfinite(right) ? right + std::max(1.0, std::abs(right)) / 64 : 0);
}

Fault last_element_off(const Operator& op, size_t port) {
  const bool is_variadic = op.schema().outputs[port].is_variadic;
  const auto output = [=](const Site& site) { return is_variadic ? site.layer.output_count() - 1 : port; };
  return {.kind = "last-element-off",
          .form = std::string(op.schema().outputs[port].name),
          .applies = [=](const Site& site) { return site.node.has_output(output(site)); },
          .run =
              [=](Launch& launch) {
                const auto* constant = launch.site.node.op.as<ops::Constant>();
                Tensors outputs = constant != nullptr ? Tensors{constant->tensor()} : launch.right();
                spoil_last_element(outputs[output(launch.site)]);
                return outputs;
              }};
}

void add_with_gates(Faults& all, const Operator& op, Fault fault) {
  fault.op = operator_key(op);
  fault.family = Family::mechanical;
  all.push_back(fault);
  // These act only on a scalar or an empty tensor, so no size goes with them.
  if (fault.form == "value_float" || fault.form == "value_int" || fault.form == "allowzero") return;
  for (const auto gate : {is_large, has_tail}) {
    Fault& gated = all.emplace_back(fault);
    gated.needs_size = true;
    gated.form += gate == is_large ? "@large" : "@tail";
    gated.applies = [gate, applies = fault.applies](const Site& site) { return gate(site) && applies(site); };
  }
}

Strings settings_of(const Operator& op) {
  Strings settings = op.attribute_names();
  for (const Port& port : op.schema().inputs) {
    if (port.is_optional) settings.emplace_back(port.name);
  }
  std::erase_if(settings, [&](const std::string& setting) { return is_inert(op, setting); });
  return settings;
}

Fault pair_of(const Operator& op, const std::string& a, const std::string& b) {
  return {.kind = "two-ignored",
          .op = operator_key(op),
          .form = text("{}+{}", a, b),
          .applies = [has_a = has(a), has_b = has(b)](const Site& site) { return has_a(site) || has_b(site); },
          .run = ignoring({a, b}),
          .family = Family::pair};
}

}  // namespace

Applies has(std::string setting) {
  return [setting = std::move(setting)](const Site& site) {
    const std::optional<size_t> input = optional_input(site.node.op.schema(), setting);
    return input ? site.node.inputs.has(*input) : site.node.op.attributes().contains(setting);
  };
}

FaultyKernel ignoring(Strings settings) {
  return [settings = std::move(settings)](Launch& launch) {
    const Operator& op = launch.site.node.op;
    Attributes attributes = op.attributes();
    std::vector<size_t> absent;
    for (const std::string& setting : settings) {
      attributes.erase(setting);
      if (const std::optional<size_t> input = optional_input(op.schema(), setting)) absent.push_back(*input);
    }
    attributes.merge(required_attributes(op));
    return op.is<ops::Constant>() ? launch.zeros() : launch.as(op.with_attributes(attributes, op.name()), absent);
  };
}

void add_mechanical_faults(Faults& all) {
  for (const Operator& op : catalog()) {
    const Strings settings = settings_of(op);
    for (const std::string& setting : settings) {
      const char* kind = optional_input(op.schema(), setting) ? "input-ignored" : "attribute-ignored";
      add_with_gates(all, op, {.kind = kind, .form = setting, .applies = has(setting), .run = ignoring({setting})});
    }
    // One random number is as good as another.
    for (size_t port = 0; port < op.schema().outputs.size() && !op.is<ops::RandomDraw>(); ++port) {
      if (!is_inert(op, std::string(op.schema().outputs[port].name)))
        add_with_gates(all, op, last_element_off(op, port));
    }
    if (settings.size() > 1) all.push_back(pair_of(op, settings.front(), settings.back()));
  }
}

}  // namespace assay::audit
