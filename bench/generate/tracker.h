#pragma once
#include "draws.h"

namespace generate {

// An issue tracker with the keys and bookkeeping that ElectroDB writes, under twenty rules. Each twenty items are a
// project, its two users, six tasks, and eleven comments on the first four tasks.
class Tracker {
 public:
  explicit Tracker(double stale_share) : stale_share_(stale_share) {}

  // Returns the number of findings on the item.
  std::uint64_t append_item(std::string& out, std::uint64_t item) const {
    const std::uint64_t project = item - (item % block);
    const bool stale = item - project >= first_task && happens(Draw::stale, item, stale_share_);
    out += R"({"Item":{)";
    if (item == project) {
      append_project(out, project);
    } else if (item - project < first_task) {
      append_user(out, project, item);
    } else if (item - project < first_comment) {
      append_task(out, project, item, stale);
    } else {
      append_comment(out, project, item, stale);
    }
    out += fmt::format(R"("createdAt":{{"N":"{}"}}}}}})", created(item)) + '\n';
    return stale ? 1 : 0;
  }

  static std::string rules() {
    return R"yaml(tables:
  blog: {key: [pk, sk]}
entities:
  user: {table: blog, match: {pk: "$tracker#userid_${userId}", sk: $user_1}}
  project: {table: blog, match: {pk: "$tracker#projectid_${projectId}", sk: $project_1}}
  task: {table: blog, match: {pk: "$tracker#taskid_${taskId}", sk: $task_1}}
  comment: {table: blog, match: {pk: "$tracker#taskid_${taskId}", sk: "$comment_1#commentid_${commentId}"}}
rules:
  user-by-email: {holder: user, copy: {gsi1pk: "$tracker#email_${lower(email)}"}}
  user-by-name: {holder: user, copy: {gsi2sk: "$user_1#name_${lower(name)}"}}
  user-open-tasks:
    {holder: user, source: task, join: {userId: assigneeId}, source_where: "status <> 'done'", copy: {openTasks: count()}}
  user-comments: {holder: user, source: comment, join: {userId: authorId}, copy: {commentCount: count()}}
  project-by-owner: {holder: project, copy: {gsi1pk: "$tracker#ownerid_${ownerId}"}}
  project-owner: {holder: project, source: user, join: {ownerId: userId}, copy: {ownerName: name}}
  project-tasks:
    {holder: project, source: task, join: {projectId: projectId}, copy: {taskCount: count(), estimate: sum(estimate)}}
  project-activity: {holder: project, source: task, join: {projectId: projectId}, copy: {lastTaskAt: max(createdAt)}}
  task-by-project: {holder: task, copy: {gsi1pk: "$tracker#projectid_${projectId}"}}
  task-by-status: {holder: task, copy: {gsi1sk: "$task_1#status_${status}#priority_${pad(priority, 3)}#taskid_${taskId}"}}
  task-by-assignee: {holder: task, copy: {gsi2pk: "${if(status <> 'done', '$tracker#assigneeid_' || assigneeId)}"}}
  task-project: {holder: task, source: project, join: {projectId: projectId}, copy: {projectName: name}}
  task-assignee: {holder: task, source: user, join: {assigneeId: userId}, copy: {assigneeName: name}}
  task-watchers: {holder: task, each: "watchers[*]", source: user, join: {userId: userId}, copy: {name: name}}
  task-comments: {holder: task, source: comment, join: {taskId: taskId}, copy: {commentCount: count()}}
  task-minutes: {holder: task, copy: {minutes: "sum(checklist[*].minutes)"}}
  comment-by-author: {holder: comment, copy: {gsi1pk: "$tracker#authorid_${authorId}"}}
  comment-author: {holder: comment, source: user, join: {authorId: userId}, copy: {authorName: name}}
  comment-task: {holder: comment, source: task, join: {taskId: taskId}, copy: {taskTitle: title}}
  comment-project: {holder: comment, source: task, join: {taskId: taskId}, copy: {projectName: projectName}}
)yaml";
  }

 private:
  static constexpr std::uint64_t block = 20;
  static constexpr std::uint64_t first_task = 3;
  static constexpr std::uint64_t first_comment = 9;

