#include "reports/merge.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/cause.h"
#include "reports/json.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

using Strings = std::vector<std::string>;
using Settings = std::map<std::string, std::string>;

constexpr size_t most_named = 20;

// All that the shards of a run must have in common. Their machines may differ.
Settings settings_of(const Report& report) {
  Settings settings = report.selection;
  settings["--seed"] = std::to_string(report.seed);
  settings["the number of shards"] = std::to_string(report.shards);
  settings["Assay's version"] = report.assay_version;
  Strings labels;
  for (const BackendReport& backend : report.backends) {
    labels.push_back(backend.label);
    for (const char* key : {"name", "options", "version"}) {
      if (backend.description.contains(key))
        settings[fmt::format("the {} of {}", key, backend.label)] = backend.description.at(key);
    }
  }
  settings["--backend"] = fmt::format("{}", fmt::join(labels, " "));
  return settings;
}

void check_alike(const ShardFiles& first, const ShardFiles& other) {
  Settings ours = settings_of(first.report);
  Settings theirs = settings_of(other.report);
  for (const auto& entry : theirs) ours.try_emplace(entry.first, "not given");
  for (const auto& [key, value] : ours) {
    const std::string& their_value = theirs.try_emplace(key, "not given").first->second;
    if (their_value == value) continue;
    throw BadReport(fmt::format("{0} and {1} are not shards of one run: {2} is {3} in {0}, and {4} in {1}", first.name,
                                other.name, key, value, their_value));
  }
  if (const auto change = change_between_shards(first.report.fingerprints, other.report.fingerprints)) {
    throw BadReport(
        fmt::format("{} and {} are not shards of one run: they differ in {}", first.name, other.name, *change));
  }
}

// The shards are in order.
void check_whole(const std::vector<ShardFiles>& shards) {
  const int64_t total = shards.front().report.shards;
  for (size_t i = 0; i < shards.size(); ++i) {
    const Report& report = shards[i].report;
    if (i > 0 && shards[i - 1].report.shard == report.shard) {
      throw BadReport(fmt::format("shard {}/{} is given twice: {} and {}", report.shard, total, shards[i - 1].name,
                                  shards[i].name));
    }
    if (!report.complete) {
      throw BadReport(
          fmt::format("{}: shard {}/{} is incomplete; finish it with --resume", shards[i].name, report.shard, total));
    }
  }
  const int64_t absent = total - std::ssize(shards);
  if (absent == 0) return;
  Strings missing;
  auto next = shards.begin();
  for (int64_t number = 1; number <= total && missing.size() < most_named; ++number) {
    if (next != shards.end() && next->report.shard == number) {
      ++next;
    } else {
      missing.push_back(fmt::format("{}/{}", number, total));
    }
  }
  throw BadReport(fmt::format("{} {} missing: {}{}", counted(absent, "shard"), absent == 1 ? "is" : "are",
                              fmt::join(missing, ", "), absent > std::ssize(missing) ? ", ..." : ""));
}

// The first shard's command, as it would be for the whole run.
Strings without_shard(const Strings& command) {
  Strings words;
  for (size_t i = 0; i < command.size(); ++i) {
    if (command[i] == "--shard" || command[i] == "--out") {
      ++i;
    } else if (!command[i].starts_with("--shard=") && !command[i].starts_with("--out=") && command[i] != "--resume") {
      words.push_back(command[i]);
    }
  }
  return words;
}

}  // namespace

// One shard's results, on their way into the merged report.
class Merger::Stream {
 public:
  Stream(Merger& merger, const ShardFiles& shard)
      : merger_(&merger),
        shard_(&shard),
        reader_(std::make_unique<ResultReader>(*shard.results, shard.name + "/results.jsonl")) {}

  // Returns false at the end.
  bool pass_on_case(const std::function<void(std::string_view)>& write) {
    for (size_t i = 0; i < shard_->report.backends.size(); ++i) {
      std::optional<Result> result = reader_->next();
      if (!result) return false;
      pass_on(*result, write);
    }
    return true;
  }

  void finish() {
    for (const BackendReport& backend : shard_->report.backends) {
      if (seen_[backend.label] == backend.summary) continue;
      throw BadReport(
          fmt::format("{}: results.jsonl does not have the results that report.json counts for {} ({} against {})",
                      shard_->name, backend.label, seen_[backend.label].total(), backend.summary.total()));
    }
    for (const Finding& finding : shard_->report.findings) merged_finding(finding.id);
  }

 private:
  struct Listed {
    std::string id;
    bool known = false;
  };

  void pass_on(Result& result, const std::function<void(std::string_view)>& write) {
    if (shard_->report.find_backend(result.backend) == nullptr) {
      throw BadReport(fmt::format("{}: report.json has no backend \"{}\"", reader_->place(), result.backend));
    }
    seen_[result.backend].add(result.verdict.status);
    const Listed* finding = result.finding.empty() ? nullptr : &merged_finding(result.finding);
    if (finding == nullptr || (finding->id == result.finding && finding->known == result.known)) {
      write(reader_->line());
    } else {
      result.finding = finding->id;
      result.known = finding->known;
      const std::string line = to_json_line(result);
      write(std::string_view(line).substr(0, line.size() - 1));
    }
    merger_->merged_.add(result);
  }

