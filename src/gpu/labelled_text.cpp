#include "gpu/labelled_text.h"

#include <algorithm>
#include <cctype>

#include "support/error.h"
#include "support/text.h"
#include "support/unicode.h"

namespace warpwhy::gpu {
namespace {

constexpr std::string_view kDigits = "0123456789";

void skip_any_of(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view take_any_of(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::string on_one_line(std::string_view text) {
  std::string line;
  while (!text.empty()) {
    char32_t character = take_character(text);
    if (character <= U' ' || character == U'\u00A0') character = U' ';
    if (character == U'\u201C' || character == U'\u201D') character = U'"';
    if (character != U' ' || !line.ends_with(' ')) append_character(line, character);
  }
  return line;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::optional<std::string_view> text_after(std::string_view text, Labels labels) {
  for (const std::string_view label : labels) {
    const size_t at = text.find(label);
    if (at == std::string_view::npos) continue;
    text.remove_prefix(at + label.size());
    skip_any_of(text, ": ");
    return text;
  }
  return std::nullopt;
}

std::optional<double> leading_number(std::string_view text, std::initializer_list<Unit> units) {
  const std::string_view written = take_any_of(text, "0123456789.,");
  if (written.empty()) return std::nullopt;
  const std::optional<double> number = parse_number<double>(written);
  if (!number) fail("'{}' is not a number as deviceQuery prints one", written);
  if (units.size() == 0) return number;
  skip_any_of(text, " -");
  for (const Unit& unit : units) {
    if (text.starts_with(unit.name)) return *number * unit.factor;
  }
  fail("expected a unit such as {} after '{}'", units.begin()->name, written);
}

std::vector<double> leading_numbers(std::string_view text, size_t count) {
  std::vector<double> numbers;
  while (numbers.size() < count) {
    skip_any_of(text, " ,x()/");
    const std::optional<double> number = parse_number<double>(take_any_of(text, kDigits));
    if (!number) return {};
    numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace warpwhy::gpu
