#include "cli/finding_view.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "cli/terminal.h"
#include "value/diff.h"
#include "value/json.h"

namespace prejoin::cli {
namespace {

constexpr std::string_view detail_indent = "      ";
// Unchanged text on each side of a changed word.
constexpr std::size_t context_bytes = 24;
// Only what is taken away or added whole is cut: two values side by side must show where they differ.
constexpr std::size_t widest_lone_value = 400;

std::string change_sign(ValueView before, ValueView after) {
  if (before && after) return styled("~", Style::yellow);
  return after ? styled("+", Style::green) : styled("-", Style::red);
}

std::size_t character_start(std::string_view text, std::size_t position) {
  while (position > 0 && (static_cast<unsigned char>(text[position]) & 0xC0) == 0x80) --position;
  return position;
}

std::string context_of(std::string_view text, bool first, bool last) {
  if (text.size() <= 3 * context_bytes) return std::string(text);
  return fmt::format("{}…{}", first ? "" : text.substr(0, character_start(text, context_bytes)),
                     last ? "" : text.substr(character_start(text, text.size() - context_bytes)));
}

// The old text and the new, a line each, with the words that differ in colour.
std::string long_text_lines(const Difference& difference) {
  const std::vector<TextRun> runs = word_runs(difference.before->text(), difference.after->text());
  std::string old_line = styled("- ", Style::red);
  std::string new_line = styled("+ ", Style::green);
  for (const TextRun& run : runs) {
    if (run.kind == TextRun::Kind::removed) {
      old_line += styled(run.text, Style::red);
    } else if (run.kind == TextRun::Kind::added) {
      new_line += styled(run.text, Style::green);
    } else {
      const std::string context = printable(context_of(run.text, &run == &runs.front(), &run == &runs.back()));
      old_line += context;
      new_line += context;
    }
  }
  return fmt::format("{0}  {1}\n{0}  {2}\n", detail_indent, old_line, new_line);
}

// The rest of a label's line, and the lines below it.
struct Rendered {
  std::string beside;
  std::string below{};
};

// Under a + or a -, the absent side goes without saying.
Rendered render_difference(const Difference& difference, bool of_whole_item = false) {
  if (is_long_text(difference)) return {"", long_text_lines(difference)};
  const auto side = [&](ValueView value, Style style) {
    const std::string text = printable(value_text(value));
    const bool alone = !difference.before || !difference.after;
    return styled(alone ? cut_to_width(text, widest_lone_value) : text, style);
  };
  const std::string before = side(difference.before, Style::red);
  const std::string after = side(difference.after, Style::green);
  if (!difference.set_members && !difference.before) return {" " + after};
  if (!difference.set_members && !difference.after)
    return {" " + before + (of_whole_item ? "" : styled(" (removed)", Style::dim))};
  if (!difference.set_members) return {fmt::format(" {} → {}", before, after)};
  return {(difference.before ? " loses " + before : "") + (difference.after ? " gains " + after : "")};
}

// A plan does not keep the count of sources, but it does keep a lone one. A group has no one reference.
std::string why_to_delete(const Finding& orphan) {
  const std::string why = why_orphaned(*orphan.rule, orphan.source ? 1 : 0);
  return printable(orphan.source || !orphan.ref ? why : fmt::format("{} {}", why, plain_json(orphan.ref)));
}

Rendered render_values(const Finding& finding) {
  const std::vector<Difference> parts = differences(finding.path, finding.found, finding.expected);
  if (parts.size() == 1 && parts.front().path == finding.path) return render_difference(parts.front());
  Rendered whole;
  if (finding.path.empty()) whole.beside = finding.expected ? " new item" : " deleted";
  if (finding.kind == Kind::orphan && finding.reason.empty()) whole.beside += ", as " + why_to_delete(finding);
  for (const Difference& part : parts) {
    const Rendered rendered = render_difference(part, finding.path.empty());
    whole.below += fmt::format("{}{} {}:{}\n{}", detail_indent,
                               part.set_members ? styled("~", Style::yellow) : change_sign(part.before, part.after),
                               printable(part.path.text()), rendered.beside, rendered.below);
  }
  return whole;
}

std::string render_labelled(std::string_view label, const Finding& finding, std::string_view remark) {
  Rendered rendered;
  if (proposes_value(finding)) {
    rendered = render_values(finding);
  } else {
    rendered.beside = " " + styled(kind_name(finding.kind), Style::yellow);
    if (finding.ref) rendered.beside += ", reference " + printable(plain_json(finding.ref));
  }
  if (!remark.empty()) rendered.beside += "  " + styled(remark, Style::dim);
  if (!finding.reason.empty())
    rendered.below += fmt::format("{}{}\n", detail_indent, styled(finding.reason, Style::yellow));
  return fmt::format(
      "  {} {}:{}\n{}",
      proposes_value(finding) ? change_sign(finding.found, finding.expected) : styled("!", Style::yellow),
      printable(label), rendered.beside, rendered.below);
}

std::string examples_line(const FindingGroup& group) {
  constexpr std::size_t room_for_more = 24;
  std::string line;
  std::uint64_t shown = 0;
  for (const std::string& example : group.examples) {
    if (shown > 0 && display_width(line) + display_width(example) + room_for_more > terminal_width()) break;
    line += (shown++ == 0 ? "" : ", ") + example;
  }
  if (shown == 0) return "";
  if (group.count > shown) line += fmt::format(" and {} more", with_commas(group.count - shown));
  return fmt::format("{}{}\n", detail_indent, styled(line, Style::dim));
}

std::string group_heading(const Finding& finding) {
  const std::string origin = finding.rule == nullptr ? "edit" : finding.rule->name;
  if (finding.path.empty()) return styled(origin, Style::bold) + '\n';
  return fmt::format("{}  {}\n", styled(finding.path.text(), Style::bold), styled(origin, Style::dim));
}

}  // namespace

bool proposes_value(const Finding& finding) {
  return finding.kind == Kind::stale || finding.kind == Kind::missing || finding.kind == Kind::extra ||
         finding.kind == Kind::edit || (finding.repairable && (finding.found || finding.expected));
}

std::string render_groups(std::span<const FindingGroup> groups) {
  std::vector<std::string> sections;
  std::map<std::string, std::size_t> positions;
  for (const FindingGroup& group : groups) {
    const auto [section, is_new] = positions.emplace(group_heading(group.finding), sections.size());
    if (is_new) sections.push_back(section->first);
    const bool is_sample =
        group.count > 1 && group.finding.rule != nullptr && group.finding.path.empty() && proposes_value(group.finding);
    sections[section->second] += render_labelled(count_of(group.count, group.noun) + (is_sample ? ", such as" : ""),
                                                 group.finding, group.remark) +
                                 examples_line(group);
  }
  std::string text;
  for (const std::string& section : sections) text += section;
  return text;
}

std::string render_item_heading(std::string_view table, ItemView key) {
  return fmt::format("{}  {}\n", styled(key_text(key), Style::bold), styled(table, Style::dim));
}

std::string render_finding(const Finding& finding, std::string_view remark) {
  return render_labelled(finding.path.empty() ? "item" : finding.path.text(), finding, remark);
}

void write_finding_headings(CsvWriter& csv) {
  for (const char* heading : {"rule", "kind", "table", "key", "path", "found", "expected", "ref", "reason"})
    csv.cell(heading);
}

void write_finding_cells(CsvWriter& csv, std::string_view table, ItemView key, const Finding& finding) {
  csv.cell(finding.rule == nullptr ? "" : finding.rule->name).cell(kind_name(finding.kind)).cell(table);
  csv.cell(key_text(key)).cell(finding.path.text());
  for (const ValueView value : {finding.found.view(), finding.expected.view(), finding.ref.view()}) {
    if (value.is(Type::string)) {
      csv.quoted_cell(value.text());
    } else {
      csv.cell(value ? plain_json(value) : "");
    }
  }
  csv.cell(finding.reason);
}

}  // namespace prejoin::cli
