// Replays on the simulator what a real GPU was recorded to give for each instruction form.
#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "sim/float_environment.h"
#include "sim/instructions/families.h"
#include "sim/kernel_runner.h"
#include "sim/recording.h"

namespace warpwhy::sim {
namespace {

const std::filesystem::path kConformanceFolder = WARPWHY_SOURCE_DIR "/tests/conformance";

std::vector<std::string> form_families() {
  std::set<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(kConformanceFolder / "forms"))
    names.insert(file.path().stem());
  return {names.begin(), names.end()};
}

std::vector<RecordedForm> recorded_forms(const std::string& family) {
  return read_recording(kConformanceFolder / "recorded" / (family + ".zst"));
}

std::string simulated_outputs(const RecordedForm& form, Vectors vectors) {
  // As in tests/conformance/forms.py.
  constexpr uint32_t kBlockThreads = 64;
  constexpr uint64_t kCellBytes = 16;
  KernelRunner runner(form.ptx, {.vectors = vectors});
  const Region inputs = runner.allocate(form.inputs.size() + 1);
  std::memcpy(inputs.data, form.inputs.data(), form.inputs.size());
  const Region outputs = runner.allocate(form.outputs.size());
  const Region cells = runner.allocate(form.cases * kCellBytes);
  const KernelRun run = runner.run("form", {form.cases / kBlockThreads}, {kBlockThreads},
                                   {inputs.address, outputs.address, cells.address});
  if (run.abort != Abort::kNone || !run.bad_accesses.empty()) fail("the kernel did not end well");
  return {reinterpret_cast<const char*>(outputs.data), outputs.bytes};
}

std::string replay_problems(const RecordedForm& form) {
  try {
    const std::string outputs = simulated_outputs(form, Vectors::kPortable);
    for (const Vectors vectors : {Vectors::kAvx2, Vectors::kAvx512}) {
      if (vectors <= host_vectors() && outputs != simulated_outputs(form, vectors))
        return "the results with vector instructions differ from the portable ones";
    }
    return describe_differences(form, outputs);
  } catch (const Error& error) {
    return error.what();
  }
}

class Conformance : public testing::TestWithParam<std::string> {};

TEST_P(Conformance, MatchesTheGpu) {
  const std::vector<RecordedForm> forms = recorded_forms(GetParam());
  ASSERT_FALSE(forms.empty());
  for (const RecordedForm& form : forms) {
    const std::string problems = replay_problems(form);
    if (!problems.empty()) ADD_FAILURE() << form.text << ": " << problems;
  }
}

INSTANTIATE_TEST_SUITE_P(Families, Conformance, testing::ValuesIn(form_families()),
                         [](const auto& family) { return family.param; });

TEST(Arithmetic, IgnoresAndKeepsTheHostsFloatSettings) {
  const std::vector<RecordedForm> forms = recorded_forms("float");
  const DefaultFloatEnvironment restored_afterwards;
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#endif
  for (const RecordedForm& form : forms) EXPECT_EQ(replay_problems(form), "") << form.text;
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
}

TEST(Arithmetic, RefusesWhatItCannotMatch) {
  for (const std::string instruction : {"bfe.s32 %r, %r, 32, 8", "bfi.b32 %r, %r, %r, 20, 32",
                                        "fma.rn.oob.f16x2 %r, %r, %r, %r", "add.wide.s32 %r, %r, %r"}) {
    RecordedForm form{.cases = 64, .outputs = "0"};
    form.ptx = ".version 8.5\n.target sm_90\n.address_size 64\n.visible .entry form() {\n.reg .b32 %r;\n" +
               instruction + ";\nret;\n}\n";
    EXPECT_NE(replay_problems(form).find(instruction.substr(0, instruction.find(' '))), std::string::npos)
        << instruction;
  }
}

TEST(Recordings, CoverEveryArithmeticOpcode) {
  std::string all_forms;
  for (const std::string& family : form_families()) {
    for (const RecordedForm& form : recorded_forms(family)) all_forms += " " + form.text;
  }
  for (const Opcode& opcode : arithmetic_opcodes()) {
    EXPECT_NE(all_forms.find(" " + std::string(opcode.name) + "."), std::string::npos) << opcode.name;
  }
}

TEST(Recordings, NoticeAWrongBit) {
  for (const char* family : {"integer", "approximate"}) {
    const RecordedForm form = recorded_forms(family).front();
    std::string outputs = form.outputs;
    outputs[0] ^= form.is_exact() ? 1 : 4;
    EXPECT_NE(describe_differences(form, outputs), "") << form.text;
  }
}

}  // namespace
}  // namespace warpwhy::sim
