#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/base/text.h"
#include "engine/op/attribute.h"
#include "engine/tensor/dtype.h"

// The idioms of real models, as the text files in idioms/ state them. idioms/README.md describes their language.
namespace assay {

struct IdiomLine {
  std::string place;  // "FILE:LINE", for messages.
  std::string text;
};

struct Idiom {
  std::string name;
  std::vector<IdiomLine> lines;
  Strings ops;  // Those that it names, also through macros. Sorted.
  bool takes_any_operator = false;
  int64_t size = 0;  // Roughly how many nodes it has.
};

struct IdiomMacro {
  Strings parameters;
  IdiomLine body;
};

struct IdiomLibrary {
  std::vector<Idiom> idioms;  // Ordered by name.
  std::map<std::string, IdiomMacro, std::less<>> macros;

  // Adds the idioms and macros of one file. BadInput names the line at fault.
  void read(std::string_view contents, const std::string& file);
  // In any letter case. Null if there is none.
  const Idiom* find(std::string_view name) const;
};

// Those that come with Assay.
const IdiomLibrary& idiom_library();

// Names, numbers and single marks. Spaces only part them.
Strings split_into_tokens(std::string_view line);

}  // namespace assay
