#include "report/html/document.h"

#include <fmt/core.h>

#include "report/html/parts.h"
#include "report/page.h"

namespace warpwhy::report::html {
namespace {

// The empty icon keeps browsers from asking for one.
constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="warpwhy">
<link rel="icon" href="data:,">
)";

Node basis_key() {
  const auto entry = [](std::string_view basis, std::string_view meaning) {
    return tag("p", basis_tags(basis), " ", meaning);
  };
  return tag("footer", entry("counted", "while the code ran"), entry("predicted", "by warpwhy's model of the GPU"),
             entry("measured", "on a real GPU"), entry("calculated", "from the GPU's specifications"));
}

}  // namespace

Document::Document(std::string_view kind, std::string_view subject) : kind_(kind) {
  constexpr int kLongestSubject = 200;
  subject_ = cut_to(subject, kLongestSubject);
}

void Document::add_section(std::string_view id, std::string_view heading, const Node& content) {
  if (!content.has_content()) return;
  links_.add(link_to(id, run_of(heading)));
  sections_.add(tag("section", tag("h2", heading), content).set("id", id));
}

std::string Document::text() const {
  const Node brand = link_to("top", run_of("warp", tag("b", "why"))).add_class("brand");
  const Node title = run_of(tag("p.kind", kind_), tag("h1", subject_));
  const Node body = tag("body", tag("nav", tag("div", brand, links_)),
                        tag("main", tag("header", title, opening_), sections_, basis_key()));
  return fmt::format("{}{}\n<style>\n{}</style>\n</head>\n{}\n</html>\n", kHead,
                     tag("title", subject_, " - warpwhy").markup(), style_sheet(), body.markup());
}

}  // namespace warpwhy::report::html
