#pragma once

#include "kernels/batch/algebra.hpp"
#include "kernels/batch/factors.hpp"
#include "kernels/batch/normals.hpp"
#include "kernels/batch/point_formula.hpp"

namespace linden::kernels {

/// The kernels on batches, which every back end provides.
using BatchKernels =
    List<BatchProduct<BatchValues::shared>, BatchProduct<BatchValues::own>, BatchProduct<BatchValues::narrow>,
         BatchRowScales<false>, BatchAxpby, BatchSums, BatchFactorize<false>, BatchSubstitute<true>,
         BatchSubstitute<false>, BatchNormals, BatchFormula>;

}  // namespace linden::kernels
