// stream-race: work in two streams, or work and the host, touch the same bytes, one writes, and nothing orders them.
#include "record/fields.h"
#include "rules/faults.h"

namespace warpwhy::rules {
namespace {

using record::Deed;
using record::RacingWork;
using record::StreamRace;
using record::StreamRaceKind;

const char* verb_of(const RacingWork& work) {
  return enum_names(record::Type<Deed>{}).at(static_cast<size_t>(work.deed));
}

Phrase stream_noun(const RacingWork& work) {
  return work.stream == 0 ? "the default stream" : Phrase("stream {stream}", work.stream);
}

Phrase raced_byte(const StreamRace& race) {
  return Phrase("byte {offset} of {}", as_count(race.offset), allocation_noun(race.allocation, record::Space::kGlobal));
}

void label_work(const record::Profile& profile, const RacingWork& work, const Phrase& text, Draft& finding) {
  const record::SourceLine line = record::host_line(profile, work.host_site);
  if (!line.file.empty() && line != finding.source) finding.related.push_back({line, text});
}

Draft explain_refill(const record::Profile& profile, const StreamRace& race) {
  const RacingWork& work = race.earlier;
  const bool has_line = race.later.host_site >= 0;
  const bool is_same = race.kind == StreamRaceKind::kSameValue;
  Draft finding{.source = record::host_line(profile, has_line ? race.later.host_site : work.host_site)};
  finding.message =
      Phrase("the host {} memory that {} {work} may still be reading",
             is_same ? "writes the same values again to" : "overwrites", has_line ? "the" : "this", work.name);
  finding.evidence = {Phrase("The host writes {} before it has waited for that work, in {}.{}", raced_byte(race),
                             stream_noun(work),
                             is_same ? "" : " The call that starts it returns at once, so it may get the new values.")};
  label_work(profile, work, "started here, and not waited for", finding);
  finding.fix =
      "Record an event after that work, and call cudaEventSynchronize before writing. To keep the overlap, take turns "
      "between two buffers, each with its own event.";
  return finding;
}

Phrase ordering_fix(const StreamRace& race) {
  if (race.kind == StreamRaceKind::kSameValue) {
    return "This is harmless as long as the values are equal. To be strict, give each stream a buffer of its own.";
  }
  Phrase fix =
      "Call cudaEventRecord after the first, and cudaStreamWaitEvent in the other stream before the second; in a "
      "graph, add that edge. Or put both in one stream.";
  if (race.earlier.stream == 0 || race.later.stream == 0) {
    fix += " A stream made with cudaStreamNonBlocking does not synchronise with the default stream";
    fix += race.earlier.name == "memset" ? ", and cudaMemset returns before it has finished." : ".";
  }
  return fix;
}

Draft explain_streams(const record::Profile& profile, const StreamRace& race) {
  const RacingWork &first = race.earlier, &second = race.later;
  const bool is_same = race.kind == StreamRaceKind::kSameValue;
  Draft finding{.source = record::host_line(profile, second.host_site)};
  finding.message =
      is_same
          ? Phrase("this {work} writes the same values as the {other_work} in another stream", second.name, first.name)
          : Phrase("this {work} races with the {other_work} in another stream", second.name, first.name);
  finding.evidence = {Phrase("In {} it {verb} {}, which the other {other_verb} in {other}. Nothing orders the two{}.",
                             stream_noun(second), verb_of(second), raced_byte(race), verb_of(first), stream_noun(first),
                             is_same ? "" : ", so the result can depend on which comes first")};
  label_work(profile, first, Phrase("the other {other_work}", first.name), finding);
  finding.fix = ordering_fix(race);
  return finding;
}

Draft explain_dependent_launch(const record::Profile& profile, const StreamRace& race) {
  Draft finding{.source = record::host_line(profile, race.later.host_site),
                .message = Phrase("this {work} races with the {other_work} that it may overlap", race.later.name,
                                  race.earlier.name)};
  finding.evidence = {
      Phrase("It is a programmatic dependent launch. Before any griddepcontrol.wait it {verb} {}, which the "
             "launch before it {other_verb}.",
             verb_of(race.later), raced_byte(race), verb_of(race.earlier))};
  label_work(profile, race.earlier, "the launch before it", finding);
  finding.fix = "Call cudaGridDependencySynchronize() in the later kernel, before its first access to that memory.";
  return finding;
}

Draft explain_stream_race(const record::Profile& profile, const StreamRace& race) {
  Draft finding = race.later.name.empty()                    ? explain_refill(profile, race)
                  : race.earlier.stream == race.later.stream ? explain_dependent_launch(profile, race)
                                                             : explain_streams(profile, race);
  finding.severity = race.kind == StreamRaceKind::kSameValue ? Severity::kNote : Severity::kError;
  label_allocation(profile, race.allocation, finding);
  return finding;
}

/// The two lines, in either order. A race with the host goes by the work's alone, as the host's is not always known.
auto lines_of(const record::Profile& profile, const StreamRace& race) {
  const auto place = [&](const RacingWork& work) {
    return std::pair(work.name.empty() ? record::SourceLine{} : record::host_line(profile, work.host_site), work.name);
  };
  const auto first = place(race.earlier), second = place(race.later);
  return std::pair(std::min(first, second), std::max(first, second));
}

}  // namespace

void check_stream_race(const Run& run, Findings& findings) {
  std::vector<StreamRace> merged;
  std::map<decltype(lines_of(run.profile, {})), size_t> positions;
  // An error tells more than a note, and one with the host's line more than one without.
  const auto rank = [](const StreamRace& race) {
    return std::pair(race.kind == StreamRaceKind::kConflict, race.later.host_site >= 0);
  };
  for (StreamRace race : run.profile.stream_races) {
    if (race.kind == StreamRaceKind::kAfterFree) continue;
    const auto [position, is_new] = positions.emplace(lines_of(run.profile, race), merged.size());
    if (is_new) {
      merged.push_back(std::move(race));
      continue;
    }
    StreamRace& kept = merged[position->second];
    if (rank(race) > rank(kept)) std::swap(race, kept);
    if (race.kind != kept.kind) continue;
    kept.launches.insert(kept.launches.end(), race.launches.begin(), race.launches.end());
    kept.count += race.count;
  }
  for (const StreamRace& race : merged) {
    Draft finding = explain_stream_race(run.profile, race);
    if (race.count > 1 && !race.later.name.empty())
      finding.add_evidence({"This is the first of {races} like it.", as_count(race.count)});
    finding.launches = race.launches;
    std::erase(finding.launches, -1);
    findings.add(finding);
  }
}

}  // namespace warpwhy::rules
