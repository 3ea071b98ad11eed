#pragma once

#define BLOCK 256  // Plain, and in a header.
