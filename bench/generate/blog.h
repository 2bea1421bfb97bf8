#pragma once
#include <vector>

#include "draws.h"

namespace generate {

constexpr std::uint64_t items_per_user = 21;     // the user and twenty posts
constexpr std::uint64_t items_per_account = 10;  // the user, a marker, and four follows with their mirrors
constexpr int wide_attributes = 60;
constexpr int comments_per_post = 8;

constexpr std::string_view rules_of_pairs = R"(tables:
  blog: {key: [PK, SK]}
entities:
  user: {table: blog, match: {PK: "USER#${userId}", SK: PROFILE}}
  marker: {table: blog, match: {PK: "EMAIL#${email}", SK: EMAIL}}
  follow: {table: blog, match: {PK: "USER#${fan}", SK: "FOLLOWS#${star}"}}
  follower: {table: blog, match: {PK: "USER#${star}", SK: "FOLLOWER#${fan}"}}
rules:
  email-marker: {holder: marker, source: user, join: {email: email}, create: true, orphans: delete, unique: true}
  follow-mirror: {holder: follower, source: follow, join: {star: star, fan: fan}, create: true, orphans: delete}
)";

class Blog {
 public:
  Blog(std::string shape, std::uint64_t items, double stale_share, double celebrity_share)
      : shape_(std::move(shape)),
        users_((items + items_per_user - 1) / items_per_user),
        stale_share_(stale_share),
        celebrity_share_(celebrity_share) {
    for (std::uint64_t item = 0; item < items; ++item) {
      if (item % items_per_user == 0) continue;
      Totals& totals = users_[author(item)];
      ++totals.posts;
      totals.likes += likes(item);
      totals.last_post = item;
    }
  }

  // Returns the number of findings on the item.
  std::uint64_t append_item(std::string& out, std::uint64_t item) const {
    out += R"({"Item":{)";
    std::uint64_t findings = 0;
    if (shape_ == "pairs") {
      findings = append_part_of_account(out, item);
    } else {
      findings = item % items_per_user == 0 ? append_user(out, item / items_per_user) : append_post(out, item);
    }
    out += "}}\n";
    return findings;
  }

  [[nodiscard]] std::uint64_t celebrity_posts() const { return users_.front().posts; }

