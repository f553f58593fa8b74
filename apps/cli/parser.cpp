// The only file that needs the library for flags, which is slow to compile.

#include "cli/parser.hpp"

#include <CLI/CLI.hpp>

#include <algorithm>

#include "core/fail.hpp"
#include "core/options.hpp"

namespace linden::cli {
namespace {

constexpr const char* overview_examples = R"(Examples:
  linden solve stencil:7:100
  linden solve a.mtx --rhs b.mtx -o x.mtx
  mpirun -n 4 linden solve a.petsc --json
  linden solve --help

Exit status: 0 done; 1 the numerical goal was missed; 2 bad input or usage;
3 out of memory, no such device, or a failed write.)";

class AppFlags final : public Flags {
 public:
  AppFlags(CLI::App& app, ReadOptions& reading) : app_(app), reading_(reading) {}

  void add(const char* name, std::string& value, const char* placeholder, const char* help) override {
    // An unset shell variable must not pass for a flag that was left out.
    const auto not_empty = [](const std::string& text) {
      return std::string(text.empty() ? "it is empty" : "");
    };
    const std::string word = name;
    const bool optional = word.starts_with('[');
    CLI::Option* option = app_.add_option(optional ? word.substr(1, word.size() - 2) : word, value, help);
    finish(option->check(not_empty), placeholder);
    if (optional) option->required(false);
  }
  void add(const char* name, std::optional<double>& value, const char* placeholder,
           const char* help) override {
    const auto store = [&value, name](const std::string& text) {
      if (text.empty() || !CLI::detail::lexical_cast(text, value.emplace()) || !std::isfinite(*value))
        fail("{} needs a number, not \"{}\"", name, text);
    };
    finish(app_.add_option_function<std::string>(name, store, help), placeholder);
  }
  void add(const char* name, bool& value, const char* help) override { app_.add_flag(name, value, help); }
  void choose(const char* name, std::string& value, std::vector<std::string> choices,
              const char* help) override {
    value = choices.front();
    app_.add_option(name, value, help)
        ->check(CLI::IsMember(choices).description(""))
        ->type_name(CLI::detail::join(choices, "|"));
  }

  void add_reading() override {
    choose("--symmetry", reading_.symmetry, {"auto", "general", "symmetric", "skew", "hermitian"},
           "The symmetry that gives the triangle which is not stored; overrides what the file declares");
    choose("--index-base", reading_.index_base, {"auto", "0", "1"},
           "Whether a text file's indices count from 0 or 1");
    choose("--table", reading_.table, {"auto", "triplets", "dense"},
           "Whether a CSV or plain text file holds (row, column, value) triplets or a dense matrix");
    add("--select", reading_.select, "NAME", "The name or number of one of several matrices in the file");
  }

  void add_common(CommonFlags& flags) {
    const char* group = "Options of every command";
    app_.add_flag("--json", flags.json, "Print one JSON object in place of the summary")->group(group);
    app_.add_option("--backend", flags.context.backend,
                    "Where to compute: auto, cpu, reference, cuda, hip, sycl or emulated")
        ->type_name("NAME")
        ->group(group);
    app_.add_option("--device", flags.context.device,
                    "The GPU, as `linden devices` numbers them; by default, the nearest to each rank")
        ->type_name("N")
        ->group(group);
    app_.add_option(
            "--threads", flags.context.threads,
            "Threads for each MPI rank; by default OMP_NUM_THREADS, or else the rank's share of the cores")
        ->type_name("N")
        ->group(group);
    app_.add_option("--set", flags.assignments,
                    "Set one of the options that `linden options` lists; repeatable")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false)
        ->group(group);
    add("--report", flags.report, "FILE.html", "Write an HTML report with the results and their plots");
    add("--trace", flags.trace, "FILE.json", "Write a timeline of each rank, for Perfetto");
    for (const char* name : {"--report", "--trace"}) app_.get_option(name)->group(group);
  }

 private:
  static void finish(CLI::Option* option, const char* placeholder) {
    option->type_name(placeholder)->required(option->get_positional());
  }

