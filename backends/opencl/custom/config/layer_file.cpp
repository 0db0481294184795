#include "backends/opencl/custom/config/layer_file.h"

#include <algorithm>

#include "backends/opencl/custom/config/element.h"
#include "backends/opencl/custom/config/sizes.h"
#include "engine/base/file.h"

namespace assay::custom {
namespace {

namespace fs = std::filesystem;
using Kind = Binding::Kind;

constexpr uintmax_t largest_file = 4 << 20;

// Among the names of an enumeration, only those of the allowed values.
template <class Enum, size_t count>
Enum choose(Element& element, std::string_view attribute, const std::array<std::string_view, count>& names,
            std::initializer_list<Enum> allowed, bool ignores_case) {
  std::array<std::string_view, count> offered;
  for (const Enum value : allowed) offered[static_cast<size_t>(value)] = names[static_cast<size_t>(value)];
  return static_cast<Enum>(element.choice(attribute, offered, ignores_case));
}

TensorFormat read_format(Element& element, Dialect dialect) {
  using enum TensorFormat;
  if (!element.has("format")) return bfyx;
  if (dialect == Dialect::mvcl) return choose(element, "format", format_names, {bfyx, byxf, any, fyx, yxf, bf}, true);
  const std::string word = element.required("format");
  return choose(element, "format", format_names, {bfyx, byxf, any, yxfb, fyxb}, word == lower_case(word));
}

TensorPort read_dim(Element& element, Dialect dialect) {
  const std::string typed = element.required("dim");
  std::string word = dialect == Dialect::mvcl ? lower_case(typed) : typed;
  std::erase(word, ' ');
  const size_t comma = word.find(',');
  const std::string side = word.substr(0, comma);
  const Number port = parse_number(comma == std::string::npos ? "0" : word.substr(comma + 1)).value_or(0.0F);
  if ((side != "input" && side != "output") || !std::holds_alternative<int64_t>(port) || real_of(port) < 0) {
    element.reject("dim", text("\"{}\" is none of input, output, input,N and output,N", typed));
  }
  return {side == "output", static_cast<size_t>(std::get<int64_t>(port))};
}

// Numbered things, which must come to run from 0 without a gap.
template <class Item>
class Numbered {
 public:
  explicit Numbered(std::string_view attribute) : attribute_(attribute) {}

  void add(size_t number, Item item, const Element& element) {
    if (!items_.emplace(number, std::pair(std::move(item), &element)).second) {
      element.reject(attribute_, text("{} occurs twice", number));
    }
  }

  std::vector<Item> in_order() const {
    std::vector<Item> all;
    for (const auto& [number, entry] : items_) {
      if (number != all.size()) entry.second->reject(attribute_, text("there is {}, but no {}", number, all.size()));
      all.push_back(entry.first);
    }
    return all;
  }

 private:
  std::string_view attribute_;
  std::map<size_t, std::pair<Item, const Element*>> items_;
};

Binding read_mvcl_memory(Element& element, Kind kind) {
  Binding binding{.kind = kind, .name = element.required("arg-name"), .line = element.line()};
  binding.format = read_format(element, Dialect::mvcl);
  if (kind == Kind::data || kind == Kind::local_data) {
    if (element.has("source") && element.has("dim")) element.reject("dim", "source and dim exclude each other");
    element.optional_index("port-index");
  } else {
    binding.port = element.index("port-index");
  }
  if (kind == Kind::data) {
    binding.source = element.required("source");
  } else if (!binding.is_tensor()) {
    binding.dim = read_dim(element, Dialect::mvcl);
    binding.size = element.required("size");
  }
  return binding;
}

std::vector<Binding> read_mvcl_bindings(Element& parameters) {
  using enum Binding::Kind;
  std::vector<Binding> bindings;
  for (Element* tensor : parameters.children("Tensor")) {
    const Kind kind = choose(*tensor, "type", kind_names, {input, output, input_buffer, output_buffer, data}, true);
    bindings.push_back(read_mvcl_memory(*tensor, kind));
  }
  for (Element* memory : parameters.children("Data")) {
    const Kind kind = memory->has("type") ? choose(*memory, "type", kind_names, {data, local_data}, true) : data;
    bindings.push_back(read_mvcl_memory(*memory, kind));
  }
  for (Element* scalar : parameters.children("Scalar")) {
    bindings.push_back({.kind = choose(*scalar, "type", kind_names, {int_scalar, float_scalar}, true),
                        .name = scalar->required("arg-name"),
                        .port = scalar->optional_index("port-index"),
                        .source = scalar->required("source"),
                        .line = scalar->line()});
  }
  return bindings;
}

std::vector<Binding> read_gpu_bindings(Element& buffers) {
  using enum Binding::Kind;
  Numbered<Binding> bindings("arg-index");
  for (Element* tensor : buffers.children("Tensor")) {
    Binding binding{.kind = choose(*tensor, "type", kind_names, {input, output, internal}, false),
                    .port = tensor->index("port-index"),
                    .format = read_format(*tensor, Dialect::simple_gpu),
                    .line = tensor->line()};
    if (binding.kind == internal) binding.size = tensor->required("size");
    bindings.add(tensor->index("arg-index"), binding, *tensor);
  }
  for (Element* constant : buffers.children("Data")) {
    bindings.add(constant->index("arg-index"),
                 {.kind = data, .source = constant->required("name"), .line = constant->line()}, *constant);
  }
  return bindings.in_order();
}

Define read_define(Element& element) {
  constexpr std::array<std::string_view, 4> types{"int", "float", "int[]", "float[]"};
  Define define{element.required("name"), element.optional("param"), element.optional("type"),
                element.optional("default")};
  if (std::ranges::count(types, define.type) == 0) define.type.clear();  // As OpenVINO ignores any other.
  return define;
}

class FileReader {
 public:
  explicit FileReader(fs::path path) : path_(std::move(path)) {}

