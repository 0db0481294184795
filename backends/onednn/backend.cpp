#include "backends/onednn/cpu.h"
#include "backends/onednn/onednn.h"
#include "backends/onednn/ops/planners.h"
#include "backends/onednn/program/recipe.h"
#include "backends/onednn/recent_plans.h"
#include "engine/ops/pool.h"

namespace assay::onednn {
namespace {

Planners all_planners() {
  Planners planners;
  add_conv(planners);
  add_elementwise(planners);
  add_indexing(planners);
  add_lstm(planners);
  add_matmul(planners);
  add_movement(planners);
  add_batch_normalization(planners);
  add_padding(planners);
  add_pool(planners);
  add_quantization(planners);
  add_resize(planners);
  add_normalization(planners);
  add_reduce(planners);
  add_unary(planners);
  return planners;
}

size_t bytes_of(const Node& node) {
  size_t bytes = 0;
  for (size_t i = 0; i < node.inputs.size(); ++i) bytes += node.inputs.has(i) ? node.inputs.type(i).byte_size() : 0;
  for (const auto& output : node.outputs) bytes += output ? output->byte_size() : 0;
  return bytes;
}

Plan plan_with(const Planners& planners, const Node& node, std::optional<int> threads) {
  const ThreadLimit limit(threads);
  try {
    Program program(node);
    planners(node.op, node, program);
    return make_recipe(program.finish(), threads);
  } catch (const Unsupported& unsupported) {
    return Refusal{unsupported.why(), unsupported.what()};
  } catch (const dnnl::error& error) {
    return refuse(Why::other, "oneDNN {} ({})", error.what(), status_name(error));
  }
}

class OneDnnBackend final : public Backend {
 public:
  explicit OneDnnBackend(std::optional<int> threads) : threads_(threads) {}

  std::string name() const override { return "onednn"; }
  Layout preferred_layout() const override { return Layout::channels_last; }

  Description describe() const override {
    const dnnl::version_t& version = *dnnl::version();
    return {{"version", text("{}.{}.{}", version.major, version.minor, version.patch)}, {"isa", isa_}};
  }

  Plan plan(const Node& node) const override {
    if (!planners_.has(node.op)) return refuse(Why::op, "{} is not mapped onto oneDNN's primitives", node.op.name());
    if (const auto dtype = node.low_bit_dtype()) return refuse(Why::dtype, "{} is not mapped onto oneDNN", *dtype);
    if (ops::has_empty_window(node.op, node.inputs))
      return refuse(Why::shape, "oneDNN pools no window without elements");
    if (bytes_of(node) >= least_bytes_for_threads) return plan_with(planners_, node, threads_);
    if (std::optional<Plan> recent = recent_plans_.find(node)) return std::move(*recent);
    Plan plan = plan_with(planners_, node, threads_.value_or(1));
    recent_plans_.add(node, plan);
    return plan;
  }

 private:
  Planners planners_ = all_planners();
  std::string isa_ = effective_isa();
  std::optional<int> threads_;
  mutable RecentPlans recent_plans_;
};

}  // namespace

std::shared_ptr<Backend> make_backend(const Options& options) {
  if (options.threads) check_thread_count(*options.threads);
  if (!options.isa.empty()) limit_isa(options.isa);
  return std::make_shared<OneDnnBackend>(options.threads);
}

}  // namespace assay::onednn
