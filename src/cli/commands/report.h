#pragma once

#include <string>

#include "cli/output.h"

namespace warpwhy::cli {

struct ReportOptions {
  std::string file;
  OutputOptions output;
};

/// `warpwhy report`. Returns the exit status.
int report_command(const ReportOptions& options);

}  // namespace warpwhy::cli
