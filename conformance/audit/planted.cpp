#include "conformance/audit/planted.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "backends/reference/reference.h"
#include "backends/worker/builtin.h"
#include "backends/worker/launch.h"
#include "backends/worker/remote_runtime.h"
#include "conformance/audit/emulation/style.h"
#include "conformance/audit/host_backend.h"
#include "engine/base/file.h"
#include "engine/graph/import.h"
#include "engine/model/onnx.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "engine/session/engine_runtime.h"
#include "engine/session/session.h"
#include "reports/wording.h"

namespace assay::audit {
namespace {

namespace fs = std::filesystem;

// Layers reach the kernels as the model has them.
const SessionOptions plain_session{
    .lstm = SessionOptions::Lstm::fused, .fold_constants = false, .fuse = false, .infer_layouts = false, .guard = true};

std::vector<Site> find_sites(const Fault& fault, const Graph& graph) {
  std::vector<Site> sites;
  if (fault.run_model) return sites;
  for (const LayerId id : graph.layers()) {
    const Operator& op = graph.layer(id).op;
    if (operator_key(op) != fault.op) continue;
    if (const auto* constant = op.as<ops::Constant>(); constant != nullptr && constant->is_initializer) continue;
    if (Site site(graph, id); fault.applies_to(site)) sites.push_back(std::move(site));
  }
  return sites;
}

bool overlooks(const Fault& fault, const std::string& rule) {
  return !fault.overlooked_rule.empty() && rule.ends_with("." + fault.overlooked_rule);
}

// What an invalid model gets in place of a refusal.
class Echo final : public PreparedModel {
 public:
  Tensors run(std::span<const Tensor> inputs, std::byte /*poison*/) override { return {inputs.begin(), inputs.end()}; }
};

class PlantedModel final : public PreparedModel {
 public:
  PlantedModel(const Fault& fault, reports::Grade grade, const Model& model, std::span<const Tensor> inputs,
               std::map<std::string, Operator>& programs)
      : fault_(fault), grade_(grade), graph_(import_model(model)), remains_{.programs = programs} {
    infer_types(graph_, inputs, reference::evaluate);
    // A kernel knows its layer by the label, which is unique without a name.
    for (const LayerId id : graph_.layers()) {
      if (needs_kernel(id)) graph_.layer(id).name.clear();
      layers_.emplace(graph_.layer(id).label(), id);
    }
    for (Site& site : fault.overlooked_rule.empty() ? find_sites(fault, graph_) : std::vector<Site>()) {
      if (fault.prepare) fault.prepare();
      sites_.emplace(site.layer.id(), std::move(site));
    }
    const auto kernel = [this](const Node& node, Tensors values, const Buffers& buffers) {
      return run_layer(node, std::move(values), buffers);
    };
    session_.emplace(with_faulty_constants(), Backends{make_host_backend("planted", kernel)}, reference::evaluate,
                     plain_session);
    session_->compile(inputs);
  }

  // Whether its sites were found for such inputs.
  bool is_made_for(std::span<const Tensor> inputs) const {
    return std::ranges::equal(graph_.inputs(), inputs, [&](LayerId id, const Tensor& given) {
      const TensorInfo& bound = graph_.tensor({id, 0});
      return bound.value ? *bound.value == given : bound.type == given.type();
    });
  }

  Tensors run(std::span<const Tensor> inputs, std::byte poison) override {
    try {
      return returned(session_->run(inputs, poison));
    } catch (const InvalidGraph& error) {
      if (!overlooks(fault_, error.rule())) throw;
      return Echo().run(inputs, poison);
    }
  }

 private:
  bool needs_kernel(LayerId id) const {
    return !graph_.layer(id).op.is<ops::Input>() && !graph_.layer(id).op.is<ops::Output>();
  }

  Tensors launch(const Site& site, Tensors values, const Buffers& buffers = {}) {
    Launch launch{site, std::move(values), buffers, remains_, grade_};
    return fault_.run(launch);
  }

  // No kernel runs a Constant.
  Graph with_faulty_constants() {
    Graph graph = graph_;
    for (const auto& [id, site] : sites_) {
      if (!site.node.op.is<ops::Constant>()) continue;
      graph.layer(id).op = ops::Constant{.value = fitted(launch(site, {})[0], graph.type({id, 0}))};
    }
    return graph;
  }

