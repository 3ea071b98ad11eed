// libFuzzer's entry points. $WARPWHY_FUZZ_TARGET names the reader, and the last argument is its corpus.
#include <algorithm>
#include <cstdlib>

#include "fuzz/mutation.h"
#include "fuzz/targets.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"

namespace warpwhy::fuzz {
namespace {

Target chosen_target;

/// Without a choice, lists the targets and ends.
void choose_target() {
  const std::string name = environment_variable("WARPWHY_FUZZ_TARGET").value_or("");
  for (const Target& target : all_targets()) {
    if (name.empty()) fmt::print("{}\n", target.name);
    if (target.name == name) chosen_target = target;
  }
  if (name.empty()) std::exit(0);
  if (chosen_target.read == nullptr) fail("there is no target {}", name);
}

void add_seeds(const std::filesystem::path& corpus) {
  int number = 0;
  for (const std::string& seed : chosen_target.seeds()) write_file(corpus / fmt::format("seed{}", ++number), seed);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's own names.
extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  choose_target();
  if (const char* last = (*argv)[*argc - 1]; std::filesystem::is_directory(last)) add_seeds(last);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  accepts(chosen_target, {data, data + size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  const unsigned one_in = chosen_target.is_text ? 4 : 2;
  if (seed % one_in == 0) return LLVMFuzzerMutate(data, size, room);
  const std::string changed = mutate({data, data + size}, chosen_target.is_text, seed);
  return changed.copy(reinterpret_cast<char*>(data), room);
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace warpwhy::fuzz