  CLI::App& app_;
  ReadOptions& reading_;
};

/// Keeps the examples as they are written. Newer versions of CLI11 reflow a footer, which drops their indent.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(app, std::move(name), mode);
    help.erase(help.find_last_not_of(" \n") + 1);
    return help + "\n\n" + app->get_footer() + '\n';
  }
  std::string make_footer(const CLI::App*) const override { return ""; }
};

/// The subcommand for a name of one word or two. A group is made when its first member is.
CLI::App& add_subcommand(CLI::App& root, const CommandKind& kind) {
  const std::string name = kind.name;
  const std::size_t space = name.find(' ');
  if (space == name.npos) return *root.add_subcommand(name, kind.summary);
  const std::string first = name.substr(0, space), second = name.substr(space + 1);
  const auto found = root.get_subcommands([&](CLI::App* app) { return app->get_name() == first; });
  CLI::App* group = found.empty() ? root.add_subcommand(first) : found.front();
  group->description(found.empty() ? "One of: " + second : group->get_description() + ", " + second);
  const std::string examples = kind.examples;
  group->footer((found.empty() ? "Examples:" : group->get_footer()) + '\n' +
                examples.substr(0, examples.find('\n')));
  return *group->add_subcommand(second, kind.summary);
}

/// Refuses the first word that `app` did not know, and offers the nearest that it does.
[[noreturn]] void refuse_word(const CLI::App& app, const std::string& path) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const bool wants_command = !names.empty();
  if (!wants_command) {
    for (const CLI::Option* option : app.get_options()) {
      if (option->nonpositional()) names.push_back(option->get_name());
    }
  }
  const std::vector<std::string_view> known(names.begin(), names.end());
  if (app.remaining().empty()) fail("a command is needed{}; see `{} --help`", suggestion("", known), path);
  const std::string word = app.remaining().front();
  if (wants_command) fail("unknown command \"{}\"{}; see `{} --help`", word, suggestion(word, known), path);
  if (!word.starts_with('-')) fail("unexpected argument \"{}\"; see `{} --help`", word, path);
  fail("unknown flag \"{}\"{}", word, suggestion(word.substr(0, word.find('=')), known));
}

}  // namespace

CommandLine parse_command_line(int argc, const char* const* argv) {
  CLI::App root("Linden solves sparse linear systems A x = b.", "linden");
  root.set_version_flag("--version", "linden " LINDEN_VERSION);
  root.require_subcommand(0, 1)->allow_extras()->footer(overview_examples);
  root.formatter(std::make_shared<HelpFormatter>());
  root.get_formatter()->column_width(30);

  CommandLine line;
  std::vector<CommandKind> kinds = command_kinds();
  std::sort(kinds.begin(), kinds.end(),
            [](const CommandKind& a, const CommandKind& b) { return std::string_view(a.name) < b.name; });
  std::map<const CLI::App*, std::unique_ptr<Command>> commands;
  for (const CommandKind& kind : kinds) {
    CLI::App& app = add_subcommand(root, kind);
    app.footer(std::string("Examples:\n") + kind.examples);
    AppFlags flags(app, line.flags.reading);
    (commands[&app] = kind.make())->declare(flags);
    flags.add_common(line.flags);
    app.callback([&line, &kind] { line.name = kind.name; });
  }

  std::string fault;
  try {
    root.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return {.help = std::string(version.what()) + '\n'};
  } catch (const CLI::CallForHelp&) {
    return {.help = root.help()};
  } catch (const CLI::ParseError& error) {
    fault = error.what();
  }
  const CLI::App* app = &root;
  std::string path = "linden";
  while (app->remaining_size() == 0 && !app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    path += ' ' + app->get_name();
  }
  if (app->remaining_size() > 0 || !commands.contains(app)) refuse_word(*app, path);
  if (!fault.empty()) fail("{}; see `{} --help`", fault, path);
  line.command = std::move(commands[app]);
  return line;
}

}  // namespace linden::cli