  Tensors run_layer(const Node& node, Tensors values, const Buffers& buffers) {
    const auto layer = layers_.find(node.label);
    if (layer == layers_.end()) return compute_at(grade_, node, std::move(values));
    const LayerId id = layer->second;
    for (size_t i = 0; fault_.needs_graph && i < values.size(); ++i) {
      remains_.tensors[graph_.layer(id).source(i)] = values[i];
    }
    if (!sites_.contains(id) || node.is_empty()) return compute_at(grade_, node, std::move(values));
    return run_site(sites_.at(id), std::move(values), buffers);
  }

  Tensors run_site(const Site& site, Tensors values, const Buffers& buffers = {}) {
    const Node& node = site.node;
    Tensors outputs = launch(site, std::move(values), buffers);
    outputs.resize(node.outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (node.has_output(i) && outputs[i].type() != node.output(i)) misshapen_[{site.layer.id(), i}] = outputs[i];
    }
    return outputs;
  }

  // No kernel runs for them, but ignoring a setting can still change their shapes.
  void reshape_empty_layers() {
    for (const auto& [id, site] : sites_) {
      if (!site.node.is_empty() || !fault_.kind.ends_with("-ignored") || fault_.family == Family::reported) continue;
      const Operands& inputs = site.node.inputs;
      Tensors values(inputs.size());
      for (size_t i = 0; i < values.size(); ++i) {
        if (inputs.has(i)) values[i] = inputs.is_constant(i) ? inputs.value(i) : Tensor(inputs.type(i));
      }
      run_site(site, std::move(values));
    }
  }

  // Later layers have read a misshapen tensor as the type that they expect, but the caller gets it as it is.
  Tensors returned(Tensors outputs) {
    reshape_empty_layers();
    const std::vector<LayerId> ids = graph_.outputs();
    for (size_t i = 0; i < ids.size(); ++i) {
      const auto misshapen = misshapen_.find(graph_.layer(ids[i]).source(0));
      if (misshapen != misshapen_.end()) outputs[i] = misshapen->second;
      if (sites_.contains(ids[i])) outputs[i] = launch(sites_.at(ids[i]), {outputs[i]})[0];
    }
    misshapen_.clear();
    return outputs;
  }

  const Fault& fault_;
  reports::Grade grade_;
  Graph graph_;
  Remains remains_;
  std::map<std::string, LayerId> layers_;
  std::map<LayerId, Site> sites_;
  std::map<OutputSlot, Tensor> misshapen_;
  std::optional<Session> session_;
};

bool has_operator_of(const Fault& fault, const Case& source) {
  return fault.op.empty() || std::ranges::count(source.ops(), fault.op) > 0;
}

// Plants a kernel's fault anew for each shape, and adds the fault of a whole model.
class ModelAtAnyShape final : public PreparedModel {
 public:
  ModelAtAnyShape(const Fault& fault, reports::Grade grade, Model model, std::span<const Tensor> inputs,
                  std::map<std::string, Operator>& programs)
      : fault_(fault), grade_(grade), model_(std::move(model)), programs_(programs), planted_(plant(model_, inputs)) {}

  Tensors run(std::span<const Tensor> inputs, std::byte poison) override {
    try {
      if (!planted_->is_made_for(inputs)) planted_ = plant(model_, inputs);
    } catch (const Unsupported& error) {
      throw DeclinedAtRun(error.why(), error.what());
    }
    Tensors right = planted_->run(inputs, poison);
    if (!fault_.run_model || !has_operator_of(fault_, {.model = model_})) return right;
    const auto run_other = [&](const Model& model, const Tensors& values) {
      return plant(model, values)->run(values, poison);
    };
    const ModelRun current{model_, {inputs.begin(), inputs.end()}, std::move(right), earlier_, run_other};
    Tensors outputs = fault_.run_model(current);
    earlier_.push_back({current.inputs, current.right});
    return outputs;
  }

 private:
  std::unique_ptr<PlantedModel> plant(const Model& model, std::span<const Tensor> inputs) const {
    return std::make_unique<PlantedModel>(fault_, grade_, model, inputs, programs_);
  }

