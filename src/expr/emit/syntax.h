#pragma once
#include <span>
#include <string>
#include <string_view>

#include "expr/request.h"

namespace prejoin {

// How one SDK spells a request, as templates with @blanks@. A line that names a blank with no value is left out.
// What fills a blank is never searched for blanks, and its later lines take the indentation of its first.
//
//   @x@                          the content
//   @Name@ @name@ @name_snake@   a parameter, or the operation, in each letter case
//   @n@                          nothing for the first request, then 2, 3, ...
//   @limit@ @limited@            where paging stops, if it does; the second is empty
//   @command@                    the operation as the document client calls it
//   @reads@ @paged@ @unpaged@ @uses_values@ @uses_binary@ @uses_map@ @uses_number@
//                                empty, and only there if that is true of the program
struct Syntax {
  using Template = std::string_view;

  // Inside double quotes.
  Template code_point = "\\u@x@";
  std::string_view interpolation_marks{};  // these take a backslash too
  Template text_with_nul{};                // with @length@, where a plain literal would end at the NUL

  // What S, N and B, and the members of their sets, hold.
  Template string = "@x@";
  Template number = "@x@";
  Template bytes{};         // with @base64@, @decimals@ or @hex@
  Template short_number{};  // unquoted, for an N that a double holds exactly
  std::string_view yes = "true";
  std::string_view no = "false";

  Template s{}, n{}, b{}, boolean{}, null{}, list{}, map{}, ss{}, ns{}, bs{};
  Template element = "@x@";
  Template entry = "@key@: @x@";
  Template proto_entry{};  // for the key __proto__

  // Parameters.
  Template member{};
  std::string_view member_separator = ",";
  Template text = "@x@";
  Template flag = "@x@";
  Template count = "@x@";
  Template names{};
  Template attributes{};
  Template member_per_entry{};  // in place of those two, for an SDK that adds one entry a call
  Template part{};              // with @Item@: TransactWriteItem or TransactGetItem
  std::string_view part_separator = ",";
  Template parts{};

  Template request{};
  // Sending it.
  Template write{}, get{}, transact_get{}, pages{};
  Template program{};
};

[[nodiscard]] std::string render_program(const Syntax& syntax, std::span<const Request> requests);
// One request, without the code that sends it.
[[nodiscard]] std::string render_request(const Syntax& syntax, const Request& request);
[[nodiscard]] std::string render_parameter(const Syntax& syntax, const Parameter& parameter);
[[nodiscard]] std::string render_parts(const Syntax& syntax, const Request& transaction);
[[nodiscard]] std::string render_value(const Syntax& syntax, ValueView value);
// "ScanIndexForward" as "scan_index_forward", or with another separator.
[[nodiscard]] std::string separated_words(std::string_view name, char separator);

extern const Syntax json_syntax, javascript_syntax, document_client_syntax, python_syntax, php_syntax, ruby_syntax;
extern const Syntax java_syntax, kotlin_syntax, go_syntax, dotnet_syntax, rust_syntax, cpp_syntax;

[[nodiscard]] std::string render_partiql(std::span<const Request> requests);

}  // namespace prejoin
