#include "sql/tokens.h"
#include "target.h"

// Tokens lie in the text, in order, and a quoted name reads back as it was.
void fuzz(std::string_view input) {
  using namespace prejoin::sql;
  const std::vector<Token> tokens = tokenize(input);
  std::size_t end = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    require(token.begin >= end && input.substr(token.begin, token.spelling.size()) == token.spelling);
    end = token.end();
    require(token_at(tokens, token.begin) == at);
    if (token.is("(") || token.is("[")) require(closing_bracket(tokens, at) < tokens.size());
    if (!token.is_name()) continue;
    require(end_of_path(tokens, at) < tokens.size());
    require(tokenize(quoted_name(token.name())).at(0).name() == token.name());
  }
  for (const std::string_view statement : split_statements(input)) require(split_statements(statement).size() == 1);
}
