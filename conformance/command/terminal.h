#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// To standard output, with a line end. Control characters in it, which may come from a model or a backend, are masked.
void say(std::string_view line = {});
// The same to standard error, as "assay: ...".
void note(std::string_view line);

// Prints aligned columns. `alignment` has an 'l' or an 'r' for each; the last one repeats.
using Row = std::vector<std::string>;
void say_table(const std::vector<Row>& rows, std::string_view alignment = "l");

}  // namespace assay
