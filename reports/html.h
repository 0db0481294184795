#pragma once

#include "reports/report.h"

namespace assay::reports {

// Details that would take a page past this many bytes are left to report.json, and the page says so.
inline constexpr size_t largest_page = 5'000'000;

// One file that needs no network. `folder` is the report's, for replay commands.
std::string to_html(const Report& report, std::string_view folder);

// A file in page/. assay_embed() writes the definition.
std::string_view embedded_page_file(std::string_view file);

}  // namespace assay::reports
