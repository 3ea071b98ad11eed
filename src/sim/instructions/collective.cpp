// The instructions that lanes of a warp execute together. All have the operands of CollectiveSlot.
#include <algorithm>
#include <bit>

#include "sim/exec/core.h"
#include "sim/instructions/collective.h"
#include "sim/instructions/families.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

using LaneValues = std::array<uint32_t, kLanes>;

/// The results are written last, because they may be the sources' own registers.
void write_results(const Step& step, const LaneValues& values, Mask predicate) {
  write_lanes<uint32_t>(step, kResult, [&](int lane) { return values[lane]; });
  write_predicate(step, kPredicateResult, predicate);
}

/// Calls `visit(lanes, members)` for each set of lanes that name the same members, with those of them that are there.
template <class Visit>
void for_each_member_group(const Step& step, Visit visit) {
  const auto* members = step.in<Mask>(kMembers);
  for (Mask rest = step.mask; rest != 0;) {
    const Mask named = members[std::countr_zero(rest)];
    const Mask alike = lanes_where([&](int lane) { return members[lane] == named; });
    visit(rest & alike, step.mask & named);
    rest &= ~alike;
  }
}

template <void (*Collective)(const Step&)>
void vectorised(const Step& step) {
  with_host_vectors([&](auto /*isa*/) { Collective(step); });
}

enum class Shuffle : uint8_t { kUp, kDown, kButterfly, kIndex };

/// Returns the lanes whose source is in range.
template <Shuffle Mode>
Mask find_sources(const Step& step, std::array<int32_t, kLanes>& sources) {
  const auto* distances = step.in<int32_t>(kSecond);
  const auto* controls = step.in<int32_t>(kThird);
  Mask in_range = 0;
#pragma GCC ivdep
  for (int lane = 0; lane < kLanes; ++lane) {
    const int distance = distances[lane] & 31;
    const int segment_bits = (controls[lane] >> 8) & 31;
    const int first = lane & segment_bits;
    const int bound = first | (controls[lane] & 31 & ~segment_bits);
    int source = first | (distance & ~segment_bits);
    if (Mode == Shuffle::kUp) source = lane - distance;
    if (Mode == Shuffle::kDown) source = lane + distance;
    if (Mode == Shuffle::kButterfly) source = lane ^ distance;
    const bool is_valid = Mode == Shuffle::kUp ? source >= bound : source <= bound;
    sources[lane] = is_valid ? source : lane;
    in_range |= kLaneBit[lane] & -static_cast<Mask>(is_valid);
  }
  return in_range;
}

/// The flags are the mode too.
template <Shuffle Mode>
void shuffle(const Step& step) {
  const auto* data = step.in<uint32_t>(kFirst);
  std::array<int32_t, kLanes> sources;
  const Mask in_range = find_sources<Mode>(step, sources);
  // What a lane that takes no part gives is undefined. Zero at least does not depend on the host.
  LaneValues offered;
  for (int lane = 0; lane < kLanes; ++lane) offered[lane] = data[lane] & lane_select<uint32_t>(step.mask, lane);
  LaneValues values;
  for (int lane = 0; lane < kLanes; ++lane) values[lane] = offered[sources[lane]];
  write_results(step, values, in_range);
}

enum class Vote : uint8_t { kAll, kAny, kUniform, kBallot };

void vote(const Step& step) {
  const auto mode = static_cast<Vote>(step.op->flags);
  const Mask ayes = lanes_where([votes = step.in<int32_t>(kFirst)](int lane) { return votes[lane] < 0; });
  LaneValues ballots{};
  Mask holds = 0;
  for_each_member_group(step, [&](Mask lanes, Mask members) {
    const Mask ballot = ayes & members;
    for (int lane = 0; lane < kLanes; ++lane) ballots[lane] |= ballot & lane_select<uint32_t>(lanes, lane);
    const bool result = mode == Vote::kAny ? ballot != 0 : ballot == members || (mode == Vote::kUniform && ballot == 0);
    if (result) holds |= lanes;
  });
  write_results(step, ballots, holds);
}

