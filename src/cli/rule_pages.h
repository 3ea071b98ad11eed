// The rules' pages, as they are installed.
#pragma once

#include <vector>

#include "report/sarif.h"

namespace warpwhy::cli {

using report::RulePage;

/// In order of their ids.
std::vector<RulePage> read_rule_pages();

}  // namespace warpwhy::cli