  const Listed& merged_finding(const std::string& id) {
    if (const auto found = ids_.find(id); found != ids_.end()) return found->second;
    const Finding* own = shard_->report.finding(id);
    if (own == nullptr) throw BadReport(fmt::format("{}: report.json has no finding \"{}\"", reader_->place(), id));
    for (const Finding& member : members_of(*own)) {
      const Finding& merged = merger_->adopt(*shard_, member);
      ids_.try_emplace(id, Listed{merger_->listed_ids_.of(merged), merged.known});
    }
    return ids_.at(id);
  }

  Merger* merger_;
  const ShardFiles* shard_;
  std::unique_ptr<ResultReader> reader_;
  std::map<std::string, Counts> seen_;
  std::map<std::string, Listed> ids_;  // From the shard's to the merged report's.
};

Merger::Merger(std::vector<ShardFiles> shards) : shards_(std::move(shards)) {
  if (shards_.empty()) throw BadReport("there is no shard to merge");
  std::ranges::stable_sort(shards_, {}, [](const ShardFiles& shard) { return shard.report.shard; });
  for (const ShardFiles& shard : shards_) check_alike(shards_.front(), shard);
  check_whole(shards_);

  merged_ = shards_.front().report.without_counts();
  merged_.command = without_shard(merged_.command);
  merged_.shards = 1;
  merged_.complete = false;
  merged_.findings.clear();
  join_headings();
}

void Merger::join_headings() {
  for (BackendReport& backend : merged_.backends) {
    for (auto& [key, value] : backend.description) {
      Strings values;
      for (const ShardFiles& shard : shards_) {
        const Settings& own = shard.report.find_backend(backend.label)->description;
        if (own.contains(key) && std::ranges::count(values, own.at(key)) == 0) values.push_back(own.at(key));
      }
      // The first shard's SPEC must stay a SPEC, for the replay commands.
      if (values.size() == 1 || key == "spec") continue;
      value = fmt::format("{}", fmt::join(values, "; "));
      remarks_.push_back(fmt::format("the shards differ in the {} of {}: {}", key, backend.label, value));
    }
  }
  const auto has_other_build = [&](const ShardFiles& shard) {
    return shard.report.fingerprints.assay != merged_.fingerprints.assay;
  };
  if (std::ranges::any_of(shards_, has_other_build)) remarks_.emplace_back("the shards differ in Assay's build");
  for (const ShardFiles& shard : shards_) {
    merged_.possible_features.insert(shard.report.possible_features.begin(), shard.report.possible_features.end());
    for (const Fixed& entry : shard.report.fixed) {
      const auto is_same = [&](const Fixed& other) { return other.id == entry.id && other.backend == entry.backend; };
      if (std::ranges::none_of(merged_.fixed, is_same)) merged_.fixed.push_back(entry);
    }
  }
}

const Finding& Merger::adopt(const ShardFiles& shard, Finding finding) {
  // Shards that were given different known failures may agree in an id and not in that.
  const auto is_new_in = [&](const ShardFiles& other) {
    return std::ranges::any_of(other.report.findings, [&](const Finding& listed) {
      return !listed.known && std::ranges::count(members_of(listed), finding.id, &Finding::id) > 0;
    });
  };
  if (finding.known && std::ranges::any_of(shards_, is_new_in)) {
    finding.known = false;
    finding.known_reason.clear();
  }
  auto kin = std::ranges::find(findings_, finding.id, &Finding::id);
  if (kin == findings_.end()) {
    // Only an experiment puts a failure under a known one, and a merge has no backend to make it on.
    kin = std::ranges::find_if(findings_, [&](const Finding& earlier) {
      return !earlier.known && !finding.known && have_one_cause(earlier, finding) &&
             fold_key(earlier) == fold_key(finding);
    });
  }
  if (kin != findings_.end()) {
    absorb(*kin, finding);
    kin->severity = std::min(kin->severity, finding.severity);
    return *kin;
  }
  sources_[finding.id] = shard.name;
  return findings_.emplace_back(std::move(finding));
}

void Merger::run(const std::function<void(std::string_view)>& write) {
  std::vector<Stream> streams;
  streams.reserve(shards_.size());
  for (const ShardFiles& shard : shards_) streams.emplace_back(*this, shard);
  for (bool has_more = true; has_more;) {
    has_more = false;
    for (Stream& stream : streams) has_more = stream.pass_on_case(write) || has_more;
  }
  for (Stream& stream : streams) stream.finish();
  merged_.findings = fold(std::move(findings_));
  merged_.complete = true;
}

}  // namespace assay::reports
