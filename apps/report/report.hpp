#pragma once

#include "linden/json.hpp"
#include "report/exhibits.hpp"
#include "solve/interface/log.hpp"

namespace linden::report {

/// All that one run of a command leaves for its page.
struct Run {
  std::string command;  ///< Such as "bench spmv".
  std::string command_line;
  bool met_goal = true;
  Json json;            ///< What `--json` prints,
  std::string summary;  ///< and what is printed without it.
  std::vector<std::string> warnings;
  Exhibits exhibits;
  SolveLog solves;
};

/// The HTML of the run's page. A command with no page of its own gets one made from the shape of its JSON.
std::string page_of(const Run& run);

}  // namespace linden::report
