#include "conformance/triage/illustration.h"

#include <algorithm>

#include "conformance/case/description.h"
#include "conformance/oracle/comparison.h"

namespace assay {
namespace {

using reports::Difference;

constexpr size_t most_nodes = 24;
constexpr size_t most_outputs = 4;
constexpr int64_t most_blocks = 64;
constexpr int64_t largest_whole_tensor = 128;
constexpr size_t most_listed_elements = 12;
constexpr size_t most_runs = 4;

// ":", "3", or "0..2|5"; of many runs, only the span.
std::string describe_indices(const std::vector<bool>& is_wrong) {
  if (is_wrong.size() > 1 && std::ranges::count(is_wrong, false) == 0) return ":";
  std::vector<std::pair<size_t, size_t>> runs;
  for (size_t i = 0; i < is_wrong.size(); ++i) {
    if (!is_wrong[i]) continue;
    if (runs.empty() || runs.back().second + 1 != i) runs.emplace_back(i, i);
    runs.back().second = i;
  }
  if (runs.size() > most_runs) runs = {{runs.front().first, runs.back().second}};
  Strings parts;
  for (const auto& [first, last] : runs)
    parts.push_back(first == last ? std::to_string(first) : text("{}..{}", first, last));
  return join(parts, "|");
}

Difference difference_of(const Tensor& wanted, const Tensor& got, const std::function<bool(int64_t)>& is_right) {
  const Shape& shape = got.shape();
  const int64_t columns = shape.empty() ? 1 : shape.back();
  const int64_t rows = got.size() / columns;
  const int64_t block_rows = std::min(rows, most_blocks);
  const int64_t block_columns = std::min(columns, most_blocks);
  Difference difference{.shape = shape, .map = Strings(block_rows, std::string(block_columns, '.'))};
  std::vector<std::vector<bool>> axes;
  for (const int64_t extent : shape) axes.emplace_back(extent);

  const bool is_whole = got.size() <= largest_whole_tensor;
  for_each_index(shape, [&](const Ints& index, int64_t at) {
    const bool is_wrong = !is_right(at);
    if (is_whole || (is_wrong && difference.elements.size() < most_listed_elements)) {
      difference.elements.push_back({at, wanted.element_text(at), got.element_text(at), is_wrong});
    }
    if (!is_wrong) return;
    ++difference.wrong;
    difference.map[at / columns * block_rows / rows][at % columns * block_columns / columns] = 'x';
    for (size_t axis = 0; axis < index.size(); ++axis) axes[axis][index[axis]] = true;
  });
  Strings spans;
  for (const std::vector<bool>& axis : axes) spans.push_back(describe_indices(axis));
  difference.where = text("[{}]", join(spans));
  return difference;
}

}  // namespace

reports::Diagram diagram_of(const Model& model) {
  if (model.nodes.size() > most_nodes) return {};
  std::map<std::string, reports::Diagram::Node> leaves;
  for (const Model::Value& input : model.inputs) leaves[input.name] = {"input", input.name, {printable(input.type)}};
  for (const auto& [name, value] : model.initializers) leaves[name] = {"constant", name, {describe_constant(value)}};

  std::vector<reports::Diagram::Node> nodes;
  std::map<std::string, int64_t> producers;
  // A leaf is added where it is first used, which keeps the operands of a layer in their order.
  const auto add = [&](reports::Diagram::Node node, const Strings& inputs) {
    for (const std::string& input : inputs) {
      if (auto leaf = leaves.extract(input)) {
        producers[input] = std::ssize(nodes);
        nodes.push_back(std::move(leaf.mapped()));
      }
      if (!input.empty() && producers.contains(input)) node.sources.push_back(producers[input]);
    }
    nodes.push_back(std::move(node));
  };
  for (const Model::Node& node : model.nodes) {
    Strings attributes;
    for (const auto& [name, value] : node.attributes) attributes.push_back(text("{}={}", name, value));
    add({node.op_type, node.name, attributes}, node.inputs);
    for (const std::string& output : node.outputs) producers[output] = std::ssize(nodes) - 1;
  }
  for (const Model::Value& output : model.outputs)
    add({"output", output.name, {printable(output.type)}}, {output.name});
  return {nodes};
}

std::vector<Difference> differences_of(const ExpectedCase& expected_case, const Trial& failed) {
  using reports::Failure;
  if (!failed.verdict.failed_with(Failure::value) && !failed.verdict.failed_with(Failure::unwritten)) return {};
  const DataSet& data = expected_case.source().data.at(failed.set);
  const Graph* graph = expected_case.graph(failed.set);
  std::vector<Expected> expected;
  if (graph != nullptr) {
    expected = expect(*graph, data.inputs, {.observed = failed.outputs}).outputs;
  } else {
    for (const Tensor& stored : data.stored_outputs.value_or(Tensors())) expected.push_back({stored});
  }

  const Model& model = expected_case.source().model.whole();
  std::vector<Difference> differences;
  for (size_t i = 0; i < std::min(expected.size(), failed.outputs.size()) && differences.size() < most_outputs; ++i) {
    const Tensor& got = failed.outputs[i];
    if (got.size() == 0 || got.type() != expected[i].values.type()) continue;
    Difference difference = difference_of(expected[i].values, got, [&](int64_t at) {
      return graph != nullptr ? is_within_budget(expected[i], got, at) : is_close(expected[i].values, got, at);
    });
    difference.output = model.outputs.at(i).name;
    if (difference.wrong > 0) differences.push_back(std::move(difference));
  }
  return differences;
}

}  // namespace assay
