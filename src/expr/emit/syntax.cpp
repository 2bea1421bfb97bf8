#include "expr/emit/syntax.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace prejoin {
namespace {

using Blanks = std::map<std::string_view, std::string>;

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

// False if a blank has no value. An @ that starts no blank, as in an npm package's name, stands for itself.
bool fill_line(std::string& out, std::string_view line, const Blanks& blanks) {
  const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
  while (!line.empty()) {
    const auto name_end =
        std::find_if(line.begin() + 1, line.end(), [](char c) { return std::isalnum(c) == 0 && c != '_'; });
    if (line.front() != '@' || name_end == line.end() || *name_end != '@') {
      out += line.front();
      line.remove_prefix(1);
      continue;
    }
    const auto blank = blanks.find(std::string_view(line.begin() + 1, name_end));
    if (blank == blanks.end()) return false;
    for (std::string_view rest = blank->second; !rest.empty();) {
      out += take_line(rest);
      if (!rest.empty() && rest.front() != '\n') out += indent;
    }
    line = {name_end + 1, line.end()};
  }
  return true;
}

std::string fill(std::string_view pattern, const Blanks& blanks) {
  std::string out;
  while (!pattern.empty()) {
    const std::size_t start = out.size();
    if (!fill_line(out, take_line(pattern), blanks)) out.resize(start);
  }
  while (out.ends_with('\n')) out.pop_back();
  return out;
}

std::string wrap(std::string_view pattern, std::string content) { return fill(pattern, {{"x", std::move(content)}}); }

Blanks named(const std::string& name, std::string content) {
  std::string camel = name;
  camel.front() = static_cast<char>(std::tolower(camel.front()));
  return {{"Name", name}, {"name", camel}, {"name_snake", separated_words(name, '_')}, {"x", std::move(content)}};
}

std::string joined(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

// Controls, line separators and direction marks would end a literal in some language, or hide what it holds.
bool needs_code_point(utf8proc_int32_t character) {
  const utf8proc_category_t category = utf8proc_category(character);
  return character <= 0xffff && (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
                                 category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP);
}

class CodeRenderer {
 public:
  explicit CodeRenderer(const Syntax& syntax) : syntax_(&syntax) {}

  std::string program(std::span<const Request> requests) {
    std::vector<std::string> calls;
    for (const Request& each : requests) {
      Blanks blanks = request_blanks(each, calls.size());
      if (each.statement.limit) {
        blanks["limit"] = uses_["limit"] = std::to_string(*each.statement.limit);
        blanks["limited"];
      }
      calls.push_back(fill(syntax_->request, blanks) + "\n" + fill(sending(each), blanks));
    }
    Blanks blanks = named(requests.front().operation, joined(calls, "\n\n"));
    if (requests.front().reads()) blanks["reads"];
    blanks[requests.front().paged() ? "paged" : "unpaged"];
    blanks["command"] = document_command(requests.front());
    blanks.merge(uses_);
    return fill(syntax_->program, blanks) + "\n";
  }

  Blanks request_blanks(const Request& request, std::size_t position) {
    Blanks blanks = named(request.operation, members(request));
    blanks["n"] = position == 0 ? "" : std::to_string(position + 1);
    blanks["command"] = document_command(request);
    return blanks;
  }

  std::string parts(const Request& transaction) {
    std::vector<std::string> rendered;
    for (const Request& part : transaction.parts) {
      Blanks blanks = named(part.operation, members(part));
      blanks["Item"] = transaction.reads() ? "TransactGetItem" : "TransactWriteItem";
      rendered.push_back(fill(syntax_->part, blanks));
    }
    Blanks blanks{{"x", one_a_line(rendered, syntax_->part_separator)}};
    blanks["Item"] = transaction.reads() ? "TransactGetItem" : "TransactWriteItem";
    return fill(syntax_->parts, blanks);
  }

  std::string parameter(const Parameter& parameter) {
    if (const auto* text = std::get_if<std::string>(&parameter.value)) return wrap(syntax_->text, quoted(*text));
    if (const auto* flag = std::get_if<bool>(&parameter.value)) return wrap(syntax_->flag, truth(*flag));
    if (const auto* count = std::get_if<std::uint64_t>(&parameter.value)) {
      return wrap(syntax_->count, std::to_string(*count));
    }
    std::vector<std::string> rendered;
    for (const auto& [key, content] : entries(parameter)) rendered.push_back(entry(key, content));
    const bool names = std::holds_alternative<Parameter::Names>(parameter.value);
    return wrap(names ? syntax_->names : syntax_->attributes, one_a_line(rendered, ","));
  }

  std::string value(ValueView value) {
    uses_["uses_values"];
    switch (value.type()) {
      case Type::string:
        return wrap(syntax_->s, scalar(value));
      case Type::number:
        if (constexpr std::size_t exact_digits = 15;
            !syntax_->short_number.empty() && value.text().size() <= exact_digits) {
          return wrap(syntax_->short_number, std::string(value.text()));
        }
        return wrap(syntax_->n, scalar(value));
      case Type::binary:
        return wrap(syntax_->b, scalar(value));
      case Type::boolean:
        return wrap(syntax_->boolean, truth(value.is_true()));
      case Type::list:
        return wrap(syntax_->list, children(value));
      case Type::map:
        uses_["uses_map"];
        return wrap(syntax_->map, children(value));
      case Type::string_set:
        return wrap(syntax_->ss, children(value));
      case Type::number_set:
        return wrap(syntax_->ns, children(value));
      case Type::binary_set:
        return wrap(syntax_->bs, children(value));
      case Type::null:
      case Type::absent:
        break;
    }
    return std::string(syntax_->null);
  }

 private:
  static std::string one_a_line(const std::vector<std::string>& pieces, std::string_view separator) {
    return joined(pieces, std::string(separator) + "\n");
  }

  // The document client drops "Item" and "Items" from the operation's name.
  static std::string document_command(const Request& request) {
    return request.operation.substr(0, request.operation.find("Item"));
  }

  [[nodiscard]] Syntax::Template sending(const Request& request) const {
    if (request.paged()) return syntax_->pages;
    if (!request.reads()) return syntax_->write;
    return request.parts.empty() ? syntax_->get : syntax_->transact_get;
  }

  [[nodiscard]] std::string truth(bool flag) const { return std::string(flag ? syntax_->yes : syntax_->no); }

  [[nodiscard]] std::string quoted(std::string_view text) const {
    std::string out = "\"";
    for (std::string_view rest = text; !rest.empty();) {
      utf8proc_int32_t character = 0;
      const utf8proc_ssize_t length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(rest.data()),
                                                       static_cast<utf8proc_ssize_t>(rest.size()), &character);
      if (length < 1) throw bad_input("The statement is not UTF-8 text.", "Save it as UTF-8; write bytes as b'AQID'.");
      const char first = rest.front();
      if (const std::size_t at = std::string_view("\"\\\n\r\t").find(first); at != std::string_view::npos) {
        out += {'\\', "\"\\nrt"[at]};
      } else if (needs_code_point(character)) {
        out += wrap(syntax_->code_point, fmt::format("{:04x}", character));
      } else {
        if (interpolates(rest)) out += '\\';
        out += rest.substr(0, static_cast<std::size_t>(length));
      }
      rest.remove_prefix(static_cast<std::size_t>(length));
    }
    out += '"';
    if (syntax_->text_with_nul.empty() || !text.contains('\0')) return out;
    return fill(syntax_->text_with_nul, {{"x", out}, {"length", std::to_string(text.size())}});
  }

  // Ruby's # is harmless before a letter or digit, as in nearly every key and placeholder.
  [[nodiscard]] bool interpolates(std::string_view rest) const {
    if (!syntax_->interpolation_marks.contains(rest.front())) return false;
    return rest.front() != '#' || (rest.size() > 1 && std::string_view("{$@").contains(rest[1]));
  }

  std::string scalar(ValueView value) {
    if (value.is(Type::string)) return wrap(syntax_->string, quoted(value.text()));
    if (value.is(Type::number)) {
      uses_["uses_number"];
      return wrap(syntax_->number, quoted(value.text()));
    }
    uses_["uses_binary"];
    const std::vector<unsigned char> bytes(value.text().begin(), value.text().end());
    return fill(syntax_->bytes, {{"base64", to_base64(value.text())},
                                 {"decimals", fmt::format("{}", fmt::join(bytes, ", "))},
                                 {"hex", bytes.empty() ? "" : fmt::format("\\x{:02x}", fmt::join(bytes, "\\x"))}});
  }

  std::string children(ValueView parent) {
    std::vector<std::string> rendered;
    for (const ValueView child : parent.elements()) {
      rendered.push_back(parent.is_set() ? scalar(child) : wrap(syntax_->element, value(child)));
    }
    for (const Field field : parent.fields()) {
      rendered.push_back(entry(field.name, wrap(syntax_->element, value(field.value))));
    }
    return joined(rendered, ", ");
  }

  [[nodiscard]] std::string entry(std::string_view key, const std::string& content) const {
    const bool special = key == "__proto__" && !syntax_->proto_entry.empty();
    return fill(special ? syntax_->proto_entry : syntax_->entry, {{"key", quoted(key)}, {"x", content}});
  }

  // Keys with their rendered values; none for a parameter that is no map.
  Parameter::Names entries(const Parameter& parameter) {
    Parameter::Names rendered;
    if (const auto* names = std::get_if<Parameter::Names>(&parameter.value)) {
      for (const auto& [key, name] : *names) rendered.emplace_back(key, quoted(name));
    } else if (const auto* attributes = std::get_if<Parameter::Attributes>(&parameter.value)) {
      for (const auto& [key, attribute] : *attributes) rendered.emplace_back(key, value(attribute));
    }
    return rendered;
  }

  std::string members(const Request& request) {
    if (!request.parts.empty()) return parts(request);
    std::vector<std::string> rendered;
    for (const Parameter& each : request.parameters) {
      const Parameter::Names pairs = syntax_->member_per_entry.empty() ? Parameter::Names() : entries(each);
      if (pairs.empty()) rendered.push_back(fill(syntax_->member, named(each.name, parameter(each))));
      for (const auto& [key, content] : pairs) {
        Blanks blanks = named(each.name, content);
        blanks["key"] = quoted(key);
        rendered.push_back(fill(syntax_->member_per_entry, blanks));
      }
    }
    return one_a_line(rendered, syntax_->member_separator);
  }

  const Syntax* syntax_;
  Blanks uses_;
};

}  // namespace

std::string render_program(const Syntax& syntax, std::span<const Request> requests) {
  return CodeRenderer(syntax).program(requests);
}

std::string render_request(const Syntax& syntax, const Request& request) {
  return fill(syntax.request, CodeRenderer(syntax).request_blanks(request, 0));
}

std::string render_parameter(const Syntax& syntax, const Parameter& parameter) {
  return CodeRenderer(syntax).parameter(parameter);
}

std::string render_parts(const Syntax& syntax, const Request& transaction) {
  return CodeRenderer(syntax).parts(transaction);
}

std::string render_value(const Syntax& syntax, ValueView value) { return CodeRenderer(syntax).value(value); }

std::string separated_words(std::string_view name, char separator) {
  std::string words;
  for (const char letter : name) {
    if (std::isupper(letter) != 0 && !words.empty()) words += separator;
    words += static_cast<char>(std::tolower(letter));
  }
  return words;
}

}  // namespace prejoin
