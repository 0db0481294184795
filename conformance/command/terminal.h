#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// To standard output, with a line end. It may hold text from a model or a backend, so control characters are masked,
// and so is what a CI server would take as a command.
void say(std::string_view line = {});
// The same to standard error, as "assay: ...".
void note(std::string_view line);

// Prints aligned columns, each row on one line. `alignment` has an 'l' or an 'r' for each; the last one repeats.
using Row = std::vector<std::string>;
void say_table(std::vector<Row> rows, std::string_view alignment = "l");

}  // namespace assay
