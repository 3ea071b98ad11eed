#include "cli/rule_pages.h"

#include <algorithm>

#include "cli/installation.h"
#include "support/files.h"
#include "support/text.h"

namespace warpwhy::cli {
namespace {

/// A page opens with its title, and then says what the rule finds.
std::string first_sentence(const std::string& page) {
  const size_t start = std::min(page.find("\n\n"), page.size());
  std::string text(trim(std::string_view(page).substr(start, page.find("\n\n", start + 1) - start)));
  std::replace(text.begin(), text.end(), '\n', ' ');
  const size_t stop = text.find(". ");
  return stop == std::string::npos ? text : text.substr(0, stop + 1);
}

}  // namespace

std::vector<RulePage> read_rule_pages() {
  std::vector<RulePage> rules;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(rule_page_folder())) {
    if (entry.path().stem() == "README") continue;
    const std::string page = read_file(entry.path());
    rules.push_back({entry.path().stem(), first_sentence(page), page});
  }
  std::sort(rules.begin(), rules.end(), [](const RulePage& a, const RulePage& b) { return a.id < b.id; });
  return rules;
}

}  // namespace warpwhy::cli
