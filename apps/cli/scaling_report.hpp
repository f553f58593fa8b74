#pragma once

#include "bench/scaling/study.hpp"

namespace linden::cli {

inline constexpr std::array<std::string_view, 2> scaling_names{"weak", "strong"},
    order_names{"overlapped", "plain"}, storage_names{"linden", "csr"};

/// Appends each curve that has points to `json`, and to `text` a table for each kind of scaling and storage.
/// `storages` names those of the plan.
void report_curves(const std::string& matrix, const std::vector<bench::Curve>& curves,
                   const std::vector<std::string_view>& storages, Json& json, std::string& text);

}  // namespace linden::cli
