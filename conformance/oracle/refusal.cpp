#include "conformance/oracle/refusal.h"

#include <algorithm>

#include "conformance/oracle/open_rules.h"
#include "engine/op/schema.h"

namespace assay {
namespace {

using reports::Failure;
using reports::Status;
using reports::Verdict;

// Earlier releases broke these rules with layers that are valid, and users have stored such cases.
constexpr std::array<std::string_view, 6> narrowed_rules{
    "average_pool.window_fits", "gemm.attribute", "lp_pool.window_fits",
    "max_pool.window_fits",     "pad.crop_fits",  "rms_normalization.input_type"};

Verdict unsupported(Why why, std::string reason) {
  return {.status = Status::unsupported, .reason = std::move(reason), .why = std::string(name_of(why))};
}

Verdict judge_acceptance(const DueRefusal& due, const Tensors& inputs, const TensorTypes& outputs, bool is_engine) {
  Strings types;
  for (const TensorType& output : outputs) types.push_back(printable(output));
  std::string detail = text("it returned {} although {}", join(types), due.violation.message);
  if (!due.change.empty()) detail += text("\none step from valid: {}", due.change);

  const OpenRule* open = is_engine ? nullptr : find_open_rule(due.violation, inputs, outputs);
  if (open == nullptr) return Verdict::failed(Failure::accepted_invalid, detail);
  return {.status = Status::convention, .reason = due.violation.rule, .detail = text("{}\n{}", detail, open->reason)};
}

Verdict judge_refusal(const DueRefusal& due, const Error& error, bool is_right) {
  if (is_right) return {};
  return Verdict::failed(Failure::wrong_refusal,
                         text("expected a refusal by {}, got: {}", due.violation.rule, error.what()));
}

}  // namespace

std::optional<DueRefusal> DueRefusal::of(const Case& marked) {
  const Model& model = *marked.model;
  const auto mark = model.metadata.find(invalid_rule_key);
  if (mark == model.metadata.end()) return std::nullopt;
  const std::optional<Violation> violation = examine(marked).violation;
  if (!violation && std::ranges::count(narrowed_rules, mark->second) > 0) return std::nullopt;
  if (!violation || violation->rule != mark->second) {
    throw InvalidGraph("graph.marked_invalid",
                       text("its metadata {} says that it breaks {}, but {}", invalid_rule_key, mark->second,
                            violation ? violation->message : "it is valid; remove that entry to check it as such"));
  }

  DueRefusal due{*violation};
  if (const auto change = model.metadata.find(invalid_change_key); change != model.metadata.end()) {
    due.change = change->second;
  }
  for (const Model::Node& node : model.nodes) {
    if (node.domain == assay_domain) due.nonstandard_ops.push_back(text("{}.{}", node.domain, node.op_type));
  }
  return due;
}

Verdict offer_invalid(const Case& offered, const DueRefusal& due, Runtime& runtime, bool is_engine, bool& is_prepared) {
  for (const std::string& op : due.nonstandard_ops) {
    if (std::ranges::count(runtime.info().native_ops, op) > 0) continue;
    return unsupported(Why::op, text("it lacks {}, and an invalid layer cannot be expanded", op));
  }
  try {
    const Tensors& inputs = offered.data[0].inputs;
    const std::unique_ptr<PreparedModel> model = runtime.prepare(*offered.model.bytes(), inputs);
    is_prepared = true;
    TensorTypes outputs;
    for (const Tensor& output : model->run(inputs, std::byte{0xFF})) outputs.push_back(output.type());
    return judge_acceptance(due, inputs, outputs, is_engine);
  } catch (const HarnessError& error) {
    // A runtime may rightly return what Assay cannot hold, such as an empty tensor of [0, 2^40, 2^40].
    if (!error.output_types()) throw;
    return judge_acceptance(due, offered.data[0].inputs, *error.output_types(), is_engine);
  } catch (const DeclinedAtRun& error) {
    return unsupported(error.why(), error.what());
  } catch (const InvalidGraph& error) {
    return judge_refusal(due, error, !is_engine || error.rule() == due.violation.rule);
  } catch (const Unsupported& error) {
    // It has declined the layer before it could come upon the fault.
    const bool is_early = is_engine ? due.violation.is_in_data : error.why() == Why::op;
    return is_early && !is_prepared ? unsupported(error.why(), error.what()) : judge_refusal(due, error, !is_engine);
  } catch (const DeviceError& error) {
    return judge_refusal(due, error, !is_engine);
  }
}

}  // namespace assay
