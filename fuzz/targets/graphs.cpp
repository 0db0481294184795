// Edits keep a graph consistent, and change nothing if they throw. If the result is valid, then exporting it, expanding
// it and every choice of passes keep its types, and also its values wherever they keep the order of the arithmetic.
#include <algorithm>

#include "backends/reference/exact.h"
#include "backends/reference/reference.h"
#include "engine/backend/engine_ops.h"
#include "engine/base/limits.h"
#include "engine/graph/dot.h"
#include "engine/graph/export.h"
#include "engine/graph/import.h"
#include "engine/model/onnx.h"
#include "engine/ops/boundary.h"
#include "engine/ops/catalog.h"
#include "engine/passes/expand.h"
#include "engine/session/session.h"
#include "fuzz/models/encoding.h"
#include "fuzz/target.h"
#include "fuzz/targets/backends.h"

namespace assay::fuzz {
namespace {

// Takes one byte for each choice, and zeros after the last.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  bool are_spent() const { return at_ >= bytes_.size(); }
  size_t below(size_t count) { return are_spent() ? 0 : static_cast<unsigned char>(bytes_[at_++]) % count; }
  bool flag() { return below(2) == 1; }

 private:
  std::string_view bytes_;
  size_t at_ = 0;
};

SessionOptions choose_options(Choices& choices) {
  SessionOptions options{.guard = true};
  for (bool* pass : {&options.fuse, &options.infer_layouts, &options.fold_constants, &options.remove_dead_layers,
                     &options.import_memory, &options.reuse_memory}) {
    *pass = !choices.flag();
  }
  options.lstm = static_cast<SessionOptions::Lstm>(choices.below(3));
  if (const size_t layout = choices.below(3); layout < 2) options.layout = static_cast<Layout>(1 - layout);
  if (const size_t seed = choices.below(16); seed > 0) options.placement_seed = seed;
  return options;
}

// Slots and layers that do not exist are among the choices.
void edit(Graph& graph, Choices& choices) {
  const size_t kind = choices.below(7);
  const OutputSlot from{static_cast<LayerId>(choices.below(graph.id_limit() + 1)), choices.below(8) / 6};
  const InputSlot to{static_cast<LayerId>(choices.below(graph.id_limit() + 1)), choices.below(6) / 2};
  const Operator& op = catalog()[choices.below(catalog().size())];
  switch (kind) {
    case 0: graph.insert_before(to, op); break;
    case 1: graph.move_consumers(from, {to.layer, to.index / 2}); break;
    case 2: graph.connect(from, to); break;
    case 3: graph.disconnect(choices.flag() ? from : graph.source(to), to); break;
    case 4: graph.erase_layer(to.layer); break;
    case 5: graph.add_layer(op, {}, to.index, from.index); break;
    default: graph.add_layer(ops::Output{}, text("added {}", graph.id_limit()));
  }
}

// Checks that both ends of each edge know of it, and lists the layers and edges.
Ints checked_structure(const Graph& graph) {
  Ints structure;
  for (const LayerId id : graph.layers()) {
    const Layer& layer = graph.layer(id);
    structure.push_back(id);
    for (size_t i = 0; i < layer.sources().size(); ++i) {
      const OutputSlot source = layer.source(i);
      ensure(!source || graph.consumers(source).contains({id, i}), "layer {} is unknown to its source", id);
      structure.insert(structure.end(), {source.layer, static_cast<int64_t>(source.index)});
    }
    for (size_t i = 0; i < layer.output_count(); ++i) {
      for (const InputSlot reader : graph.consumers({id, i})) {
        ensure(graph.source(reader) == OutputSlot{id, i}, "layer {} is unknown to its consumer", id);
      }
    }
  }
  return structure;
}

void apply_edits(Graph& graph, Choices& choices) {
  for (Ints before = checked_structure(graph); !choices.are_spent();) {
    const bool is_done = is_accepted([&] { edit(graph, choices); });
    Ints after = checked_structure(graph);
    ensure(is_done || after == before, "an edit that threw has changed the graph");
    before = std::move(after);
  }
}

Tensors run_plainly(const Graph& graph, const Tensors& inputs) {
  const SessionOptions plain{.lstm = SessionOptions::Lstm::fused,
                             .fold_constants = false,
                             .remove_dead_layers = false,
                             .fuse = false,
                             .infer_layouts = false,
                             .reuse_memory = false};
  return Session(graph, {reference::make_backend()}, reference::evaluate, plain).run(inputs);
}

void ensure_same(const Tensors& found, const Tensors& expected, bool in_values, std::string_view after) {
  ensure(found.size() == expected.size(), "the number of outputs changes after {}", after);
  for (size_t i = 0; i < found.size(); ++i) {
    ensure(found[i].type() == expected[i].type(), "output {} is {} after {}, and {} before", i, found[i].type(), after,
           expected[i].type());
    ensure(!in_values || found[i] == expected[i], "the values of output {} change after {}", i, after);
  }
}

bool is_exact(const Graph& typed) {
  return std::ranges::all_of(typed.layers(), [&](LayerId id) {
    return !ops::needs_backend(typed.layer(id).op) || reference::is_exact(typed.node(id));
  });
}

void check_rewrites(const Graph& graph, const Tensors& inputs, const Tensors& expected, const SessionOptions& options) {
  const auto through_a_file = [&](const Graph& written) {
    return run_plainly(import_model(parse_model(serialize_model(export_graph(written)))), inputs);
  };
  ensure_same(through_a_file(graph), expected, true, "export");

  Graph typed = graph;
  infer_types(typed, inputs, reference::evaluate);
  const bool exact = is_exact(typed);
  if (expand_to_standard(typed, {})) ensure_same(through_a_file(typed), expected, exact, "expansion");

  Session session(graph, {reference::make_backend(), reference::make_backend()}, reference::evaluate, options);
  const bool keeps_order = !options.fuse && !options.infer_layouts && options.lstm != SessionOptions::Lstm::lowered;
  ensure_same(session.run(inputs), expected, exact || keeps_order, "the passes");
  checked_structure(session.compiled_graph());
}

// Backends that differ in layout and memory. The reference is among them, so none of this may be refused.
void compile_for_all(const Graph& graph, const Tensors& inputs, const SessionOptions& options) {
  Session session(graph, {builtin_backends().rbegin(), builtin_backends().rend()}, reference::evaluate, options);
  session.compile(inputs);
  checked_structure(session.compiled_graph());
  to_dot(session.compiled_graph(), session.backend_names());
}

}  // namespace

void fuzz_graphs(std::string_view bytes) {
  const std::optional<Case> decoded = decode_case(bytes);
  std::optional<Graph> graph = decoded ? import_if_accepted(*decoded) : std::nullopt;
  if (!graph) return;
  const Tensors& inputs = decoded->data[0].inputs;
  const auto& metadata = decoded->model->metadata;
  const auto stored = metadata.find(choices_key);
  Choices choices(stored == metadata.end() ? std::string_view() : stored->second);
  const SessionOptions options = choose_options(choices);
  apply_edits(*graph, choices);
  to_dot(*graph);

  Tensors expected;
  if (!is_accepted([&] { expected = run_plainly(*graph, inputs); })) return;
  try {
    check_rewrites(*graph, inputs, expected, options);
    if (options.placement_seed) compile_for_all(*graph, inputs, options);
  } catch (const PastLimit&) {
    return;  // Lowering and expansion make more layers, and larger tensors.
  }
}

}  // namespace assay::fuzz
