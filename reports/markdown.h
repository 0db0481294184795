#pragma once

#include "reports/diff.h"
#include "reports/report.h"

// GitHub's Markdown. `folder` is the report's, for replay commands.
namespace assay::reports {

// GitHub takes 65,536 characters in a comment. What does not fit in this many bytes is counted instead.
inline constexpr size_t longest_comment = 60'000;

// These two fit in a comment.
std::string to_markdown(const Report& report, std::string_view folder);
std::string to_markdown(const Diff& diff, const Report& before, const Report& after, std::string_view folder);

// The whole support matrix, as a page to publish.
std::string support_markdown(const Report& report);

}  // namespace assay::reports
