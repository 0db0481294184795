#include "engine/session/step.h"

#include <algorithm>

#include "engine/backend/engine_ops.h"
#include "engine/passes/constants.h"

namespace assay {
namespace {

bool is_guarded(const Region* region) { return region != nullptr && region->is_guarded(); }

std::vector<Buffer*> buffers_of(const std::vector<const Region*>& regions) {
  std::vector<Buffer*> buffers;
  buffers.reserve(regions.size());
  for (const Region* region : regions) buffers.push_back(region != nullptr ? &region->buffer() : nullptr);
  return buffers;
}

}  // namespace

Step::Step(const Graph& graph, const Layer& layer, Backend* backend, TensorStore& store)
    : op_(layer.op), backend_(backend), primitive_{layer.origin, layer.label(), "", lower_case(layer.op.name())} {
  for (const OutputSlot source : layer.sources()) inputs_.push_back(store.find(source));
  for (size_t i = 0; i < layer.output_count(); ++i) outputs_.push_back(store.find({layer.id(), i}));
  prepare_check(graph, layer);
  if (backend != nullptr) build_kernel(graph, layer, store);
}

void Step::build_kernel(const Graph& graph, const Layer& layer, TensorStore& store) {
  const Node node = graph.node(layer.id());
  const Plan plan = backend_->plan(node);
  if (const auto* refusal = std::get_if<Refusal>(&plan)) throw Unsupported(refusal->why, refusal->reason);
  const auto& recipe = std::get<Recipe>(plan);

  for (size_t i = 0; i < inputs_.size(); ++i) {
    const bool is_copied = std::count(recipe.copied_inputs.begin(), recipe.copied_inputs.end(), i) > 0;
    if (node.inputs.is_constant(i) && !is_copied && !op_.schema().input(i).is_static) {
      inputs_[i] = &store.constant(graph, layer.source(i), *backend_);
    }
  }
  input_buffers_ = buffers_of(inputs_);
  output_buffers_ = buffers_of(outputs_);
  guarded_ = std::any_of(inputs_.begin(), inputs_.end(), is_guarded) ||
             std::any_of(outputs_.begin(), outputs_.end(), is_guarded);
  primitive_.backend = backend_->name();
  primitive_.implementation = recipe.implementation;
  try {
    kernel_ = recipe.build();
  } catch (const Unsupported& error) {
    if (error.why() == Why::device) throw;  // Only a compiled kernel shows whether it fits the device's limits.
    throw DeviceError(text("{} accepted {}, then could not build it: {}", backend_->name(), node.label, error.what()));
  }
}

void Step::prepare_check(const Graph& graph, const Layer& layer) {
  check_.read_inputs = inputs_checked_at_run_time(graph, layer);
  if (check_.read_inputs.empty()) return;
  for (const size_t i : check_.read_inputs) {
    if (inputs_[i]->is_mappable()) continue;
    throw Unsupported(Why::device,
                      text("input {} of {} must be checked, but the host cannot read it", i, layer.label()));
  }
  check_.operands.resize(inputs_.size());
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!layer.source(i)) continue;
    const TensorInfo& info = graph.tensor(layer.source(i));
    const Port& port = op_.schema().input(i);
    check_.operands[i] = Operand{info.type.value(), port.is_static || port.is_checked ? info.value : std::nullopt};
  }
}

void Step::run(std::byte poison) const {
  if (!check_.read_inputs.empty()) check_values();
  if (backend_ == nullptr) {
    run_on_host(poison);
  } else if (guarded_) {
    run_guarded(poison);
  } else {
    kernel_({input_buffers_, output_buffers_});
  }
}

void Step::check_values() const {
  if (backend_ != nullptr) backend_->finish();
  std::vector<std::optional<Operand>> operands = check_.operands;
  for (const size_t i : check_.read_inputs) operands[i]->value = inputs_[i]->read();
  op_.check_values(Operands(std::move(operands), outputs_.size()), primitive_.label);
}

void Step::run_on_host(std::byte poison) const {
  const Region& from = *inputs_[0];
  const Region& to = *outputs_[0];
  if (op_.is<ops::WidenLengths>()) {
    to.write(ops::WidenLengths::apply(from.read()), poison);
  } else if (op_.is<ops::CheckedInput>() || op_.as<ops::Transfer>()->strategy == ops::Transfer::Strategy::copy) {
    to.write(from.read(), poison);
  } else {
    from.buffer().publish_to_host();
    to.buffer().refresh_from_host();
  }
}

void Step::run_guarded(std::byte poison) const {
  for (const Region* output : outputs_) {
    if (is_guarded(output)) output->poison(poison);
  }
  kernel_({input_buffers_, output_buffers_});
  backend_->finish();
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (!is_guarded(outputs_[i])) continue;
    if (const auto damage = outputs_[i]->accept_written(poison)) report(*damage, "output", i, *outputs_[i]);
  }
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!is_guarded(inputs_[i])) continue;
    if (const auto damage = inputs_[i]->find_change()) report(*damage, "input", i, *inputs_[i]);
  }
}

void Step::report(const Region::Damage& damage, std::string_view side, size_t index, const Region& region) const {
  throw MemoryFault(damage.is_outside ? MemoryFault::Kind::overrun : MemoryFault::Kind::input_changed,
                    text("{} on {} {} its {} {}, at byte offset {} of {} ({} bytes)", primitive_.label,
                         primitive_.backend, damage.is_outside ? "wrote outside" : "changed", side, index,
                         damage.offset, region.type(), region.type().byte_size()));
}

}  // namespace assay
