#include "support/scratch.hpp"

#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "comm/communicator.hpp"
#include "comm/where.hpp"

namespace linden::test {

const Context& cpu_context() {
  static const Context context({.backend = "cpu"});
  return context;
}

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "linden-test-XXXXXX") {
  if (cpu_context().rank() == 0 && !mkdtemp(folder_.data())) throw std::runtime_error("no scratch folder");
  comm_of(cpu_context()).broadcast(folder_);
}

Scratch::~Scratch() {
  comm_of(cpu_context()).barrier();
  std::error_code ignored;
  if (cpu_context().rank() == 0) std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::path(std::string_view name) const { return folder_ + '/' + std::string(name); }

std::string Scratch::put(std::string_view name, std::string_view bytes) const {
  comm_of(cpu_context()).barrier();
  if (cpu_context().rank() == 0) std::ofstream(path(name), std::ios::binary) << bytes;
  comm_of(cpu_context()).barrier();
  return path(name);
}

std::string Scratch::get(std::string_view name) const {
  comm_of(cpu_context()).barrier();
  std::ostringstream bytes;
  bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
  comm_of(cpu_context()).barrier();
  return bytes.str();
}

std::vector<std::string> Scratch::names() const {
  comm_of(cpu_context()).barrier();
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder_))
    found.push_back(entry.path().filename());
  std::sort(found.begin(), found.end());
  comm_of(cpu_context()).barrier();
  return found;
}

std::string gzip(std::string_view bytes) {
  z_stream state{};
  deflateInit2(&state, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + 16, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&state, bytes.size()), '\0');
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  state.avail_in = bytes.size();
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = packed.size();
  deflate(&state, Z_FINISH);
  packed.resize(state.total_out);
  deflateEnd(&state);
  return packed;
}

}  // namespace linden::test
