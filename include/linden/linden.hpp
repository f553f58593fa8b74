#pragma once

#include "linden/batch.hpp"
#include "linden/context.hpp"
#include "linden/dense.hpp"
#include "linden/error.hpp"
#include "linden/host.hpp"
#include "linden/io.hpp"
#include "linden/json.hpp"
#include "linden/layout.hpp"
#include "linden/matrix.hpp"
#include "linden/simulate.hpp"
#include "linden/solver.hpp"
#include "linden/vector.hpp"
