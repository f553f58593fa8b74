// PETSc as a contestant:
//
//   petsc_peer -system FILE -answer FILE -product
//   petsc_peer -system FILE -answer FILE [-coordinates FILE [-gradient FILE]] [-give_up_after SECONDS]
//              [Mat and KSP options]

#include <petscksp.h>

#include <algorithm>
#include <string>
#include <vector>

namespace {

constexpr int dimensions = 3;

std::string text_option(const char* name) {
  char text[PETSC_MAX_PATH_LEN] = "";
  PetscOptionsGetString(nullptr, nullptr, name, text, sizeof text, nullptr);
  return text;
}

/// The same on every rank.
double seconds_since(double start) {
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD);
  return seconds;
}

double start_together() {
  MPI_Barrier(PETSC_COMM_WORLD);
  return MPI_Wtime();
}

/// The best of at least 40 products and 0.2 s, as `linden bench spmv` takes it.
PetscErrorCode multiply(Mat A, Vec x, Vec y, double& best) {
  best = PETSC_MAX_REAL;
  double spent = 0;
  for (int run = 0; run < 40 || spent < 0.2; ++run) {
    const double start = start_together();
    PetscCall(MatMult(A, x, y));
    const double seconds = seconds_since(start);
    best = std::min(best, seconds);
    spent += seconds;
  }
  return 0;
}

/// The file holds a vector for each axis.
PetscErrorCode add_rigid_body_modes(Mat A, const std::string& path) {
  PetscViewer file;
  Vec points, axis;
  PetscInt unknowns;
  PetscCall(MatCreateVecs(A, &points, nullptr));
  PetscCall(VecGetLocalSize(points, &unknowns));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, unknowns / dimensions, PETSC_DETERMINE, &axis));
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, path.c_str(), FILE_MODE_READ, &file));
  for (int k = 0; k < dimensions; ++k) {
    PetscCall(VecLoad(axis, file));
    PetscCall(VecStrideScatter(axis, k, points, INSERT_VALUES));
  }
  MatNullSpace modes;
  PetscCall(MatNullSpaceCreateRigidBody(points, &modes));
  return MatSetNearNullSpace(A, modes);
}

/// What hypre's AMS needs for edge elements.
struct Edges {
  Mat gradient = nullptr;
  std::vector<PetscReal> nodes;  ///< This rank's, with each node's coordinates together.
};

PetscErrorCode read_edges(const std::string& gradient, const std::string& coordinates, Edges& edges) {
  PetscViewer file;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, gradient.c_str(), FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &edges.gradient));
  PetscCall(MatLoad(edges.gradient, file));
  PetscCall(PetscViewerDestroy(&file));
  Vec axis;
  PetscInt count;
  PetscCall(MatCreateVecs(edges.gradient, &axis, nullptr));
  PetscCall(VecGetLocalSize(axis, &count));
  edges.nodes.resize(dimensions * count);
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, coordinates.c_str(), FILE_MODE_READ, &file));
  for (int k = 0; k < dimensions; ++k) {
    const PetscScalar* values;
    PetscCall(VecLoad(axis, file));
    PetscCall(VecGetArrayRead(axis, &values));
    for (PetscInt node = 0; node < count; ++node) edges.nodes[dimensions * node + k] = values[node];
    PetscCall(VecRestoreArrayRead(axis, &values));
  }
  return PetscViewerDestroy(&file);
}

PetscErrorCode give_edges(KSP ksp, Edges& edges) {
  PC pc;
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCHYPRESetDiscreteGradient(pc, edges.gradient));
  const auto count = static_cast<PetscInt>(edges.nodes.size() / dimensions);
  return PCSetCoordinates(pc, dimensions, count, edges.nodes.data());
}

struct Deadline {
  double start = 0, seconds = PETSC_MAX_REAL;
  void* usual_test = nullptr;
};

PetscErrorCode test_with_deadline(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason* reason,
                                  void* context) {
  const auto& deadline = *static_cast<const Deadline*>(context);
  PetscCall(KSPConvergedDefault(ksp, iteration, norm, reason, deadline.usual_test));
  // Seldom, so that the extra reduction costs a winner nothing.
  if (!*reason && iteration % 16 == 15 && seconds_since(deadline.start) > deadline.seconds)
    *reason = KSP_DIVERGED_ITS;
  return 0;
}

PetscErrorCode solve(Mat A, Vec b, Vec x, Edges& edges, double& seconds, PetscInt& iterations) {
  KSP ksp;
  Deadline deadline;
  PetscCall(PetscOptionsGetReal(nullptr, nullptr, "-give_up_after", &deadline.seconds, nullptr));
  PetscCall(KSPConvergedDefaultCreate(&deadline.usual_test));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetFromOptions(ksp));
  if (edges.gradient) PetscCall(give_edges(ksp, edges));
  PetscCall(KSPSetConvergenceTest(ksp, test_with_deadline, &deadline, nullptr));
  deadline.start = start_together();
  PetscCall(KSPSolve(ksp, b, x));
  seconds = seconds_since(deadline.start);
  return KSPGetIterationNumber(ksp, &iterations);
}

}  // namespace

int main(int argc, char** argv) {
  PetscCall(PetscInitialize(&argc, &argv, nullptr, nullptr));
  PetscCall(PetscOptionsSetValue(nullptr, "-viewer_binary_skip_info", nullptr));
  const std::string coordinates = text_option("-coordinates"), gradient = text_option("-gradient");
  const bool is_solid = !coordinates.empty() && gradient.empty();
  PetscViewer file;
  Mat A;
  Vec given, answer;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, text_option("-system").c_str(), FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  if (is_solid) PetscCall(MatSetBlockSize(A, dimensions));
  PetscCall(MatSetFromOptions(A));
  PetscCall(MatLoad(A, file));
  PetscCall(MatCreateVecs(A, &answer, &given));
  PetscCall(VecLoad(given, file));
  PetscCall(PetscViewerDestroy(&file));
  if (is_solid) PetscCall(add_rigid_body_modes(A, coordinates));
  Edges edges;
  if (!gradient.empty()) PetscCall(read_edges(gradient, coordinates, edges));

  PetscBool product;
  PetscCall(PetscOptionsHasName(nullptr, nullptr, "-product", &product));
  double seconds = 0;
  PetscInt iterations = 0;
  PetscCall(product ? multiply(A, given, answer, seconds)
                    : solve(A, given, answer, edges, seconds, iterations));

  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, text_option("-answer").c_str(), FILE_MODE_WRITE, &file));
  PetscCall(VecView(answer, file));
  PetscCall(PetscViewerDestroy(&file));
  PetscInt rows;
  PetscCall(VecGetSize(answer, &rows));
  PetscCall(
      PetscPrintf(PETSC_COMM_WORLD,
                  "{\"seconds\": %.6e, \"iterations\": %d, \"rows\": %d, \"version\": \"PETSc %d.%d.%d\"}\n",
                  seconds, static_cast<int>(iterations), static_cast<int>(rows), PETSC_VERSION_MAJOR,
                  PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR));
  return PetscFinalize();
}
