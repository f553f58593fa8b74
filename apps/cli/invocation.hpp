#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "linden/context.hpp"
#include "linden/io.hpp"
#include "linden/layout.hpp"

namespace linden::report {
struct Exhibits;
struct Run;
}  // namespace linden::report

namespace linden::cli {

/// What every command takes.
struct CommonFlags {
  ContextOptions context;
  std::vector<std::string> assignments;
  bool json = false;
  std::string report, trace;
  ReadOptions reading;  ///< Only for a command that reads a matrix.
};

/// A short report for a person: a label and a text on each line.
class Summary {
 public:
  /// A line with no text is left out.
  Summary& add(std::string_view label, std::string_view text);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// One run of a command: where it works, its options, and where its results go.
class Invocation {
 public:
  /// What it prints is also kept in `run`, unless that is null.
  Invocation(CommonFlags flags, report::Run* run)
      : flags_(std::move(flags)), context_(flags_.context), run_(run) {}

  const Context& context() const { return context_; }
  const CommonFlags& flags() const { return flags_; }
  /// This run under a configuration file, if one is named. The flags win over the file. Collective.
  Invocation configured_by(const std::string& file) const;
  /// This run on the calling rank only, for work that is not shared among ranks.
  Invocation alone() const;
  /// The file's options, with each `--set` on top.
  Json options() const;
  /// Each `--set`, as typed.
  const std::vector<std::string>& assignments() const { return flags_.assignments; }

  const ReadOptions& reading() const { return flags_.reading; }

  /// Prints the JSON or the text, on rank 0 only. Collective.
  void print(const Json& json, std::string_view text) const;
  /// Prints to standard error, on rank 0 only.
  void warn(std::string_view text) const;
  /// All that `warn` was given in this run, as an array.
  Json warnings() const;
  /// Where to put what only the page of `--report` shows; null if none is wanted.
  report::Exhibits* exhibits() const;

  /// Adds the back end, ranks and threads that worked on `layout` to both forms of a report.
  void describe_machine(const Layout& layout, Json& json, Summary& summary) const;

 private:
  CommonFlags flags_;
  Context context_;
  report::Run* run_;
  Json from_file_ = Json::object();
  std::shared_ptr<std::vector<std::string>> warnings_ = std::make_shared<std::vector<std::string>>();
};

/// Such as "1,000,000 rows" or "1 row".
std::string counted(std::int64_t count, std::string_view noun);
/// Three digits and a unit, such as "12.3 ms".
std::string duration(double seconds);
/// At least three digits, and no exponent for a large number.
std::string figure(double value);
/// A result's `error_estimate`, for JSON and for a person; null and empty if there is none.
Json error_json(double estimate);
std::string error_text(double estimate);

}  // namespace linden::cli