  LayerFile run(Element& root) {
    for (Element* element : root.children("CustomLayer")) read_layer(*element);
    if (entries_.empty()) throw BadInput(text("{}: it has no CustomLayer element at its top level", path_.string()));
    root.note_unread(file_.warnings);
    for (Entry& entry : entries_) {
      entry.layer.stages = entry.stages.in_order();
      validate(entry.layer);
      file_.layers.push_back(std::move(entry.layer));
    }
    return std::move(file_);
  }

 private:
  struct Entry {
    Layer layer;
    bool is_in_parts = false;  // Each stage is a CustomLayer of its own.
    Numbered<Stage> stages{"stage"};
  };

  void read_layer(Element& element) {
    Layer layer{.name = element.required("name"),
                .dialect = static_cast<Dialect>(element.choice("type", dialect_names, true)),
                .file = path_.string(),
                .line = element.line()};
    if (element.index("version") != 1) element.reject("version", "only version 1 is known");
    if (layer.dialect == Dialect::mvcl) {
      read_mvcl(element, std::move(layer));
    } else {
      read_simple_gpu(element, std::move(layer));
    }
  }

  Stage read_kernel(Element& kernel) const {
    Stage stage{.entry = kernel.required("entry"), .line = kernel.line()};
    for (Element* source : kernel.children("Source")) {
      fs::path path = path_.parent_path() / source->required("filename");
      if (path.extension() == ".bin") path.replace_extension(".cl");
      stage.sources.push_back({.path = path, .line = source->line()});
    }
    return stage;
  }

  void read_mvcl(Element& element, Layer layer) {
    element.forbid_empty_values();
    element.optional_index("max-shaves");  // A hint that no result may depend on.
    if (Element* where = element.optional_child("Where")) layer.where = where->all_attributes();
    const std::optional<size_t> part = element.optional_index("stage");
    const bool is_flat = element.optional_child("Parameters") != nullptr;
    const std::vector<Element*> kernels = element.children("Kernel");
    if (is_flat || kernels.empty()) element.child("Kernel");

    Entry& entry = entry_for(std::move(layer), part.has_value());
    for (Element* kernel : kernels) {
      kernel->optional_index("max-shaves");
      Element& holder = is_flat ? element : *kernel;
      Stage stage = read_kernel(*kernel);
      stage.bindings = read_mvcl_bindings(holder.child("Parameters"));
      Element& work = holder.child("WorkSizes");
      stage.work = {read_dim(work, Dialect::mvcl), work.required("global"), work.required("local"), work.line()};
      const bool is_numbered = kernels.size() > 1 || kernel->has("stage");
      entry.stages.add(is_numbered ? kernel->index("stage") : part.value_or(0), stage, is_numbered ? *kernel : element);
    }
  }

  // A stage joins the latest layer in parts that has its name and, if it states any, its conditions.
  Entry& entry_for(Layer layer, bool is_in_parts) {
    for (auto entry = entries_.rbegin(); is_in_parts && entry != entries_.rend(); ++entry) {
      const bool has_conditions = layer.where.empty() || layer.where == entry->layer.where;
      if (entry->is_in_parts && entry->layer.serves(layer.name) && has_conditions) return *entry;
    }
    return entries_.emplace_back(Entry{std::move(layer), is_in_parts});
  }

  void read_simple_gpu(Element& element, Layer layer) {
    Element& kernel = element.child("Kernel");
    Stage stage = read_kernel(kernel);
    for (Element* define : kernel.children("Define")) stage.defines.push_back(read_define(*define));
    stage.bindings = read_gpu_bindings(element.child("Buffers"));
    mend_sole_output(stage, layer);
    Strings options;
    for (Element* listed : element.children("CompilerOptions")) options.push_back(listed->optional("options"));
    stage.compiler_options = join(options, " ");
    stage.work.line = element.line();
    if (Element* work = element.optional_child("WorkSizes")) {
      stage.work = {.global = work->optional("global"), .local = work->optional("local"), .line = work->line()};
      if (!work->optional("dim").empty()) stage.work.dim = read_dim(*work, Dialect::simple_gpu);
    }

    std::erase_if(entries_, [&](const Entry& entry) {
      return entry.layer.dialect == Dialect::simple_gpu && entry.layer.name == layer.name;
    });
    entry_for(std::move(layer), false).stages.add(0, stage, element);
  }

  void mend_sole_output(Stage& stage, const Layer& layer) {
    const auto is_output = [](const Binding& binding) { return binding.kind == Kind::output; };
    if (std::count_if(stage.bindings.begin(), stage.bindings.end(), is_output) != 1) return;
    Binding& output = *std::find_if(stage.bindings.begin(), stage.bindings.end(), is_output);
    if (output.port != 1) return;
    output.port = 0;
    file_.warnings.push_back(
        text("{}: attribute port-index of Tensor: the only output is taken as port 0", layer.place(output.line)));
  }

  fs::path path_;
  std::vector<Entry> entries_;
  LayerFile file_;
};

}  // namespace

LayerFile parse_layer_file(std::string xml, const fs::path& path) {
  Element root = Element::parse(std::move(xml), path.string());
  return FileReader(path).run(root);
}

LayerFile load_layer_file(const fs::path& path) {
  std::error_code error;
  if (fs::file_size(path, error) > largest_file && !error) {
    throw BadInput(text("{}: a file of custom layers may have at most {} MB", path.string(), largest_file >> 20));
  }
  return parse_layer_file(read_file(path), path);
}

bool is_layer_file(const fs::path& path) { return equal_ignoring_case(path.extension().string(), ".xml"); }

}  // namespace assay::custom
