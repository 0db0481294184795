#include "engine/graph/dot.h"

#include "engine/backend/engine_ops.h"

namespace assay {
namespace {

// Graphviz reads backslash sequences and HTML entities even in a quoted string.
std::string escaped(std::string_view line) {
  std::string result;
  for (const char c : line) {
    const auto code = static_cast<unsigned char>(c);
    if (c == '"' || c == '\\') {
      result += {'\\', c};
    } else if (c == '&') {
      result += "&amp;";
    } else if (code < 0x20 || code == 0x7F) {
      result += text("\\\\x{:02x}", code);
    } else {
      result += c;
    }
  }
  return result;
}

std::string label_of(Strings lines) {
  std::erase(lines, "");
  for (std::string& line : lines) line = escaped(line);
  return text("[label=\"{}\"]", join(lines, "\\n"));
}

Strings layer_lines(const Layer& layer, std::span<const std::string> backend_names) {
  Strings lines{std::string(layer.op.name()), layer.name};
  for (const auto& [name, value] : layer.op.attributes(Operator::Listing::display)) {
    lines.push_back(text("{}={}", name, value));
  }
  if (layer.backend && *layer.backend < backend_names.size()) lines.push_back("on " + backend_names[*layer.backend]);
  return lines;
}

Strings edge_lines(const Graph& graph, const Layer& consumer, size_t input, bool is_compiled) {
  const OutputSlot source = consumer.source(input);
  const TensorInfo& info = graph.tensor(source);
  Strings lines{info.type ? printable(*info.type) : info.declared.dtype ? printable(info.declared) : ""};
  if (graph.layer(source.layer).output_count() > 1 || consumer.sources().size() > 1) {
    lines.push_back(text("{} to {}", source.index, input));
  }
  if (is_compiled) lines.push_back(consumer.op.is<ops::Transfer>() ? lower_case(consumer.op.name()) : "direct");
  return lines;
}

}  // namespace

std::string to_dot(const Graph& graph, std::span<const std::string> backend_names) {
  // Not by id, so that layers that were erased leave no trace.
  const std::vector<LayerId> ids = graph.layers();
  std::vector<size_t> number(graph.id_limit());
  for (size_t i = 0; i < ids.size(); ++i) number[ids[i]] = i;

  std::string dot = "digraph model {\n  node [shape=box];\n";
  for (const LayerId id : ids) {
    const Layer& layer = graph.layer(id);
    dot += text("  n{} {};\n", number[id], label_of(layer_lines(layer, backend_names)));
    for (size_t i = 0; i < layer.sources().size(); ++i) {
      if (!layer.source(i)) continue;
      dot += text("  n{} -> n{} {};\n", number[layer.source(i).layer], number[id],
                  label_of(edge_lines(graph, layer, i, !backend_names.empty())));
    }
  }
  return dot + "}\n";
}

}  // namespace assay
