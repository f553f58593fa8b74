// PETSc as a contestant:
//
//   petsc_peer -system FILE -answer FILE -product
//   petsc_peer -system FILE -answer FILE [-coordinates FILE] [-give_up_after SECONDS] [KSP options]

#include <petscksp.h>

#include <algorithm>
#include <string>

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

PetscErrorCode solve(Mat A, Vec b, Vec x, double& seconds, PetscInt& iterations) {
  KSP ksp;
  Deadline deadline;
  PetscCall(PetscOptionsGetReal(nullptr, nullptr, "-give_up_after", &deadline.seconds, nullptr));
  PetscCall(KSPConvergedDefaultCreate(&deadline.usual_test));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetFromOptions(ksp));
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
  const std::string coordinates = text_option("-coordinates");
  PetscViewer file;
  Mat A;
  Vec given, answer;
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, text_option("-system").c_str(), FILE_MODE_READ, &file));
  PetscCall(MatCreate(PETSC_COMM_WORLD, &A));
  PetscCall(MatSetBlockSize(A, coordinates.empty() ? 1 : dimensions));
  PetscCall(MatLoad(A, file));
  PetscCall(MatCreateVecs(A, &answer, &given));
  PetscCall(VecLoad(given, file));
  PetscCall(PetscViewerDestroy(&file));
  if (!coordinates.empty()) PetscCall(add_rigid_body_modes(A, coordinates));

  PetscBool product;
  PetscCall(PetscOptionsHasName(nullptr, nullptr, "-product", &product));
  double seconds = 0;
  PetscInt iterations = 0;
  PetscCall(product ? multiply(A, given, answer, seconds) : solve(A, given, answer, seconds, iterations));

  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, text_option("-answer").c_str(), FILE_MODE_WRITE, &file));
  PetscCall(VecView(answer, file));
  PetscCall(PetscViewerDestroy(&file));
  PetscCall(PetscPrintf(
      PETSC_COMM_WORLD, "{\"seconds\": %.6e, \"iterations\": %d, \"version\": \"PETSc %d.%d.%d\"}\n", seconds,
      static_cast<int>(iterations), PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR));
  return PetscFinalize();
}
