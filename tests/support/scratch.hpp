#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "linden/context.hpp"

namespace linden::test {

/// The processor, on all ranks.
const Context& cpu_context();

/// A folder that all ranks see, removed with its files at the end. Every call but `path` is collective.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::string path(std::string_view name) const;
  /// Returns the path.
  std::string put(std::string_view name, std::string_view bytes) const;
  std::string get(std::string_view name) const;
  std::vector<std::string> names() const;

 private:
  std::string folder_;
};

std::string gzip(std::string_view bytes);

}  // namespace linden::test
