#pragma once

#include <string>

#include "profile/profile.h"

namespace warpwhy::report {

/// A heading and a row for each launch, as in RFC 4180. A figure that the run lacks is an empty cell.
std::string csv_report(const profile::Profile& profile);

/// Quoted where it has to be. Text that a spreadsheet would take for a formula gets an apostrophe before it.
std::string csv_text(std::string_view text);

}  // namespace warpwhy::report
