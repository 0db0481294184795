#include "backends/opencl/custom/config/layer.h"

#include <algorithm>
#include <set>

#include "backends/opencl/custom/config/sizes.h"

namespace assay::custom {
namespace {

using Kind = Binding::Kind;

class Validation {
 public:
  explicit Validation(const Layer& layer) : layer_(layer), is_mvcl_(layer.dialect == Dialect::mvcl) {}

  void run() {
    if (layer_.name.empty()) reject(layer_.line, "name", "a layer needs one");
    if (!is_mvcl_ && layer_.stages.size() > 1) reject(layer_.line, "type", "a SimpleGPU layer has one kernel");
    for (const Stage& stage : layer_.stages) check(stage);
    if (formats_.empty() || !formats_.rbegin()->first.is_output) {
      throw BadInput(text("{}: no Tensor of the layer {} has type=\"output\"", layer_.place(layer_.line), layer_.name));
    }
  }

 private:
  [[noreturn]] void reject(int line, std::string_view attribute, std::string_view cause) const {
    throw BadInput(text("{}: attribute {}: {}", layer_.place(line), attribute, cause));
  }

  void check(const Stage& stage) {
    if (stage.entry.empty()) reject(stage.line, "entry", "a kernel needs one");
    if (stage.sources.empty()) throw BadInput(text("{}: the Kernel has no Source", layer_.place(stage.line)));
    check(stage.work);
    std::set<std::string> names;
    for (const Binding& binding : stage.bindings) {
      if (is_mvcl_ && !names.insert(binding.name).second) {
        reject(binding.line, "arg-name", text("'{}' is bound twice", binding.name));
      }
      check(binding);
    }
    for (const Binding& binding : stage.bindings) {
      if (binding.kind == Kind::output_buffer) written_.insert(binding.port.value_or(0));
    }
  }

  void check(const WorkSizes& work) const {
    const size_t global = work.global.empty() ? 1 : entries(work.global, work.line, "global", 3);
    if (!work.local.empty() && entries(work.local, work.line, "local", 3) != global) {
      reject(work.line, "local", text("it must have {} entries, as global has", global));
    }
  }

  void check(const Binding& binding) {
    const bool is_shared = binding.is_tensor() || binding.kind == Kind::data;
    if (!is_shared && is_mvcl_ == (binding.kind == Kind::internal)) {
      reject(binding.line, "type", text("{} is not of this dialect", kind_names[static_cast<size_t>(binding.kind)]));
    }
    if (binding.is_tensor()) {
      check_tensor(binding);
    } else if (binding.kind == Kind::internal) {
      check_internal_size(binding);
    } else if (binding.kind != Kind::data && !binding.is_scalar()) {
      entries(binding.size, binding.line, "size", 1);
    }
    if (binding.kind == Kind::input_buffer && !written_.contains(binding.port.value_or(0))) {
      reject(binding.line, "port-index", text("no earlier stage writes the buffer {}", binding.port.value_or(0)));
    }
  }

  void check_tensor(const Binding& binding) {
    const TensorPort port = binding.tensor();
    if (is_mvcl_ && port.is_output && port.index > 0)
      reject(binding.line, "port-index", "an MVCL layer has one output");
    const TensorFormat earlier = formats_.emplace(port, binding.format).first->second;
    if (earlier != binding.format) reject(binding.line, "format", text("{} is also bound as {}", port, earlier));
  }

  Sizes parsed(const std::string& expression, int line, std::string_view attribute) const {
    try {
      return Sizes(expression);
    } catch (const SizeError& error) {
      constexpr size_t shown = 80;
      const std::string_view more = expression.size() > shown ? "..." : "";
      reject(line, attribute, text("\"{}{}\": {}", expression.substr(0, shown), more, error.what()));
    }
  }

  size_t entries(const std::string& expression, int line, std::string_view attribute, size_t most) const {
    const Sizes sizes = parsed(expression, line, attribute);
    if (sizes.count() > most) reject(line, attribute, text("it has {} entries, and may have {}", sizes.count(), most));
    const Strings names = sizes.names();
    if (!is_mvcl_ && (sizes.uses_floats() || !std::all_of(names.begin(), names.end(), is_dimension_letter))) {
      reject(line, attribute, text("\"{}\": SimpleGPU has only integers and the names B, F, Y and X", expression));
    }
    return sizes.count();
  }

  void check_internal_size(const Binding& binding) const {
    const Sizes sizes = parsed(binding.size, binding.line, "size");
    const Strings names = sizes.names();
    const auto is_extent = [](const std::string& name) { return input_extent_named(name).has_value(); };
    if (binding.size.find_first_of("+-/%,.(") != std::string::npos ||
        !std::all_of(names.begin(), names.end(), is_extent)) {
      reject(binding.line, "size", text("\"{}\" is no product of integers and INPUT0_DIMS[0] to [3]", binding.size));
    }
  }

  const Layer& layer_;
  bool is_mvcl_;
  std::set<size_t> written_;
  std::map<TensorPort, TensorFormat> formats_;
};

}  // namespace

std::string_view printable(TensorFormat format) { return format_names[static_cast<size_t>(format)]; }

std::optional<Permutation> order_of(TensorFormat format, size_t rank) {
  if (format == TensorFormat::any || (format == TensorFormat::bfyx && rank <= 4)) return identity_permutation(rank);
  const std::string_view letters = printable(format);
  if (letters.size() != rank) return std::nullopt;
  const std::string_view logical = rank == 3 ? "FYX" : "BFYX";
  Permutation order;
  for (const char letter : letters) order.push_back(static_cast<int64_t>(logical.find(letter)));
  return order;
}

std::string printable(TensorPort port) { return text("{} {}", port.is_output ? "output" : "input", port.index); }

bool Layer::serves(std::string_view type) const {
  return dialect == Dialect::mvcl ? equal_ignoring_case(name, type) : name == type;
}

std::string Layer::place(int at) const { return file.empty() ? text("the layer {}", name) : text("{}:{}", file, at); }

std::map<TensorPort, TensorFormat> Layer::formats() const {
  std::map<TensorPort, TensorFormat> all;
  for (const Stage& stage : stages) {
    for (const Binding& binding : stage.bindings) {
      if (binding.is_tensor()) all.emplace(binding.tensor(), binding.format);
    }
  }
  return all;
}

void validate(const Layer& layer) { Validation(layer).run(); }

}  // namespace assay::custom
