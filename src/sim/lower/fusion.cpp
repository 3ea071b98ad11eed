// The rule, read from what ptxas 13.0 emits: a product is fused if every use of it, also through `mov` and `neg`, is
// such a sum in the same basic block with the same .ftz. Of two products in a sum, one with a single use goes first,
// and otherwise the left one.
#include "sim/lower/fusion.h"

#include <algorithm>

#include "sim/instructions/families.h"
#include "sim/lower/function_builder.h"

namespace warpwhy::sim {
namespace {

/// The type of a floating-point operation on two sources that names no rounding.
std::optional<ptx::Type> unrounded_type(const ptx::Instruction& instruction) {
  std::optional<ptx::Type> type;
  for (const ptx::Modifier& modifier : instruction.modifiers) {
    if (modifier == "ftz" || modifier == "sat") continue;
    type = modifier.type;
    if (!type || !ptx::is_float(*type)) return std::nullopt;
  }
  return instruction.operands.size() == 3 ? type : std::nullopt;
}

class FusionFinder {
 public:
  FusionFinder(const ptx::Body& body, const std::vector<int>& mentions) : body_(body), mentions_(mentions) {}

  Fusions find() {
    std::set<int> block_starts;
    for (const ptx::Label& label : body_.labels) block_starts.insert(label.instruction);
    for (int index = 0; index < static_cast<int>(body_.instructions.size()); ++index) {
      if (block_starts.contains(index)) end_block();
      const std::string_view opcode = body_.instructions[index].opcode;
      visit(index);
      if (opcode == "bra" || opcode == "brx" || opcode == "call" || opcode == "ret" || opcode == "exit") end_block();
    }
    end_block();
    for (const bool single_uses : {true, false}) {
      for (const Use& use : uses_) {
        const Product& product = products_[use.how.product];
        if (!product.is_needed && (product.uses.size() == 1) == single_uses) try_to_fuse(product);
      }
    }
    return std::move(fusions_);
  }

 private:
  struct Use {
    int sum;
    FusedSum how;
  };
  struct Product {
    std::vector<Use> uses;
    bool is_needed = false;  ///< By itself, rounded.
  };
  /// A register that holds a product.
  struct Holder {
    int product = 0;
    bool negated = false;
  };
  /// What the block so far has done with a register.
  struct Mentions {
    int count = 0;
    bool read_first = false;  ///< So a loop may bring its last value round.
  };

  void visit(int index) {
    const ptx::Instruction& instruction = body_.instructions[index];
    const std::vector<ptx::Operand>& operands = instruction.operands;
    const bool writes = !operands.empty() && operands[0].kind == ptx::Operand::Kind::kRegister;
    const bool always_writes = writes && !instruction.guard;
    std::optional<Holder> result;
    for (size_t at = always_writes ? 1 : 0; at < operands.size(); ++at) {
      const Holder* holder = read(operands[at]);
      if (holder == nullptr) continue;
      if (at > 0 && is_sum_for(instruction, holder->product)) {
        uses_.push_back({index, {holder->product, static_cast<int>(at), holder->negated}});
        note_use(uses_.back());
      } else if (always_writes && (instruction.opcode == "mov" || instruction.opcode == "neg")) {
        result = Holder{holder->product, holder->negated != (instruction.opcode == "neg")};
      } else {
        products_[holder->product].is_needed = true;
      }
    }
    if (!always_writes) return;
    if (instruction.opcode == "mul" && unrounded_type(instruction) && !instruction.has("sat")) result = Holder{index};
    ++in_block_[operands[0].index].count;
    holders_.erase(operands[0].index);
    if (result) holders_[operands[0].index] = *result;
  }

