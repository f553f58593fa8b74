#pragma once

#include <functional>

#include "dense/devices/device_gemm.hpp"
#include "dense/devices/rank_memory.hpp"
#include "exec/array.hpp"

namespace linden::dense {

/// A stream of a device, with room for one slice of a request. A slice is uploaded, computed and
/// downloaded on one lane, so the transfers of one lane overlap the arithmetic of the others.
class Lane {
 public:
  Lane(const Executor& stream, std::size_t bytes);

  const DeviceGemm& gemm() const { return gemm_; }

  /// Starts on a request's rows from `first` on, and returns how many it took. `resumes` says that the
  /// last slice on this lane was of the same request.
  Offset start(const Request& request, const RankMemory& memory, Offset first, bool resumes);
  /// Waits for the slice.
  void finish();

 private:
  Offset start_gemm(const AnyGemmArgs& whole, const RankMemory& memory, Offset first, bool resumes);
  Offset start_rows(const Request& request, const RankMemory& memory, Offset first);

  Executor stream_;
  DeviceGemm gemm_;
  Array<std::byte> buffer_, staging_;
  Array<Offset> rows_;
  std::function<void()> after_wait_;
};

}  // namespace linden::dense
