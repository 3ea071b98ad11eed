// A kernel that is compiled while the program runs has lines in a text that the user never sees as a file. Mostly that
// text is a string in one of the user's files, and that is where findings should point.
#pragma once

#include <filesystem>

#include "record/profile.h"

namespace warpwhy::workflow {

/// Removes old texts from where they are kept, in the cache, and returns that folder; empty if there is none. The first
/// program that needs it makes it.
std::filesystem::path prune_generated_folder();

/// Moves each line of such a text to the line of the user's that it was made from, where there is one. The host's lines
/// must be known already.
void trace_generated_lines(record::Profile& profile);

}  // namespace warpwhy::workflow
