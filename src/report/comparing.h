// Comparisons and sweeps for a terminal or a text file.
#pragma once

#include <string>

#include "comparison/comparison.h"
#include "comparison/sweep.h"
#include "report/page.h"

namespace warpwhy::report {

std::string comparison_report(const comparison::Comparison& comparison, const TerminalOptions& options = {});
std::string sweep_report(const comparison::Sweep& sweep, const TerminalOptions& options = {});

/// A heading and a row for each point, as in RFC 4180.
std::string sweep_csv(const comparison::Sweep& sweep);

/// A heading and a list under it; nothing if the list is empty.
void write_reasons(Page& page, std::string_view heading, const std::vector<comparison::Reason>& reasons);
void write_remarks(Page& page, const std::vector<std::string>& remarks);

}  // namespace warpwhy::report
