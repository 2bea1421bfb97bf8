#include "advise/discover/model.h"

#include <array>

#include "rules/member.h"

namespace prejoin::discover {
namespace {

template <typename TextOf>
std::size_t joined_hash(const std::vector<JoinPart>& parts, TextOf text_of) {
  std::size_t hash = 0;
  for (const JoinPart& part : parts) {
    const std::string_view text = text_of(part);
    if (text.empty()) return 0;
    hash = hash * 0x9e3779b97f4a7c15 + std::hash<std::string_view>{}(text);
  }
  return hash;
}

}  // namespace

void bring_sample_forward(std::vector<Row>& rows, std::size_t count) {
  auto sample_end = rows.end();
  if (rows.size() > 2 * count) {
    // Ranks are uniform, so about twice the count lie below this.
    const std::size_t limit = SIZE_MAX / rows.size() * 2 * count;
    sample_end = std::ranges::partition(rows, [&](const Row& row) { return row.rank < limit; }).begin();
  }
  std::ranges::sort(rows.begin(), sample_end, {}, &Row::rank);
}

Cell Column::read(const Subject& subject) const {
  if (from == From::path) return Cell::of(value_at(subject.value, path));
  if (from == From::element_key) return {Type::string, subject.element_key};
  std::array<std::string_view, max_captures> captured;
  if (!pattern->match(subject.item[path.root()].text(), captured.data())) return {};
  return {Type::string, captured[capture]};
}

std::string_view JoinPart::wanted(const Subject& holder) const {
  const Cell cell = from->read(holder);
  if (!cell.has_text()) return "";
  if (!strips_label) return cell.text;
  return cell.text.starts_with(from->label) ? cell.text.substr(from->label.size()) : "";
}

std::size_t Reference::holder_hash(const Subject& subject) const {
  return joined_hash(parts, [&](const JoinPart& part) { return part.wanted(subject); });
}

std::size_t Reference::source_hash(const Subject& subject) const {
  return joined_hash(parts, [&](const JoinPart& part) { return JoinPart{part.to, part.to}.wanted(subject); });
}

}  // namespace prejoin::discover
