// Faults that follow from the operators' definitions, so that a new operator gets its own.
#include <algorithm>
#include <cmath>

#include "conformance/audit/faults/families.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"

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
    {"kernel_shape", "QLinearConv"},
    // It acts only in training, or on 8-bit floats, and Assay has neither.
    {"momentum"},
    {"training_mode"},
    {"ratio"},
    {"seed"},
    {"saturate"},
    // It sets an order or an inner precision that the reference's results meet anyway.
    {"sorted"},
    {"precision"},
    {"stash_type", "GroupNormalization"},
    {"stash_type", "RMSNormalization"},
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

bool has_tail(const Site& site) {
  const Shape shape = largest_shape(site.node);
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
  fault.op = op.name();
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
          .op = std::string(op.name()),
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
    for (size_t port = 0; port < op.schema().outputs.size(); ++port)
      add_with_gates(all, op, last_element_off(op, port));
    if (settings.size() > 1) all.push_back(pair_of(op, settings.front(), settings.back()));
  }
}

}  // namespace assay::audit
