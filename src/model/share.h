#pragma once

namespace warpwhy::model {

/// Zero where there is no whole.
inline double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace warpwhy::model
