#include "report/html/plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/page.h"

namespace warpwhy::report::html {
namespace {

// The picture's size, and the edges of the area within its axes.
constexpr double kPlotWidth = 440, kPlotHeight = 260;
constexpr double kPlotLeft = 52, kPlotRight = 424, kPlotTop = 26, kPlotBottom = 218;

/// A saved run may hold any number, and a scale must have an end.
double within_reason(double value) {
  constexpr double kLeast = 1e-9, kMost = 1e18;
  return value > kLeast ? std::min(value, kMost) : kLeast;
}

Node grid_line(double x1, double y1, double x2, double y2) {
  return tag("path.grid").set("d", fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x1, y1, x2, y2));
}

}  // namespace

double Scale::fraction(double value) const {
  const double share = is_logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
  return share > 0 ? std::min(share, 1.0) : 0;
}

std::string tick_text(double value) {
  std::string_view suffix;
  for (const std::string_view larger : {"k", "M", "G", "T"}) {
    if (value < 999.5) break;
    value /= 1000;
    suffix = larger;
  }
  return fmt::format("{:.3g}{}", value, suffix);
}

double round_step(double least) {
  const double power = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= least) return factor * power;
  }
  return 10 * power;
}

Scale linear_scale(std::string title, double highest, NumberText text) {
  constexpr double kMostSteps = 5;
  highest = highest > 0 ? within_reason(highest) : 1;
  const double step = round_step(highest / kMostSteps);
  const auto steps = static_cast<int>(std::ceil(highest / step));
  Scale scale{std::move(title), 0, steps * step};
  for (int at = 0; at <= steps; ++at) scale.ticks.push_back({at * step, at == 0 ? "0" : text(at * step)});
  return scale;
}

Scale logarithmic_scale(std::string title, double lowest, double highest, NumberText text) {
  constexpr int kMostLabels = 8;
  const auto first = static_cast<int>(std::floor(std::log10(within_reason(lowest))));
  const int last = std::max(first + 1, static_cast<int>(std::ceil(std::log10(within_reason(highest)))));
  Scale scale{std::move(title), std::pow(10, first), std::pow(10, last), true};
  for (int power = first; power <= last; power += 1 + (last - first) / kMostLabels) {
    scale.ticks.push_back({std::pow(10, power), text(std::pow(10, power))});
  }
  return scale;
}

Scale named_scale(std::string title, const std::vector<std::string>& names) {
  constexpr int kLongestName = 14, kColumnsAcross = 60;
  int widest = 1;
  for (const std::string& name : names) widest = std::max(widest, std::min(columns_of(name), kLongestName));
  Scale scale{std::move(title), -0.5, static_cast<double>(names.size()) - 0.5};
  for (size_t at = 0; at < names.size(); at += 1 + names.size() * (widest + 2) / kColumnsAcross) {
    scale.ticks.push_back({static_cast<double>(at), cut_to(names[at], kLongestName)});
  }
  return scale;
}

double Plot::across(double value) const { return std::lerp(kPlotLeft, kPlotRight, x_.fraction(value)); }
double Plot::down(double value) const { return std::lerp(kPlotBottom, kPlotTop, y_.fraction(value)); }

void Plot::add_line(const std::vector<PlotPoint>& points, std::string_view look) {
  std::string corners;
  for (const PlotPoint& point : points) {
    corners += fmt::format("{:.1f},{:.1f} ", across(point.x), down(point.y));
    if (!point.tip.empty()) add_dot(point, look);
  }
  lines_.add(tag("polyline").add_class(look).set("points", corners));
}

void Plot::add_dot(const PlotPoint& point, std::string_view look) {
  (point.look.empty() ? dots_ : marks_)
      .add(tag("circle", tag("title", point.tip))
               .add_class(look)
               .add_class(point.look)
               .set("cx", across(point.x))
               .set("cy", down(point.y))
               .set("r", point.look.empty() ? 3 : 5));
}

void Plot::add_label(const PlotPoint& point, std::string_view text) {
  constexpr double kBeside = 8, kBelow = 16, kAbove = -8;
  const bool to_the_left = x_.fraction(point.x) > 0.5;
  marks_.add(tag(to_the_left ? "text.label.end" : "text.label", text)
                 .set("x", across(point.x) + (to_the_left ? -kBeside : kBeside))
                 .set("y", down(point.y) + (y_.fraction(point.y) > 0.15 ? kBelow : kAbove)));
}

Node Plot::draw() const {
  Node svg = tag("svg.plot").set("viewBox", fmt::format("0 0 {} {}", kPlotWidth, kPlotHeight)).set("role", "img");
  svg.set("aria-label", fmt::format("{} against {}", y_.title, x_.title));
  for (const Scale::Tick& tick : y_.ticks) {
    const double y = down(tick.value);
    svg.add(grid_line(kPlotLeft, y, kPlotRight, y))
        .add(tag("text.end", tick.label).set("x", kPlotLeft - 6).set("y", y + 4));
  }
  for (const Scale::Tick& tick : x_.ticks) {
    const double x = across(tick.value);
    svg.add(grid_line(x, kPlotTop, x, kPlotBottom + 4))
        .add(tag("text.middle", tick.label).set("x", x).set("y", kPlotBottom + 17));
  }
  svg.add(tag("text", y_.title).set("x", kPlotLeft).set("y", kPlotTop - 12));
  svg.add(tag("text.middle", x_.title).set("x", (kPlotLeft + kPlotRight) / 2).set("y", kPlotHeight - 6));
  return svg.add(lines_).add(dots_).add(marks_);
}

std::string series_colour(size_t position) { return fmt::format("s{}", position % kMostCurves); }

Node legend_entry(std::string_view look, std::string_view name) { return tag("span", tag("i").add_class(look), name); }

Node curve_chart(Scale x, const std::string& y_title, const std::vector<Curve>& curves, NumberText text) {
  constexpr double kWidestLinearRange = 50;
  double lowest = HUGE_VAL, highest = 0;
  for (const Curve& curve : curves) {
    for (const PlotPoint& point : curve.points) {
      lowest = std::min(lowest, point.y);
      highest = std::max(highest, point.y);
    }
  }
  const bool is_wide = lowest > 0 && highest > kWidestLinearRange * lowest;
  Plot plot(std::move(x), is_wide ? logarithmic_scale(y_title + ", logarithmic", lowest, highest, text)
                                  : linear_scale(y_title, highest, text));
  Node legend("div.legend");
  for (size_t at = 0; at < curves.size(); ++at) {
    plot.add_line(curves[at].points, series_colour(at));
    legend.add(legend_entry(series_colour(at), curves[at].name));
  }
  return run_of(plot.draw(), curves.size() > 1 ? legend : Node());
}

}  // namespace warpwhy::report::html