  /// A product inside a vector is needed as it is.
  Holder* read(const ptx::Operand& operand) {
    for (const ptx::Operand& part : operand.parts) {
      if (const Holder* holder = read(part)) products_[holder->product].is_needed = true;
    }
    if (operand.kind != ptx::Operand::Kind::kRegister) return nullptr;
    Mentions& mentions = in_block_[operand.index];
    if (mentions.count++ == 0) mentions.read_first = true;
    const auto found = holders_.find(operand.index);
    return found == holders_.end() ? nullptr : &found->second;
  }

  bool is_sum_for(const ptx::Instruction& sum, int product) const {
    const ptx::Instruction& mul = body_.instructions[product];
    return (sum.opcode == "add" || sum.opcode == "sub") && unrounded_type(sum) == unrounded_type(mul) &&
           sum.has("ftz") == mul.has("ftz");
  }

  void note_use(const Use& use) {
    Product& product = products_[use.how.product];
    if (!product.uses.empty() && product.uses.back().sum == use.sum) product.is_needed = true;
    product.uses.push_back(use);
  }

  void end_block() {
    for (const auto& [reg, holder] : std::exchange(holders_, {})) {
      const Mentions& mentions = in_block_[reg];
      if (mentions.read_first || mentions.count != mentions_[reg]) products_[holder.product].is_needed = true;
    }
    in_block_.clear();
  }

  void try_to_fuse(const Product& product) {
    const auto is_taken = [&](const Use& use) { return fusions_.sums.contains(use.sum); };
    if (std::any_of(product.uses.begin(), product.uses.end(), is_taken)) return;
    for (const Use& use : product.uses) fusions_.sums[use.sum] = use.how;
    fusions_.products.insert(product.uses[0].how.product);
  }

  const ptx::Body& body_;
  const std::vector<int>& mentions_;
  std::map<int, Holder> holders_;
  std::map<int, Mentions> in_block_;
  std::map<int, Product> products_;
  std::vector<Use> uses_;
  Fusions fusions_;
};

template <class Bits>
Bits with_bits_flipped(Bits value, Bits flips) {
  return value ^ flips;
}

Value with_other_sign(Decoder& decoder, Value value, ptx::Type type) {
  const Value result = decoder.temporary(form_of(type));
  if (type == ptx::Type::kF64) {
    decoder.emit<with_bits_flipped<uint64_t>, Operation::kXor>({result, value, Value::constant(uint64_t{1} << 63)});
  } else {
    decoder.emit<with_bits_flipped<uint32_t>, Operation::kXor>(
        {result, value, Value::constant(type == ptx::Type::kF32 ? 0x8000'0000 : 0x8000'8000)});
  }
  return result;
}

}  // namespace

Fusions find_fusions(const ptx::Body& body, const std::vector<int>& mentions) {
  return FusionFinder(body, mentions).find();
}

// The product is still emitted, and goes with the other results that nobody reads.
void FunctionBuilder::keep_factors(int product) {
  const Form form = form_of(unrounded_type(syntax()).value());
  std::array<Value, 2>& factors = factors_[product] = {temporary(form), temporary(form)};
  for (int factor = 0; factor < 2; ++factor) emit_copy({factors[factor], form}, {&syntax().operands[1 + factor]});
}

void FunctionBuilder::decode_fused_sum(Decoder& decoder, const FusedSum& sum) {
  const ptx::Type type = unrounded_type(syntax()).value();
  const bool subtracts = syntax().opcode == "sub";
  std::array<Value, 2> factors = factors_.at(sum.product);
  Value addend = decoder.operand(3 - sum.operand);
  if (sum.negated != (subtracts && sum.operand == 2)) factors[1] = with_other_sign(decoder, factors[1], type);
  if (subtracts && sum.operand == 1) addend = with_other_sign(decoder, addend, type);
  replaced_operands_ = {decoder.operand(0), factors[0], factors[1], addend};
  for (const Opcode& opcode : arithmetic_opcodes()) {
    if (opcode.name == "fma") opcode.decode(decoder);
  }
  instruction().flops /= 2;  // The `mul` counts for itself.
}

}  // namespace warpwhy::sim
