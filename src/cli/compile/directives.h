// A source file's preprocessor lines, found without preprocessing it, so that single ones can be replaced.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpwhy::cli {

struct Directive {
  std::string keyword;        ///< "define".
  std::string rest;           ///< On one line and trimmed, without comments.
  size_t begin = 0, end = 0;  ///< Of `rest` in the text.
};

class DirectiveEditor {
 public:
  /// From a file's bytes, in any encoding and with any line endings that the compiler is given.
  explicit DirectiveEditor(std::string_view bytes);

  const std::vector<Directive>& directives() const { return directives_; }
  /// Puts `rest` in place of a directive's own. Every line keeps its number.
  void replace(size_t directive, std::string rest) { replacements_.at(directive) = std::move(rest); }
  std::string edited() const;

 private:
  std::string text_;
  std::string code_;  ///< The same with spaces for comments.
  std::vector<Directive> directives_;
  std::vector<std::string> replacements_;  ///< Empty for none.
};

/// The letters, digits and underscores that `text` begins with.
std::string_view leading_identifier(std::string_view text);

}  // namespace warpwhy::cli
