#pragma once

#include <string>
#include <vector>

#include "binary/bytes.h"

namespace warpwhy::binary {

/// The PTX that ptxas keeps in a cubin with line information, as Triton's has: one text, or none.
///
/// ptxas blanks the text's source positions, so they are put back from the machine code's. An instruction that left no
/// machine code, or that comes from a file of Triton's own, gets the position of the one before it.
std::vector<std::string> read_embedded_ptx(Bytes cubin);

}  // namespace warpwhy::binary