/// The flags are 1 for match.all.
void match(const Step& step) {
  const auto* low = step.in<uint32_t>(kFirst);
  const auto* high = step.in<uint32_t>(kSecond);
  LaneValues equals{};
  Mask all_equal = 0;
  for_each_lane(step.mask, [&](int lane) {
    const Mask members = step.mask & step.in<Mask>(kMembers)[lane];
    const auto differences = [&](int other) { return (low[other] ^ low[lane]) | (high[other] ^ high[lane]); };
    equals[lane] = members & lanes_where([&](int other) { return differences(other) == 0; });
    if (equals[lane] == members) all_equal |= kLaneBit[lane];
    if (step.op->flags == 1 && equals[lane] != members) equals[lane] = 0;
  });
  write_results(step, equals, all_equal);
}

enum class Reduction : uint8_t { kAdd, kAnd, kOr, kXor, kMin, kMax, kSignedMin, kSignedMax };

uint32_t reduce_two(Reduction reduction, uint32_t a, uint32_t b) {
  switch (reduction) {
    case Reduction::kAdd: return a + b;
    case Reduction::kAnd: return a & b;
    case Reduction::kOr: return a | b;
    case Reduction::kXor: return a ^ b;
    case Reduction::kMin: return std::min(a, b);
    case Reduction::kMax: return std::max(a, b);
    case Reduction::kSignedMin: return std::min(static_cast<int32_t>(a), static_cast<int32_t>(b));
    default: return std::max(static_cast<int32_t>(a), static_cast<int32_t>(b));
  }
}

void reduce(const Step& step) {
  const auto* data = step.in<uint32_t>(kFirst);
  LaneValues totals{};
  for_each_member_group(step, [&](Mask lanes, Mask members) {
    if (members == 0) return;
    uint32_t total = data[std::countr_zero(members)];
    for_each_lane(members & (members - 1),
                  [&](int lane) { total = reduce_two(static_cast<Reduction>(step.op->flags), total, data[lane]); });
    for_each_lane(lanes, [&](int lane) { totals[lane] = total; });
  });
  write_results(step, totals, 0);
}

void elect(const Step& step) {
  LaneValues leaders{};
  Mask elected = 0;
  for_each_member_group(step, [&](Mask lanes, Mask members) {
    elected |= members & -members;
    for_each_lane(lanes, [&](int lane) { leaders[lane] = std::countr_zero(members); });
  });
  write_results(step, leaders, elected);
}

void synchronise_lanes(const Step& step) {
  for_each_member_group(step, [&](Mask /*lanes*/, Mask members) {
    step.warp->core->observers.tell_in_order(&Observer::on_warp_sync, *step.warp, members);
  });
}

struct ActiveMaskBody {
  template <class Isa>
  static void run(const Step& step) {
    write_lanes<uint32_t>(step, 0, [&](int /*lane*/) { return step.mask; });
  }
};

void emit_active_mask(Decoder& decoder, Value result) {
  const Typed typed{result, Form::kUnsigned32};
  decoder.emit_op({.handlers = scalar_handlers<ActiveMaskBody>(), .destinations = {&typed, 1}});
}

struct Collective {
  void (*run)(const Step&);
  uint32_t flags = 0;
  std::optional<Value> result, predicate_result;
  Value first = Value::constant(0), second = Value::constant(0), third = Value::constant(0);
};

/// The members are the last operand. The old forms without .sync have none, and take the lanes that are there.
void emit_collective(Decoder& decoder, const Collective& collective) {
  Value members = decoder.operand(decoder.operand_count() - 1);
  if (!decoder.take("sync")) emit_active_mask(decoder, members = decoder.temporary(Form::kUnsigned32));
  const std::array<Typed, 2> results{
      {{collective.result.value_or(decoder.temporary(Form::kUnsigned32)), Form::kUnsigned32},
       {collective.predicate_result.value_or(decoder.temporary(Form::kPredicate)), Form::kPredicate}}};
  const std::array<Typed, 4> sources{{{collective.first, Form::kUnsigned32},
                                      {collective.second, Form::kUnsigned32},
                                      {collective.third, Form::kUnsigned32},
                                      {members, Form::kUnsigned32}}};
  decoder.counts_as(Work::kWarpCollective);
  decoder.builder()
      .end_segment(Exit::kCollective, {.destinations = results, .sources = sources, .flags = collective.flags})
      .collective = collective.run;
}

/// For results written `d` or `d|p`.
Collective with_result_pair(Decoder& decoder, void (*run)(const Step&)) {
  Collective collective{.run = run, .result = decoder.part(0, 0)};
  if (decoder.part_count(0) > 1) collective.predicate_result = decoder.part(0, 1);
  return collective;
}