  static std::string id(std::uint64_t item) { return fmt::format("{:016x}", mix(item)); }
  static std::string title(std::uint64_t item) { return prose(draw(Draw::title, item), 24); }
  static std::uint64_t created(std::uint64_t item) { return 1'700'000'000 + item; }
  static std::uint64_t estimate(std::uint64_t task) { return 1 + (draw(Draw::likes, task) % 13); }
  static bool is_done(std::uint64_t task) { return happens(Draw::extra, task, 0.4); }
  // A task's assignee, or a comment's author.
  static std::uint64_t person(std::uint64_t project, std::uint64_t item) {
    return project + 1 + (draw(Draw::author, item) % 2);
  }
  static std::uint64_t task_of(std::uint64_t project, std::uint64_t comment) {
    return project + first_task + (comment % 4);
  }

  static std::uint64_t sum(std::uint64_t from, std::uint64_t to, const auto& part) {
    std::uint64_t total = 0;
    for (; from < to; ++from) total += static_cast<std::uint64_t>(part(from));
    return total;
  }

  static void text(std::string& out, std::string_view name, const std::string& value) {
    out += fmt::format(R"("{}":{{"S":"{}"}},)", name, value);
  }
  static void number(std::string& out, std::string_view name, std::uint64_t value) {
    out += fmt::format(R"("{}":{{"N":"{}"}},)", name, value);
  }
  static void begin(std::string& out, const std::string& entity, const std::string& partition, const std::string& sort,
                    std::uint64_t item) {
    text(out, "pk", "$tracker#" + partition);
    text(out, "sk", "$" + entity + "_1" + sort);
    text(out, "__edb_e__", entity);
    text(out, "__edb_v__", "1");
    text(out, entity + "Id", id(item));
  }

  static void append_project(std::string& out, std::uint64_t project) {
    begin(out, "project", "projectid_" + id(project), "", project);
    text(out, "name", title(project));
    text(out, "description", prose(project, 120));
    text(out, "ownerId", id(project + 1));
    text(out, "ownerName", user_name(project + 1, false));
    text(out, "gsi1pk", "$tracker#ownerid_" + id(project + 1));
    number(out, "taskCount", first_comment - first_task);
    number(out, "estimate", sum(project + first_task, project + first_comment, estimate));
    number(out, "lastTaskAt", created(project + first_comment - 1));
  }

  static void append_user(std::string& out, std::uint64_t project, std::uint64_t user) {
    const auto is_theirs = [&](std::uint64_t item) { return person(project, item) == user; };
    std::string name = user_name(user, false);
    begin(out, "user", "userid_" + id(user), "", user);
    text(out, "name", name);
    text(out, "email", fmt::format("User{}@Example.com", user));
    text(out, "gsi1pk", fmt::format("$tracker#email_user{}@example.com", user));
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    text(out, "gsi2sk", "$user_1#name_" + name);
    number(out, "openTasks", sum(project + first_task, project + first_comment, [&](std::uint64_t task) {
             return is_theirs(task) && !is_done(task);
           }));
    number(out, "commentCount", sum(project + first_comment, project + block, is_theirs));
  }

  static void append_task(std::string& out, std::uint64_t project, std::uint64_t task, bool stale) {
    const std::string status = is_done(task) ? "done" : "open";
    const std::uint64_t assignee = person(project, task);
    begin(out, "task", "taskid_" + id(task), "", task);
    text(out, "title", title(task));
    text(out, "description", prose(task, 140));
    text(out, "status", status);
    number(out, "priority", task % 5);
    number(out, "estimate", estimate(task));
    text(out, "projectId", id(project));
    text(out, "projectName", title(project));
    text(out, "assigneeId", id(assignee));
    text(out, "assigneeName", user_name(assignee, stale));
    text(out, "gsi1pk", "$tracker#projectid_" + id(project));
    text(out, "gsi1sk", fmt::format("$task_1#status_{}#priority_{:03}#taskid_{}", status, task % 5, id(task)));
    if (!is_done(task)) text(out, "gsi2pk", "$tracker#assigneeid_" + id(assignee));
    number(out, "commentCount", sum(project + first_comment, project + block, [&](std::uint64_t comment) {
             return task_of(project, comment) == task;
           }));
    const auto watcher = [](std::uint64_t user) {
      return fmt::format(R"({{"M":{{"userId":{{"S":"{}"}},"name":{{"S":"{}"}}}}}})", id(user), user_name(user, false));
    };
    const auto step = [&](std::uint64_t minutes) {
      return fmt::format(R"({{"M":{{"text":{{"S":"{}"}},"minutes":{{"N":"{}"}}}}}})", title(task + minutes), minutes);
    };
    out += fmt::format(R"("watchers":{{"L":[{},{}]}},"checklist":{{"L":[{},{},{}]}},)", watcher(project + 1),
                       watcher(project + 2), step(5), step(20), step(estimate(task)));
    number(out, "minutes", 25 + estimate(task));
  }

  static void append_comment(std::string& out, std::uint64_t project, std::uint64_t comment, bool stale) {
    const std::uint64_t task = task_of(project, comment);
    const std::uint64_t author = person(project, comment);
    begin(out, "comment", "taskid_" + id(task), "#commentid_" + id(comment), comment);
    text(out, "taskId", id(task));
    text(out, "body", prose(draw(Draw::body, comment), 120));
    text(out, "authorId", id(author));
    text(out, "authorName", user_name(author, stale));
    text(out, "taskTitle", title(task));
    text(out, "projectName", title(project));
    text(out, "gsi1pk", "$tracker#authorid_" + id(author));
  }

  double stale_share_;
};

}  // namespace generate
