#include "backends/opencl/custom/kernel_text.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "backends/opencl/custom/parameters.h"
#include "engine/backend/custom_host.h"
#include "engine/base/file.h"

namespace assay::opencl {
namespace {

using custom::Binding;
using custom::TensorPort;

bool is_part_of_name(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// Takes a comment, a string, a directive's line, a name or one character.
std::string_view take_token(std::string_view& rest) {
  const auto through = [&](std::string_view end, size_t from) {
    return std::min(rest.find(end, from), rest.size()) + end.size();
  };
  size_t length = std::max<size_t>(1, std::find_if_not(rest.begin(), rest.end(), is_part_of_name) - rest.begin());
  if (rest.starts_with("/*")) length = through("*/", 2);
  if (rest.starts_with('"')) length = through("\"", 1);
  if (rest.starts_with("//") || rest.starts_with('#')) length = through("\n", 1);
  const std::string_view token = rest.substr(0, length);
  rest.remove_prefix(token.size());
  return token;
}

std::vector<std::string_view> unconditional_tokens(std::string_view source) {
  std::vector<std::string_view> tokens;
  for (int depth = 0; !source.empty();) {
    const std::string_view token = take_token(source);
    if (token[0] == '#') {
      const std::string_view directive = token.substr(std::min(token.find_first_not_of("# \t"), token.size()));
      depth += int{directive.starts_with("if")} - int{directive.starts_with("endif")};
    } else if (depth == 0 && (is_part_of_name(token[0]) || token == "*" || token == "(" || token == ")")) {
      tokens.push_back(token);
    }
  }
  return tokens;
}

bool is_half_type(std::string_view token) {
  return token.starts_with("half") && token.find_first_not_of("0123456789", 4) == std::string::npos;
}

// Defines a macro that depends on a shape only if the kernel may use it, since each value costs a compilation.
class Macros {
 public:
  explicit Macros(std::string users_text) : users_text_(std::move(users_text)) {}

  void define(std::string_view name, std::string_view value) { code += text("#define {} {}\n", name, value); }

  bool is_wanted(std::string_view name) const { return mentions(name) || mentions("##") || mentions("include"); }

  void define_array(const std::string& name, const Ints& values) {
    define(name + "_SIZE", std::to_string(values.size()));
    if (!is_wanted(name)) return;
    std::string items;
    for (const int64_t value : values) items += text("{},", value);
    define(name, text("(int []){{ {} }}", items));
  }

  void define_type(const std::string& name, DType dtype) {
    if (!opencl_type(dtype).empty()) define(name + "_TYPE", opencl_type(dtype));
  }

  void define_layout(const std::string& name, custom::TensorFormat format, const PaddedLayout& layout) {
    define(text("{}_FORMAT_{}", name, format), "");
    define_array(name + "_DIMS", layout.extents);
    define_array(name + "_LOWER_PADDING", layout.lower);
    define_array(name + "_UPPER_PADDING", layout.upper);
    define_array(name + "_PITCHES", layout.pitches());
    define(name + "_OFFSET", std::to_string(layout.offset()));
  }

  std::string code = line_mark("<predefined macros>");

 private:
  bool mentions(std::string_view word) const { return users_text_.find(word) != std::string::npos; }

  std::string users_text_;
};

void define_port(Macros& macros, const Site& site, TensorPort port) {
  const std::string name = text("{}{}", port.is_output ? "OUTPUT" : "INPUT", port.index);
  const TensorType type = site.type(port, site.layer.line);
  if (type.rank() > 4 && (macros.is_wanted(name + "_DIMS") || macros.is_wanted(name + "_PITCHES"))) {
    site.refuse(Why::shape, site.layer.line,
                text("{} has rank {}, and {}_DIMS has four entries", port, type.rank(), name));
  }
  macros.define_type(name, type.dtype);
  if (type.rank() <= 4) macros.define_layout(name, site.actual_format(port), site.layout(port));
}

void define_tensors(Macros& macros, const custom::Stage& stage, const Site& site) {
  std::map<std::string, TensorType> constants;
  for (const auto& [name, value] : site.op.parameters) {
    if (const auto* tensor = std::get_if<Tensor>(&value)) constants[name] = tensor->type();
  }
  std::set<size_t> constant_ports;
  for (const Binding& binding : stage.bindings) {
    if (binding.kind != Binding::Kind::data) continue;
    const std::optional<size_t> port = site.data_input(binding.source);
    if (port) constant_ports.insert(*port);
    constants[binding.source] = port ? site.node.inputs.type(*port) : site.data_attribute(binding).type();
  }

  size_t count = 0;
  for (size_t i = 0; i < site.node.inputs.size(); ++i) {
    if (!site.has({false, i}) || constant_ports.contains(i)) continue;
    define_port(macros, site, {false, i});
    count = i + 1;
  }
  for (const auto& [name, type] : constants) {
    constexpr auto plain = custom::TensorFormat::bfyx;
    const std::string input = text("INPUT{}", count++);
    macros.define_type(input, type.dtype);
    macros.define_layout(input, plain, PaddedLayout::compact({1, 1, 1, type.size()}, plain));
  }
  macros.define("NUM_INPUTS", std::to_string(count));
  for (size_t i = 0; i < site.op.outputs.size(); ++i) define_port(macros, site, {true, i});
}

std::string own_defines(const custom::Stage& stage, const Site& site) {
  std::string code;
  for (const custom::Define& define : stage.defines) {
    const auto found = site.op.parameters.find(define.parameter);
    std::string value = found != site.op.parameters.end() ? code_of(found->second) : define.fallback;
    if (value.find_first_of("\r\n") != std::string::npos) {
      site.refuse(Why::attribute, stage.line, text("the value of {} has several lines", define.name));
    }
    if (define.type.ends_with("[]")) value = text("({}) {{{}}}", define.type, value);
    code += text("#define {} {}\n", define.name, value);
  }
  return code;
}

}  // namespace

void read_sources(custom::Layer& layer) {
  for (custom::Stage& stage : layer.stages) {
    for (custom::Source& source : stage.sources) {
      try {
        if (!source.text) source.text = read_file(source.path);
      } catch (const BadInput& error) {
        throw BadKernel(text("{}: attribute filename: {}", layer.place(source.line), error.what()));
      }
      if (source.text->starts_with("\xEF\xBB\xBF")) source.text->erase(0, 3);
    }
  }
}

bool computes_in_half(const custom::Stage& stage, bool has_f16_tensor) {
  const std::string source = program_of(stage).users_source;
  const std::vector<std::string_view> tokens = unconditional_tokens(source);
  bool has_half_memory = has_f16_tensor;
  for (size_t i = 1; i + 2 < tokens.size(); ++i) {
    if (!is_half_type(tokens[i]) || tokens[i - 1] == "typedef" || (i > 1 && tokens[i - 2] == "sizeof")) continue;
    if (tokens[i + 1] != "*" && !(tokens[i + 1] == "const" && tokens[i + 2] == "*")) return true;
    has_half_memory = true;
  }
  const auto mentions = [&](std::string_view word) { return source.find(word) != std::string::npos; };
  return has_half_memory && !mentions("vload_half") && !mentions("vloada_half") && !mentions("vstore_half") &&
         !mentions("vstorea_half");
}

Program program_of(const custom::Stage& stage) {
  Program program{.users_options = stage.compiler_options};
  for (const custom::Source& source : stage.sources) {
    program.users_source += line_mark(source.path.string()) + source.text.value() + "\n";
    if (source.text->find("#include") == std::string::npos) continue;
    const std::string folder = std::filesystem::absolute(source.path).parent_path().string();
    program.users_options += folder.find(' ') == std::string::npos ? " -I " + folder : text(" -I \"{}\"", folder);
  }
  return program;
}

Program program_of(const custom::Stage& stage, const Site& site, const Launch& launch) {
  Program program = program_of(stage);
  const std::string defines = own_defines(stage, site);
  Macros macros(defines + program.users_source + program.users_options);
  macros.define_array("GLOBAL_WORKSIZE", launch.global);
  macros.define_array("LOCAL_WORKSIZE", launch.local);
  define_tensors(macros, stage, site);
  program.users_source.insert(0, macros.code + defines);
  return program;
}

std::string_view opencl_type(DType dtype) {
  switch (dtype) {
    case DType::f32: return "float";
    case DType::f16: return "half";
    case DType::i8: return "char";
    case DType::u8: return "uchar";
    case DType::i32: return "int";
    case DType::i64: return "long";
    default: return "";
  }
}

}  // namespace assay::opencl
