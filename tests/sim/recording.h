// What a real GPU gave for each instruction form. tests/conformance/record.py writes it, and describes the format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace warpwhy::sim {

struct RecordedForm {
  std::string text, ptx;
  uint32_t cases = 0;
  /// A result may be off by either of these. Both are zero for an exact instruction.
  uint64_t allowed_ulps = 0;
  double allowed_error = 0;
  std::vector<std::string> input_kinds, output_kinds;
  std::string inputs, outputs;  ///< A column of `cases` values for each kind.

  bool is_exact() const { return allowed_ulps == 0 && allowed_error == 0; }
};

/// Throws if the file is missing or damaged.
std::vector<RecordedForm> read_recording(const std::string& path);

/// The first few cases in which `outputs` is not what the form allows, as text; empty if there is none.
std::string describe_differences(const RecordedForm& form, const std::string& outputs);

}  // namespace warpwhy::sim
