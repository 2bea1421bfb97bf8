#include "value/path.h"

#include <algorithm>
#include <utility>

#include "base/pasted_space.h"
#include "base/text.h"

namespace prejoin {
namespace {

bool may_coincide(const Step& a, const Step& b) {
  const auto in_list = [](const Step& step) {
    return step.kind == Step::Kind::index || step.kind == Step::Kind::any_index;
  };
  return in_list(a) == in_list(b) && (a.is_wildcard() || b.is_wildcard() || a == b);
}

bool needs_backticks(std::string_view name, bool leading) {
  if (name.empty() || leading_word(name, is_name_character) != name) return true;
  if (!leading) return false;
  if (name.front() == '-' || (name.front() >= '0' && name.front() <= '9')) return true;
  const auto spells = [&](std::string_view word) {
    return std::ranges::equal(name, word, [](char a, char b) { return (a | 0x20) == b; });
  };
  return spells("true") || spells("false") || spells("null") || spells("not");
}

ValueView child(ValueView parent, const Step& step) {
  if (step.kind == Step::Kind::name) return parent[step.name];
  return step.kind == Step::Kind::index && parent.is(Type::list) ? parent.at(step.index) : ValueView();
}

void visit_from(ValueView value, const Path& path, Path& reached,
                const std::function<void(const Path&, ValueView)>& visit) {
  if (!value) return;
  if (reached.steps.size() == path.steps.size()) {
    visit(reached, value);
    return;
  }
  const std::size_t depth = reached.steps.size();
  const Step& step = path.steps[depth];
  reached.steps.push_back(step);
  if (step.kind == Step::Kind::any_name) {
    for (const Field field : value.fields()) {
      reached.steps[depth] = {.name = std::string(field.name)};
      visit_from(field.value, path, reached, visit);
    }
  } else if (step.kind != Step::Kind::any_index) {
    visit_from(child(value, step), path, reached, visit);
  } else if (value.is(Type::list)) {
    reached.steps[depth].kind = Step::Kind::index;
    for (const ValueView element : value.elements()) {
      visit_from(element, path, reached, visit);
      ++reached.steps[depth].index;
    }
  }
  reached.steps.pop_back();
}

// The bytes of the parent that hold this child, with its name and framing. If there is none, the place where it
// belongs.
std::string_view slot_of(ValueView parent, const Step& step) {
  const bool named = step.kind == Step::Kind::name;
  std::string_view rest = parent.text();
  for (std::size_t index = 0; !rest.empty(); ++index) {
    const std::string_view from_here = rest;
    const bool is_it = named ? same_short_text(packing::take(rest), step.name) : index == step.index;
    packing::take(rest);
    if (is_it) return from_here.substr(0, from_here.size() - rest.size());
  }
  if (!named) return rest;
  rest = parent.text();
  for (std::string_view next = rest; !rest.empty() && packing::take(next) < step.name; rest = next) packing::take(next);
  return rest.substr(0, 0);
}

Value replace_from(ValueView parent, std::span<const Step> steps, ValueView value) {
  const Step& step = steps.front();
  if (step.is_wildcard() || !parent.is(step.kind == Step::Kind::name ? Type::map : Type::list)) return {};
  Value nested;
  if (steps.size() > 1) {
    nested = replace_from(child(parent, step), steps.subspan(1), value);
    if (!nested) return {};
    value = nested;
  }
  const std::string_view slot = slot_of(parent, step);
  std::string bytes;
  bytes.reserve(parent.bytes().size() + value.bytes().size() + step.name.size() + 8);
  bytes.append(std::string_view(parent.bytes().begin(), slot.begin()));
  if (value && step.kind == Step::Kind::name) packing::append(bytes, step.name);
  if (value) packing::append(bytes, value.bytes());
  bytes.append(std::string_view(slot.end(), parent.bytes().end()));
  return Value::from_bytes(std::move(bytes));
}

}  // namespace

Path Path::attribute(std::string_view name) { return {{Step{.name = std::string(name)}}}; }

bool Path::has_wildcard() const { return std::ranges::any_of(steps, &Step::is_wildcard); }

Path Path::prefix(std::size_t length) const {
  return {{steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(std::min(length, steps.size()))}};
}

Path Path::operator/(const Path& rest) const {
  Path joined = *this;
  joined.steps.insert(joined.steps.end(), rest.steps.begin(), rest.steps.end());
  return joined;
}

bool Path::overlaps(const Path& other) const {
  for (std::size_t i = 0; i < std::min(steps.size(), other.steps.size()); ++i) {
    if (!may_coincide(steps[i], other.steps[i])) return false;
  }
  return true;
}

std::string Path::text() const {
  std::string out;
  for (const Step& step : steps) {
    const bool leading = out.empty();
    if (step.kind == Step::Kind::index) {
      out += "[" + std::to_string(step.index) + "]";
    } else if (step.is_wildcard()) {
      out += step.kind == Step::Kind::any_index ? "[*]" : ".*";
    } else if (needs_backticks(step.name, leading)) {
      out += (leading ? "" : ".") + between_quotes(step.name, '`');
    } else {
      out += (leading ? "" : ".") + step.name;
    }
  }
  return out;
}

bool is_name_character(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || (byte >= '0' && byte <= '9') || byte == '_' ||
         byte == '-' || byte == '#' || byte >= 0x80;
}

ValueView value_at(ValueView root, const Path& path) {
  for (const Step& step : path.steps) root = child(root, step);
  return root;
}

void for_each_at(ValueView root, const Path& path, const std::function<void(const Path&, ValueView)>& visit) {
  Path reached;
  reached.steps.reserve(path.steps.size());
  visit_from(root, path, reached, visit);
}

bool reaches_a_value(ValueView root, const Path& path) {
  if (!path.has_wildcard()) return static_cast<bool>(value_at(root, path));
  bool reached = false;
  for_each_at(root, path, [&](const Path&, ValueView) { reached = true; });
  return reached;
}

Value with_value_at(ValueView root, const Path& path, ValueView value) {
  return path.empty() ? Value(value) : replace_from(root, path.steps, value);
}

}  // namespace prejoin
