#include "app/shards.h"
#include "cli/audit_view.h"

namespace prejoin::cli {
namespace {

struct MergeFlags {
  std::vector<std::string> places;
  FindingFlags findings;
};

Exit run_merge(const MergeFlags& flags, const Invocation& invocation) {
  Workspace workspace(invocation.workspace);
  AuditRequest request = flags.findings.request();
  const Partials partials(invocation.workspace, flags.places, invocation.job);
  request.partials = partials.paths();
  return print_audit(workspace, request, flags.findings.items, invocation);
}

Command merge_command() {
  auto flags = std::make_shared<MergeFlags>();
  std::vector<Option> options{{.names = "partials",
                               .help = "The shards' folder or s3:// prefix, or their files",
                               .target = &flags->places,
                               .required = true}};
  options.append_range(flags->findings.options());
  return {
      .name = "merge",
      .summary = "Pair the shards of an audit into findings or a plan",
      .details =
          "Give it the rules, --rule and flags for the data that each `audit --shard` had. It scans nothing, and its "
          "findings are those of one whole audit. A shard that is missing, damaged or from another run is an error.",
      .examples = {"prejoin merge s3://bucket/audit-7", "prejoin merge partials/ --from export/ --format jsonl",
                   "prejoin merge partials/ -o fix.plan"},
      .options = std::move(options),
      .formats = {Format::table, Format::json, Format::jsonl, Format::csv},
      .run = [flags](Invocation& invocation) { return run_merge(*flags, invocation); },
  };
}

const Registration merge_registration(merge_command);

}  // namespace
}  // namespace prejoin::cli
