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

// A bug report for the backend's maintainers, ready to paste. `script` is the finding's repro.py, which it quotes
// if that needs no other file.
std::string issue_markdown(const Report& report, const Finding& finding, std::string_view script);
// The first line of a repro.py that needs no other file.
inline constexpr std::string_view standalone_script_mark = "# This script needs no other file.";

// The whole support matrix, as a page to publish.
std::string support_markdown(const Report& report);

}  // namespace assay::reports