  const Fault& fault_;
  reports::Grade grade_;
  Model model_;
  std::map<std::string, Operator>& programs_;
  std::unique_ptr<PlantedModel> planted_;
  std::vector<ModelRun::Past> earlier_;
};

class PlantedRuntime final : public Runtime {
 public:
  PlantedRuntime(const Fault& fault, reports::Grade grade) : fault_(fault), grade_(grade) {}

  RuntimeInfo info() const override {
    RuntimeInfo info =
        make_engine_runtime({make_host_backend("planted", nullptr)}, reference::evaluate, plain_session)->info();
    info.switches.clear();  // A planted fault decides on the passes itself.
    return info;
  }

  std::unique_ptr<PreparedModel> prepare(std::string_view onnx_model, std::span<const Tensor> inputs) override {
    const Model model = parse_model(onnx_model);
    try {
      return std::make_unique<ModelAtAnyShape>(fault_, grade_, model, inputs, programs_);
    } catch (const InvalidGraph& error) {
      const bool has_op = std::ranges::count(model.nodes, fault_.op, &Model::Node::op_type) > 0;
      if (!has_op || !overlooks(fault_, error.rule())) throw;
      if (fault_.prepare) fault_.prepare();
      return std::make_unique<Echo>();
    }
  }

 private:
  const Fault& fault_;
  reports::Grade grade_;
  std::map<std::string, Operator> programs_;
};

// The path of a file that lasts as long as this process, so that a killed worker leaves nothing behind.
std::string file_in_memory(std::string_view contents) {
  const int descriptor = memfd_create("planted", MFD_CLOEXEC);
  if (descriptor < 0 || write(descriptor, contents.data(), contents.size()) != std::ssize(contents)) {
    throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  }
  return text("/proc/self/fd/{}", descriptor);
}

std::unique_ptr<Runtime> open_edited(const SourceEdit& edit) {
  const fs::path folder = shared_folder() / "examples";
  const auto read_edited = [&](const std::string& name) {
    std::string source = read_file(folder / name);
    if (name != edit.file) return source;
    const size_t at = source.find(edit.from);
    if (at == std::string::npos) throw std::logic_error(text("{} no longer holds '{}'", name, edit.from));
    return source.replace(at, edit.from.size(), edit.to);
  };
  std::string layers = read_edited("examples.xml");
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() != ".cl") continue;
    const std::string name = entry.path().filename();
    const std::string path = file_in_memory(read_edited(name));
    for (size_t at = layers.find(name); at != std::string::npos; at = layers.find(name))
      layers.replace(at, name.size(), path);
  }
  return open_runtime(BackendSpec::parse("opencl,layers=" + file_in_memory(layers)));
}

}  // namespace

std::unique_ptr<Runtime> open_planted(const Fault& fault, reports::Grade grade) {
  return fault.edit ? open_edited(*fault.edit) : std::make_unique<PlantedRuntime>(fault, grade);
}

RuntimeSource planted_source(const Fault& fault) {
  if (!fault.needs_worker) return RuntimeSource::in_process(fault.name(), [&fault] { return open_planted(fault); });
  // Building a kernel may take long. The reference runs any generated case well within the shorter time.
  const WorkerOptions worker{.deadline = std::chrono::seconds(fault.edit ? 60 : 2)};
  const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("assay");
  const BackendSpec spec = BackendSpec::parse(
      text("exec:exec {} audit --serve {}", reports::shell_word(program.string()), reports::shell_word(fault.name())));
  return {spec, [spec, worker] { return start_worker(spec, worker); }};
}

Target open_planted_target(const Fault& fault) {
  const RuntimeSource source = planted_source(fault);
  return {source.spec, source.open()};
}

bool reaches(const Fault& fault, const ExpectedCase& expected_case) {
  if (expected_case.due_refusal()) return overlooks(fault, expected_case.due_refusal()->violation.rule);
  if (!fault.overlooked_rule.empty() || expected_case.graph() == nullptr) return false;
  if (fault.run_model) return has_operator_of(fault, expected_case.source());
  return !find_sites(fault, *expected_case.graph()).empty();
}

}  // namespace assay::audit
