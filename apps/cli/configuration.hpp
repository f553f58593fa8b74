#pragma once

#include <string>

#include "comm/communicator.hpp"
#include "linden/json.hpp"

namespace linden::cli {

struct Configuration {
  Json options = Json::object();  ///< In Linden's own terms.
  std::string backend = "auto";
};

/// Reads Linden's JSON, Ginkgo's JSON, or flat `key = value` lines. Collective.
Configuration read_configuration(const Communicator& comm, const std::string& path);

}  // namespace linden::cli