int take_mode(Decoder& decoder, std::initializer_list<std::string_view> modes) {
  const std::optional<int> mode = decoder.take_one_of(modes);
  if (!mode) decoder.unsupported();
  return *mode;
}

void decode_shfl(Decoder& decoder) {
  constexpr std::array kModes{&vectorised<shuffle<Shuffle::kUp>>, &vectorised<shuffle<Shuffle::kDown>>,
                              &vectorised<shuffle<Shuffle::kButterfly>>, &vectorised<shuffle<Shuffle::kIndex>>};
  const int mode = take_mode(decoder, {"up", "down", "bfly", "idx"});
  Collective collective = with_result_pair(decoder, kModes[mode]);
  collective.flags = mode;
  decoder.take("b32");
  collective.first = decoder.operand(1);
  collective.second = decoder.operand(2);
  collective.third = decoder.operand(3);
  emit_collective(decoder, collective);
}

uint32_t all_ones_if(bool predicate) { return -static_cast<uint32_t>(predicate); }

void decode_vote(Decoder& decoder) {
  const auto mode = static_cast<Vote>(take_mode(decoder, {"all", "any", "uni", "ballot"}));
  decoder.take_type();
  Collective collective{
      .run = vectorised<vote>, .flags = static_cast<uint32_t>(mode), .first = decoder.temporary(Form::kUnsigned32)};
  (mode == Vote::kBallot ? collective.result : collective.predicate_result) = decoder.operand(0);
  decoder.emit<all_ones_if>({collective.first, decoder.operand(1)});
  emit_collective(decoder, collective);
}

uint32_t upper_word(uint64_t value) { return static_cast<uint32_t>(value >> 32); }

void decode_match(Decoder& decoder) {
  Collective collective = with_result_pair(decoder, vectorised<match>);
  collective.flags = take_mode(decoder, {"any", "all"});
  collective.first = decoder.operand(1);
  if (decoder.take_type() == ptx::Type::kB64) {
    collective.second = decoder.temporary(Form::kUnsigned32);
    decoder.emit_scalar<upper_word>({collective.second, decoder.operand(1)});
  }
  emit_collective(decoder, collective);
}

void decode_redux(Decoder& decoder) {
  auto reduction = static_cast<uint32_t>(take_mode(decoder, {"add", "and", "or", "xor", "min", "max"}));
  const ptx::Type type = decoder.take_type();
  if (ptx::is_float(type)) decoder.unsupported();
  if (ptx::is_signed(type) && reduction >= static_cast<uint32_t>(Reduction::kMin)) reduction += 2;
  emit_collective(decoder,
                  {.run = reduce, .flags = reduction, .result = decoder.operand(0), .first = decoder.operand(1)});
}

void decode_elect(Decoder& decoder) { emit_collective(decoder, with_result_pair(decoder, elect)); }

void decode_activemask(Decoder& decoder) {
  decoder.take("b32");
  emit_active_mask(decoder, decoder.operand(0));
}

constexpr std::array<Opcode, 6> kCollectiveOpcodes{{
    {"shfl", decode_shfl},
    {"vote", decode_vote},
    {"match", decode_match},
    {"redux", decode_redux},
    {"elect", decode_elect},
    {"activemask", decode_activemask},
}};

}  // namespace

std::array<int32_t, kLanes> shuffle_sources(const Step& step) {
  constexpr std::array kFinders{&find_sources<Shuffle::kUp>, &find_sources<Shuffle::kDown>,
                                &find_sources<Shuffle::kButterfly>, &find_sources<Shuffle::kIndex>};
  std::array<int32_t, kLanes> sources;
  kFinders[step.op->flags](step, sources);
  return sources;
}

void decode_warp_barrier(Decoder& decoder) {
  emit_collective(decoder, {.run = synchronise_lanes});
  decoder.counts_as(Work::kMove);
}

void emit_warp_meeting(Decoder& decoder) {
  const std::array<Typed, 2> results{{{decoder.temporary(Form::kUnsigned32), Form::kUnsigned32},
                                      {decoder.temporary(Form::kPredicate), Form::kPredicate}}};
  std::array<Typed, 4> sources;
  sources.fill({Value::constant(kAllLanes), Form::kUnsigned32});
  decoder.builder().end_segment(Exit::kCollective, {.destinations = results, .sources = sources}).collective =
      synchronise_lanes;
}

std::span<const Opcode> collective_opcodes() { return kCollectiveOpcodes; }

}  // namespace warpwhy::sim
