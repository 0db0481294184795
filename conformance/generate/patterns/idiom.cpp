#include "conformance/generate/patterns/idiom.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "backends/worker/launch.h"
#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/ops/catalog.h"

namespace assay {
namespace {

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.';
}

void note_operators(Idiom& idiom, const std::string& line, const IdiomLibrary& library) {
  for (const std::string& token : split_into_tokens(line)) {
    if (const auto macro = library.macros.find(token); macro != library.macros.end()) {
      note_operators(idiom, macro->second.body.text, library);
    } else if (find_operator_by_key(token) != nullptr) {
      idiom.ops.push_back(token);
      ++idiom.size;
    }
    idiom.takes_any_operator = idiom.takes_any_operator || token == "any";
  }
}

// "macro NAME(A, B) = BODY"
void add_macro(IdiomLibrary& library, const IdiomLine& line) {
  const size_t equals = line.text.find('=');
  const Strings head = split_into_tokens(line.text.substr(0, equals));
  if (equals == std::string::npos || head.size() < 4 || head[2] != "(" || head.back() != ")") {
    throw BadInput(text("{}: expected macro NAME(PARAMETERS) = EXPRESSION", line.place));
  }
  IdiomMacro macro{.body = {line.place, line.text.substr(equals + 1)}};
  for (size_t i = 3; i + 1 < head.size(); i += 2) macro.parameters.push_back(head[i]);
  if (!library.macros.emplace(head[1], macro).second)
    throw BadInput(text("{}: the name {} is taken", line.place, head[1]));
}

IdiomLibrary read_shipped_idioms() {
  const std::filesystem::path folder = shared_folder() / "idioms";
  std::error_code absent;
  const std::set<std::filesystem::path> files{std::filesystem::directory_iterator(folder, absent),
                                              std::filesystem::directory_iterator()};
  if (absent) throw BadInput(text("{}: the idioms are missing; build or install Assay again", folder.string()));
  IdiomLibrary library;
  for (const std::filesystem::path& file : files) {
    if (file.extension() == ".txt") library.read(read_file(file), file.filename());
  }
  return library;
}

}  // namespace

Strings split_into_tokens(std::string_view line) {
  Strings tokens;
  for (size_t at = 0; at < line.size();) {
    size_t end = at + 1;
    const bool is_number = std::isdigit(static_cast<unsigned char>(line[at])) != 0;
    while (is_name_letter(line[at]) && end < line.size() &&
           (is_name_letter(line[end]) || (is_number && line[end] == '-' && line[end - 1] == 'e'))) {
      ++end;
    }
    if (std::isspace(static_cast<unsigned char>(line[at])) == 0) tokens.emplace_back(line.substr(at, end - at));
    at = end;
  }
  return tokens;
}

void IdiomLibrary::read(std::string_view contents, const std::string& file) {
  std::istringstream lines{std::string(contents)};
  const size_t first_of_file = idioms.size();
  int number = 0;
  for (std::string content; std::getline(lines, content);) {
    const IdiomLine line{text("{}:{}", file, ++number), content.substr(0, content.find('#'))};
    const Strings tokens = split_into_tokens(line.text);
    if (tokens.empty()) continue;
    if (tokens[0] == "macro") {
      add_macro(*this, line);
    } else if (tokens[0] == "idiom" && tokens.size() == 2 && find(tokens[1]) == nullptr) {
      idioms.push_back({tokens[1]});
    } else if (tokens[0] != "idiom" && idioms.size() > first_of_file) {
      idioms.back().lines.push_back(line);
    } else {
      throw BadInput(text("{}: expected `idiom NAME`, with a name that is not taken", line.place));
    }
  }
  std::ranges::sort(idioms, {}, &Idiom::name);
  for (Idiom& idiom : idioms) {
    idiom.ops.clear();
    idiom.size = 0;
    for (const IdiomLine& line : idiom.lines) note_operators(idiom, line.text, *this);
    std::ranges::sort(idiom.ops);
    idiom.ops.erase(std::unique(idiom.ops.begin(), idiom.ops.end()), idiom.ops.end());
  }
}

const Idiom* IdiomLibrary::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(idioms, [&](const Idiom& idiom) { return equal_ignoring_case(idiom.name, name); });
  return found == idioms.end() ? nullptr : &*found;
}

const IdiomLibrary& idiom_library() {
  static const IdiomLibrary library = read_shipped_idioms();
  return library;
}

}  // namespace assay
