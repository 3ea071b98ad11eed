// HTML and SVG that cannot be written unescaped: names are literals of ours, and every other string becomes text.
#pragma once

#include <string>
#include <string_view>

namespace warpwhy::report::html {

/// An element, or a run of text and elements.
class Node {
 public:
  Node() = default;
  /// `selector` is a literal: the tag and its classes, as in "div.card.wide".
  explicit Node(const char* selector);

  Node& set(const char* attribute, std::string_view value);
  Node& set(const char* attribute, double value);
  Node& add_class(std::string_view name);
  /// Gives a CSS variable a fraction, which is held between 0 and 1.
  Node& set_fraction(const char* variable, double fraction);

  Node& add(std::string_view text);
  Node& add(const Node& child);

  bool has_content() const { return !content_.empty(); }
  std::string markup() const;

 private:
  void append_to(std::string& markup) const;

  std::string_view tag_;
  std::string classes_, variables_, attributes_, content_;
};

/// An element with this content, each part of which is text or a Node.
template <class... Parts>
Node tag(const char* selector, const Parts&... parts) {
  Node node(selector);
  (node.add(parts), ...);
  return node;
}

/// The parts with no element around them.
template <class... Parts>
Node run_of(const Parts&... parts) {
  return tag("", parts...);
}

}  // namespace warpwhy::report::html
