#include "cli/configuration.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/fail.hpp"
#include "core/json_text.hpp"
#include "core/options.hpp"
#include "core/text.hpp"
#include "io/source.hpp"
#include "solve/config/ginkgo.hpp"

namespace linden::cli {
namespace {

constexpr std::size_t most_settings = 1000;

/// A comment starts with # or //, at a line's start or after a blank or a semicolon, outside quotes.
std::string_view without_comment(std::string_view line) {
  bool quoted = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    quoted = quoted != (line[at] == '"');
    const bool apart = at == 0 || std::string_view(" \t;").find(line[at - 1]) != std::string_view::npos;
    if (!quoted && apart && (line[at] == '#' || line.substr(at).starts_with("//"))) return line.substr(0, at);
  }
  return line;
}

struct Setting {
  std::string key, value, origin;

  /// The value without the quotes that it may have.
  std::string text() const {
    const bool quoted =
        value.size() > 1 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
    return quoted ? value.substr(1, value.size() - 2) : value;
  }
};

std::vector<Setting> read_settings(std::string_view text, const std::string& path) {
  std::vector<Setting> settings;
  for (int number = 1; !text.empty(); ++number) {
    std::string_view line = trimmed(without_comment(trimmed(take_line(text))));
    if (line.ends_with(';')) line.remove_suffix(1);
    if (line.empty()) continue;
    const std::size_t equals = line.find('=');
    Setting setting{std::string(trimmed(line.substr(0, equals))),
                    std::string(equals == line.npos ? "" : trimmed(line.substr(equals + 1))),
                    fmt::format("{}:{}", path, number)};
    if (setting.key.empty() || setting.value.empty()) {
      fail("{}: expected key = value, not \"{}\"; a configuration is such lines, or a JSON object",
           setting.origin, line.substr(0, 60));
    }
    if (settings.size() == most_settings)
      fail("{}: there are more than {} settings", setting.origin, most_settings);
    for (const Setting& earlier : settings) {
      if (lower_case(earlier.key) == lower_case(setting.key) && earlier.text() != setting.text() &&
          (earlier.key == setting.key || lower_case(setting.key) != "preconditioner"))
        fail("{}: \"{}\" was already set, to {}, at {}", setting.origin, setting.key, earlier.value,
             earlier.origin);
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

std::string backend_for(const Setting& executor) {
  constexpr std::array<std::string_view, 9> names{"reference", "omp", "cuda",     "hip", "sycl",
                                                  "dpcpp",     "cpu", "emulated", "auto"};
  const std::string name = lower_case(executor.text());
  if (std::find(names.begin(), names.end(), name) == names.end())
    fail("{}: executor cannot be \"{}\"{}", executor.origin, executor.text(), suggestion(name, names));
  return name == "omp" ? "cpu" : name == "dpcpp" ? "sycl" : name;
}

Json read_json(std::string_view text, const std::string& path) {
  const Json json = parse_settings(text, path);
  if (json.type() != Json::Type::object) fail("{}: a configuration is a JSON object, such as {{}}", path);
  return from_ginkgo(json);
}

/// The file is sought beside the one that names it, then from the working directory, as M++ does.
Json read_ginkgo_file(const Communicator& comm, const Setting& name, const std::string& beside) {
  namespace fs = std::filesystem;
  std::string path = fs::path(beside).parent_path() / name.text();
  if (std::error_code error; !fs::exists(path, error) && fs::exists(name.text(), error)) path = name.text();
  comm.broadcast(path);
  std::string text;
  try {
    text = io::read_small_file(comm, path);
  } catch (const InputError& error) {
    fail("{}: {}: {}", name.origin, name.key, error.what());
  }
  return read_json(text, path);
}

Configuration read_flat(const Communicator& comm, std::string_view text, const std::string& path) {
  Configuration result;
  std::vector<Setting> own;
  for (const Setting& setting : read_settings(text, path)) {
    const std::string key = lower_case(setting.key), value = lower_case(setting.text());
    if (key == "executor") {
      result.backend = backend_for(setting);
    } else if (key == "ginkgoconfigfile") {
      result.options = read_ginkgo_file(comm, setting, path);
    } else if (key == "linearsolver") {
      if (value != "ginkgo") {
        fail("{}: {} can only be ginkgo, not {}; name one of Linden's with method = NAME", setting.origin,
             setting.key, setting.value);
      }
    } else if (key != "preconditioner" || value != "nopreconditioner") {  // M++'s own, around the solver.
      own.push_back(setting);
    }
  }
  for (const Setting& setting : own)
    result.options.assign(lower_case(setting.key) + '=' + setting.text(), setting.origin);
  return result;
}

bool looks_like_json(std::string_view text) {
  while ((text = trimmed(text)).starts_with("//") || text.starts_with('#')) take_line(text);
  return text.starts_with('{') || text.starts_with('[') || text.starts_with("/*");
}

}  // namespace

Configuration read_configuration(const Communicator& comm, const std::string& path) {
  const std::string text = io::read_small_file(comm, path);
  if (trimmed(text).empty()) fail("{}: the file is empty; a configuration with no options is {{}}", path);
  return looks_like_json(text) ? Configuration{read_json(text, path)} : read_flat(comm, text, path);
}

}  // namespace linden::cli
