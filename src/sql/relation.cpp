#include "sql/relation.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "rules/member.h"
#include "value/json.h"

namespace prejoin::sql {
namespace {

constexpr std::size_t max_block_bytes = 512 << 10;
constexpr std::size_t max_relation_columns = 4000;

Error too_many_columns(const Source& source) {
  return bad_input(
      fmt::format("The items of `{}` have more than {} different attributes.", source.name, max_relation_columns),
      "Name the attributes that you want, or select _item.");
}

}  // namespace

// What one thread has gathered.
class Relation::Worker {
 public:
  explicit Worker(const Relation& relation)
      : source_(relation.source_),
        selection_(&relation.selection_),
        store_(relation.store_),
        tested_present_(selection_->tests.size()) {
    for (const std::string& name : selection_->attributes.value_or(std::vector<std::string>{})) shapes_[name];
  }

  // Whether the item became a row that is sure to pass the query's own conditions.
  bool add(ItemView item) {
    if (source_->entity != nullptr && !member_.fits(*source_->entity, item)) return false;
    ++members_;
    const std::span<const Field> captures = source_->entity != nullptr ? member_.scope().captures : no_captures;
    const Test::Outcome outcome = test(item, captures);
    if (outcome != Test::Outcome::fails) keep(item, captures);
    return outcome == Test::Outcome::passes;
  }

  void hand_over(Relation& relation) {
    close_block();
    relation.members_ += members_;
    relation.rows_ += rows_;
    for (BlockStore::Block& block : blocks_) relation.blocks_.push_back(std::move(block));
    for (const auto& [name, shape] : shapes_) {
      if (shape.empty()) continue;
      relation.shapes_[name].merge(shape);
      relation.seen_.insert(name);
    }
    for (std::size_t at = 0; at < tested_present_.size(); ++at) {
      if (tested_present_[at] == 0) continue;
      relation.give_column(selection_->tests[at].attribute);
      relation.seen_.insert(selection_->tests[at].attribute);
    }
  }

 private:
  static constexpr std::span<const Field> no_captures{};

  Test::Outcome test(ItemView item, std::span<const Field> captures) {
    Test::Outcome overall = Test::Outcome::passes;
    Field failed;
    bool failed_twice = false;
    for (std::size_t at = 0; at < selection_->tests.size(); ++at) {
      const Test& test = selection_->tests[at];
      const auto capture = std::ranges::find(captures, std::string_view(test.attribute), &Field::name);
      const ValueView value = capture != captures.end() ? capture->value : item[test.attribute];
      if (value) tested_present_[at] = 1;
      const Test::Outcome outcome = test.outcome(value);
      if (outcome == Test::Outcome::fails) {
        failed_twice |= overall == Test::Outcome::fails && failed.name != test.attribute;
        failed = {test.attribute, value};
      }
      if (outcome != Test::Outcome::passes && overall != Test::Outcome::fails) overall = outcome;
    }
    // A test must not turn an attribute of mixed types into one of the other type alone, which SQL would then cast.
    if (failed.value && !failed_twice) shapes_[std::string(failed.name)].add_type(failed.value.type());
    return overall;
  }

  void keep(ItemView item, std::span<const Field> captures) {
    row_.clear();
    auto next = shapes_.begin();
    for (const Field field : item.fields()) {
      const bool hidden = std::ranges::contains(captures, field.name, &Field::name) ||
                          (selection_->raw_item && field.name == raw_item_column);
      if (!hidden) keep(field, next);
    }
    for (const Field capture : captures) keep(capture, next);
    if (selection_->raw_item) {
      packing::append(row_, raw_item_column);
      packing::append(row_, Value::string(item_json(item)).bytes());
    }
    packing::append(block_, row_);
    if (++rows_ - rows_closed_ == max_block_rows || block_.size() >= max_block_bytes) close_block();
  }

  // Items tend to have the same attributes, in the order of the map, so `next` is usually the one.
  void keep(Field field, Shapes::iterator& next) {
    auto shape = next != shapes_.end() && next->first == field.name ? next : shapes_.find(field.name);
    if (shape == shapes_.end()) {
      if (selection_->attributes) return;
      if (shapes_.size() == max_relation_columns) throw too_many_columns(*source_);
      shape = shapes_.emplace(field.name, Shape()).first;
    }
    shape->second.add(field.value);
    next = std::next(shape);
    packing::append(row_, field.name);
    packing::append(row_, field.value.bytes());
  }

  void close_block() {
    if (!block_.empty()) blocks_.push_back(store_->keep(block_));
    block_.clear();
    rows_closed_ = rows_;
  }

  const Source* source_;
  const Selection* selection_;
  BlockStore* store_;
  Member member_;
  std::vector<char> tested_present_;
  Shapes shapes_;
  std::uint64_t members_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t rows_closed_ = 0;
  std::string row_;
  std::string block_;
  std::vector<BlockStore::Block> blocks_;
};

Relation::Relation(const Source& source, Selection selection, BlockStore& store)
    : source_(&source), selection_(std::move(selection)), store_(&store), workers_(worker_count()) {}

Relation::~Relation() = default;

bool Relation::add(std::span<const ItemView> items, std::size_t worker) {
  const auto wants_more = [this] { return !selection_.limit || sure_rows_ < *selection_.limit; };
  std::unique_ptr<Worker>& mine = workers_[worker];
  if (!mine) mine = std::make_unique<Worker>(*this);
  for (const ItemView item : items) {
    if (!wants_more()) break;
    if (mine->add(item) && selection_.limit) ++sure_rows_;
  }
  return wants_more();
}

void Relation::finish() {
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (worker) worker->hand_over(*this);
  }
  workers_.clear();
  if (shapes_.size() > max_relation_columns) throw too_many_columns(*source_);
  for (const KeyAttribute& fixed : source_->fixed_columns) {
    if (selection_.attributes && !std::ranges::contains(*selection_.attributes, fixed.name)) continue;
    Shape& shape = shapes_[fixed.name];
    if (shape.empty()) shape.add_type(fixed.type);
    seen_.insert(fixed.name);
  }
  if (selection_.raw_item) {
    give_column(std::string(raw_item_column));
    seen_.emplace(raw_item_column);
  }
}

bool Relation::never_saw(std::string_view name) const {
  const bool tested = std::ranges::contains(selection_.tests, name, &Test::attribute);
  return (tested ? members_ : rows_) > 0 && !seen_.contains(name);
}

void Relation::merge_shapes(const Relation& other) {
  for (const auto& [name, shape] : other.shapes_) shapes_[name].merge(shape);
}

ColumnType Relation::column_type(const std::string& name, const Uses& uses) const {
  if (selection_.raw_item && name == raw_item_column) return {.name = name, .kind = ColumnType::Kind::json_text};
  const auto shape = shapes_.find(name);
  return shape == shapes_.end() ? Shape().type(name, uses) : shape->second.type(name, uses);
}

std::vector<std::string> Relation::column_names() const {
  std::vector<std::string> names;
  for (const KeyAttribute& fixed : source_->fixed_columns) {
    if (has(fixed.name)) names.push_back(fixed.name);
  }
  for (const auto& [name, shape] : shapes_) {
    if (!source_->has_fixed(name)) names.push_back(name);
  }
  return names;
}

std::string_view Relation::block(std::size_t index, std::string& buffer) const {
  return store_->read(blocks_[index], buffer);
}

}  // namespace prejoin::sql
