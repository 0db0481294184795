#include "reports/html.h"
#include "reports/junit.h"
#include "reports/markdown.h"
#include "reports/merge.h"
#include "reports/tests/fixtures.h"
#include "reports/wording.h"

namespace assay::reports {
namespace {

void has_faults(Result& result) {
  gets_reverse_wrong(result);
  if (result.finding.empty()) refuses_f64(result);
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string read_all(const std::string& text) {
  std::istringstream stream(text);
  ResultReader reader(stream, "results.jsonl");
  std::string lines;
  while (const std::optional<Result> result = reader.next()) lines += to_json_line(*result);
  return lines;
}

TEST(Json, ReadsWhatItWrote) {
  Sample sample(has_faults);
  sample.report.possible_features["LSTM"] = {parse_feature("dtype=f16")};
  sample.report.findings.at(0).conditions.push_back(
      {.at_least = {{Trait{Trait::Kind::entry, "Slice", "ends"}, INT64_MAX}}});
  sample.report.backends.insert(sample.report.backends.begin(), {"z comes first"});
  const std::string json = to_json(sample.report);
  EXPECT_EQ(to_json(parse_report(json, "report.json")), json);
  EXPECT_EQ(read_all(sample.results), sample.results);

  const auto from_windows = [](const std::string& text) { return "\xEF\xBB\xBF" + replaced(text, "\n", "\r\n\r\n"); };
  EXPECT_EQ(to_json(parse_report(from_windows(json), "report.json")), json);
  EXPECT_EQ(read_all(from_windows(sample.results)), sample.results);
}

TEST(Json, NamesTheFileThePlaceAndTheCause) {
  const Sample sample(has_faults, 3);
  const std::string json = to_json(sample.report);
  const auto expect_error = [](const std::string& text, const std::string& message) {
    EXPECT_THAT([&] { parse_report(text, "r.json"); }, ThrowsMessage<BadReport>(HasSubstr(message)));
  };
  expect_error("", "r.json: not JSON");
  expect_error(std::string(100'000, '['), "nests too deeply");
  expect_error(replaced(json, "\"schema_version\": 1", "\"schema_version\": 2"), "schema_version is 2");
  expect_error(replaced(json, "\"repro\"", "\"repo\""), "r.json: at /findings/0: \"repro\" is missing");
  expect_error(replaced(json, "\"pass\":2", "\"pass\":-2"), "at /summary/mine/pass: expected a count, found -2");
  EXPECT_THAT([&] { read_all(replaced(sample.results, "\"fail\"", "\"bad\"")); },
              ThrowsMessage<BadReport>(HasSubstr("results.jsonl, line 2: at /status: expected a status")));
}

TEST(Json, ReadsALineAlikeInAnySpelling) {
  Result result = lstm_result(1);
  result.verdict = {.status = Status::convention, .reason = "a, b]", .budget_used = 0.25, .median_tolerance = 1e-7};
  result.expanded = true;
  const std::string line = to_json_line(result);
  EXPECT_EQ(read_all(line), line);
  EXPECT_EQ(read_all(replaced(line, "\":", "\": ")), line);
  EXPECT_EQ(read_all(replaced(line, "LSTM", "L\\u0053TM")), line);
  EXPECT_EQ(read_all(replaced(line, "\"op\":", "\"later\":{},\"op\":")), line);
  EXPECT_THROW(read_all(replaced(line, "\"known\":false,", "")), BadReport);
}

TEST(Json, EndsAtALineThatWasCutOff) {
  const std::string whole = Sample(is_right, 2).results;
  EXPECT_EQ(read_all(whole + whole.substr(0, 30)), whole);
  EXPECT_THROW(read_all(whole.substr(0, 30) + "\n" + whole), BadReport);
}

std::vector<Sample> shards_of(const Behaviour& behaviour) {
  std::vector<Sample> shards;
  for (const int64_t number : {3, 1, 4, 2}) shards.emplace_back(behaviour, 421, number, 4);
  return shards;
}

// The merged report.json, and then results.jsonl.
std::string merge(const std::vector<Sample>& shards) {
  std::vector<ShardFiles> files;
  files.reserve(shards.size());
  for (const Sample& shard : shards) {
    files.push_back(
        {"dir" + std::to_string(files.size()), shard.report, std::make_unique<std::istringstream>(shard.results)});
  }
  Merger merger(std::move(files));
  std::string results;
  merger.run([&](std::string_view line) { results.append(line) += '\n'; });
  return to_json(merger.report()) + results;
}

TEST(Merge, GivesTheFilesOfOneRun) {
  const Sample whole(has_faults, 421);
  EXPECT_EQ(merge(shards_of(has_faults)), to_json(whole.report) + whole.results);
}

TEST(Merge, JoinsACauseThatAShardKnowsByAnotherId) {
  std::vector<Sample> shards = shards_of(has_faults);
  shards[0].report.findings[0].id = "lstm-2";
  shards[0].results = replaced(shards[0].results, "lstm-1", "lstm-2");
  EXPECT_EQ(merge(shards), merge(shards_of(has_faults)));
}

TEST(Merge, RefusesShardsByName) {
  const auto expect_error = [](const std::function<void(std::vector<Sample>&)>& spoil, const std::string& message) {
    std::vector<Sample> shards = shards_of(is_right);
    spoil(shards);
    EXPECT_THAT([&] { merge(shards); }, ThrowsMessage<BadReport>(HasSubstr(message)));
  };
  expect_error([](auto& shards) { shards.erase(shards.begin(), shards.begin() + 2); },
               "2 shards are missing: 1/4, 3/4");
  expect_error([](auto& shards) { shards[3] = shards[0]; }, "shard 3/4 is given twice: dir0 and dir3");
  expect_error([](auto& shards) { shards[2].report.seed = 7; }, "--seed is 0 in dir1, and 7 in dir2");
  expect_error([](auto& shards) { shards[2].report.selection["--op"] = "pad"; },
               "--op is not given in dir1, and pad in dir2");
  expect_error([](auto& shards) { shards[2].report.backends[0].description["version"] = "0.4"; },
               "the version of mine is 0.3");
  expect_error([](auto& shards) { shards[2].report.complete = false; }, "dir2: shard 4/4 is incomplete");
  expect_error([](auto& shards) { shards[2].results.resize(1000); }, "dir2: results.jsonl does not have the results");
}

TEST(Pages, StayWithinTheirSizes) {
  Sample sample(has_faults);
  Finding finding = sample.report.findings[0];
  finding.detail = std::string(10'000, '<');
  for (int i = 0; i < 400; ++i) {
    finding.id = "lstm-" + std::to_string(i + 2);
    sample.report.findings.push_back(finding);
  }
  const std::string comment = to_markdown(sample.report, "out");
  EXPECT_LE(comment.size(), longest_comment);
  EXPECT_THAT(comment, HasSubstr("more did not fit here"));
  const std::string page = to_html(sample.report, "out");
  EXPECT_LT(page.size(), largest_page);
  EXPECT_NE(page.find("\"abridged\":true"), std::string::npos);
}

TEST(Pages, JunitFailsExactlyWhenTheRunDoes) {
  Sample sample(has_faults);
  const auto totals = [&] { return to_junit(sample.report, "out").substr(0, 110); };
  EXPECT_THAT(totals(), HasSubstr(R"(failures="1" errors="0")"));
  sample.report.findings[0].known = true;
  EXPECT_THAT(totals(), HasSubstr(R"(failures="0" errors="0")"));
  sample.report.fixed = {{"lstm-2", "mine", "known.json"}};
  sample.report.complete = false;
  EXPECT_THAT(totals(), HasSubstr(R"(failures="1" errors="1")"));
  sample = Sample([](Result& result) { refuse(result, "op", "no"); });
  EXPECT_THAT(totals(), HasSubstr(R"(failures="1" errors="0")"));
}

TEST(Wording, MasksWhatXmlCannotHold) {
  EXPECT_EQ(readable("a\x01 \xFF \xED\xA0 \u00e9\U0001F600\n"), "a\uFFFD \uFFFD \uFFFD\uFFFD \u00e9\U0001F600\n");
  EXPECT_EQ(readable("\u00e9\u00e9\u00e9", 3), "\u00e9\u00e9...");
}

TEST(Wording, QuotesTheReplayCommand) {
  const Sample sample(has_faults);
  EXPECT_EQ(replay_command(sample.report, sample.report.findings[0], "it's"),
            "assay check 'it'\\''s/findings/lstm-1' --backend 'plugin:lib mine.so'");
}

}  // namespace
}  // namespace assay::reports