  [[nodiscard]] std::string rules() const {
    if (shape_ == "pairs") return std::string(rules_of_pairs);
    std::string text = R"(tables:
  blog: {key: [PK, SK]}
entities:
  user:
    table: blog
    match: {PK: "USER#${userId}", SK: PROFILE}
  post:
    table: blog
    match: {PK: "POST#${postId}", SK: META}
rules:
  post-author:
    holder: post
    source: user
    join: {authorId: "U#${userId}"}
    copy: {authorName: name}
)";
    if (shape_ == "lists") {
      text += R"(  comment-author:
    holder: post
    each: comments[*]
    source: user
    join: {authorId: "U#${userId}"}
    copy: {authorName: name}
)";
    } else if (shape_ == "aggregates") {
      text += R"(  user-posts:
    holder: user
    source: post
    join: {"U#${userId}": authorId}
    copy:
      postCount: count()
      totalLikes: sum(likes)
      lastTitle: latest(title, publishedAt)
)";
    }
    return text;
  }

 private:
  struct Totals {
    std::uint64_t posts = 0;
    std::uint64_t likes = 0;
    std::uint64_t last_post = 0;
  };

  [[nodiscard]] std::uint64_t author(std::uint64_t post) const {
    return happens(Draw::celebrity, post, celebrity_share_) ? 0 : draw(Draw::author, post) % users_.size();
  }
  static std::uint64_t likes(std::uint64_t post) { return draw(Draw::likes, post) % 500; }
  static std::string title(std::uint64_t post) { return prose(draw(Draw::title, post), 28); }

  std::uint64_t append_user(std::string& out, std::uint64_t user) const {
    const Totals& totals = users_[user];
    const bool stale = shape_ == "aggregates" && happens(Draw::stale, user * items_per_user, stale_share_);
    fmt::format_to(std::back_inserter(out),
                   R"("PK":{{"S":"USER#{}"}},"SK":{{"S":"PROFILE"}},"name":{{"S":"{}"}},"bio":{{"S":"{}"}},)"
                   R"("postCount":{{"N":"{}"}},"totalLikes":{{"N":"{}"}})",
                   user, user_name(user, false), prose(user, 160), totals.posts + (stale ? 1 : 0), totals.likes);
    if (totals.posts > 0) out += fmt::format(R"(,"lastTitle":{{"S":"{}"}})", title(totals.last_post));
    return stale ? 1 : 0;
  }

  // A marker or a mirror that is stale is under a wrong key: one orphan, and one item missing.
  std::uint64_t append_part_of_account(std::string& out, std::uint64_t item) const {
    const auto to = std::back_inserter(out);
    const std::uint64_t user = item / items_per_account;
    const std::uint64_t part = item % items_per_account;
    const bool stale = part % 2 == 1 && happens(Draw::stale, item, stale_share_);
    const std::string_view slip = stale ? "x" : "";
    const std::uint64_t star = ((draw(Draw::author, item / 2) % users_.size()) * 4) + (part / 2);
    if (part == 0) {
      fmt::format_to(
          to,
          R"("PK":{{"S":"USER#{0}"}},"SK":{{"S":"PROFILE"}},"email":{{"S":"user{0}@example.com"}},"name":{{"S":"{1}"}},"bio":{{"S":"{2}"}})",
          user, user_name(user, false), prose(user, 160));
    } else if (part == 1) {
      fmt::format_to(to, R"("PK":{{"S":"EMAIL#{}user{}@example.com"}},"SK":{{"S":"EMAIL"}})", slip, user);
    } else if (part % 2 == 0) {
      fmt::format_to(to, R"("PK":{{"S":"USER#{}"}},"SK":{{"S":"FOLLOWS#{}"}})", user, star);
    } else {
      fmt::format_to(to, R"("PK":{{"S":"USER#{}"}},"SK":{{"S":"FOLLOWER#{}{}"}})", star, slip, user);
    }
    fmt::format_to(to, R"(,"createdAt":{{"N":"{}"}})", 1'700'000'000 + item);
    return stale ? 2 : 0;
  }

  std::uint64_t append_author(std::string& out, std::uint64_t subject) const {
    const bool stale = happens(Draw::stale, subject, stale_share_);
    const std::uint64_t user = author(subject);
    fmt::format_to(std::back_inserter(out), R"("authorId":{{"S":"U#{}"}},"authorName":{{"S":"{}"}})", user,
                   user_name(user, stale));
    return stale ? 1 : 0;
  }

  std::uint64_t append_post(std::string& out, std::uint64_t post) const {
    const auto to = std::back_inserter(out);
    fmt::format_to(to, R"("PK":{{"S":"POST#{:016x}"}},"SK":{{"S":"META"}},"title":{{"S":"{}"}},"body":{{"S":"{}"}},)",
                   mix(post), title(post), prose(draw(Draw::body, post), 175));
    std::uint64_t findings = append_author(out, post);
    fmt::format_to(to,
                   R"(,"publishedAt":{{"N":"{}"}},"likes":{{"N":"{}"}},"status":{{"S":"published"}},)"
                   R"("tags":{{"SS":["{}","{}"]}})",
                   1'700'000'000 + post, likes(post), words[post % 16], words[16 + (mix(post) % 16)]);
    if (shape_ == "wide") {
      for (int column = 0; column < wide_attributes; column += 2) {
        const std::uint64_t seed = draw(Draw::extra, (post * wide_attributes) + column);
        fmt::format_to(to, R"(,"field{}":{{"S":"{}"}},"field{}":{{"N":"{}"}})", column, prose(seed, 16), column + 1,
                       seed % 100'000);
      }
    } else if (shape_ == "lists") {
      out += R"(,"comments":{"L":[)";
      for (int position = 0; position < comments_per_post; ++position) {
        const std::uint64_t comment = draw(Draw::extra, (post * comments_per_post) + position);
        fmt::format_to(to, R"({}{{"M":{{"text":{{"S":"{}"}},)", position == 0 ? "" : ",", prose(comment, 40));
        findings += append_author(out, comment);
        out += "}}";
      }
      out += "]}";
    }
    return findings;
  }

  std::string shape_;
  std::vector<Totals> users_;
  double stale_share_;
  double celebrity_share_;
};

}  // namespace generate
