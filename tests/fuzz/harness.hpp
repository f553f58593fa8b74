#pragma once

#include <string>
#include <string_view>

#include "linden/error.hpp"

namespace linden::fuzz {

/// Each target defines this. `path` names a file that holds `bytes`.
void try_input(std::string_view bytes, const std::string& path);

/// A refusal is a proper end; any other exception is a finding.
template <class Work>
void may_refuse(const Work& work) {
  try {
    work();
  } catch (const InputError&) {
    return;
  } catch (const ResourceError&) {
    return;
  }
}

}  // namespace linden::fuzz
