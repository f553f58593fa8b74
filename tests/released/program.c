/* Written against version 0.1.0. See README.md before changing it. */
/* NOLINTBEGIN: this is a user's program, and stays as it was written. */

#include <linden.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : give_up(__LINE__, #condition))
#define OK(call) EXPECT((call) == LINDEN_OK)

static void give_up(int line, const char* condition) {
  printf("line %d: %s; the last error was: %s\n", line, condition, linden_last_error());
  exit(1);
}

/* Times (1, 2, 3) this matrix gives b. */
static const int32_t offsets[] = {0, 2, 5, 7}, columns[] = {0, 1, 0, 1, 2, 1, 2};
static const double values[] = {4, -1, -1, 4, -1, -1, 4}, b[] = {2, 4, 10};

static int is_near(double x, double wanted) { return x > wanted - 1e-4 && x < wanted + 1e-4; }

static void solves_with_new_values(const linden_context* context) {
  const double twice[] = {8, -2, -2, 8, -2, -2, 8}, coordinates[] = {0, 1, 2};
  double x[3] = {0};
  linden_matrix* A;
  linden_solver* solver;
  linden_result result;
  OK(linden_matrix_from_csr(context, 3, 7, offsets, columns, values, 0, &A));
  OK(linden_matrix_set_coordinates(A, 3, 1, coordinates));
  OK(linden_solver_create(A, "method=cg preconditioner=jacobi", &solver));
  OK(linden_solve(solver, linden_matrix_rows(A), b, x, 0, &result));
  EXPECT(!strcmp(result.status, "converged") && !strcmp(result.method, "cg + jacobi") && is_near(x[2], 3));
  EXPECT(result.iterations == 3 && result.residual < 1e-8 && result.backward_error < 1e-8);
  OK(linden_matrix_set_values(A, 7, twice, 0));
  OK(linden_solver_update(solver, A));
  OK(linden_solve(solver, 3, b, x, 0, NULL));
  EXPECT(is_near(x[2], 1.5));
  EXPECT(linden_solve(solver, 2, b, x, 0, NULL) == LINDEN_BAD_INPUT);
  linden_solver_destroy(solver);

  OK(linden_solver_create(A, "{\"method\": \"cg\", \"preconditioner\": \"none\", \"max_iterations\": 1}",
                          &solver));
  linden_matrix_destroy(A);
  memset(x, 0, sizeof x);
  EXPECT(linden_solve(solver, 3, b, x, 0, &result) == LINDEN_NOT_CONVERGED &&
         !strcmp(result.status, "max_iterations"));
  linden_solver_destroy(solver);
}

static void solves_in_other_types(const linden_context* context) {
  const int64_t indices[] = {1, 2};
  const float diagonal[] = {2, 4};
  const double complex_b[] = {0, 6};
  float x[2] = {0};
  double z[2] = {0};
  linden_matrix* A;
  linden_solver* solver;
  FILE* file = fopen("released_c.mtx", "w");
  OK(linden_matrix_from_triplets(context, 2, 2, indices, indices, diagonal,
                                 LINDEN_ONE_BASED | LINDEN_INDEX_64 | LINDEN_FLOAT, &A));
  OK(linden_solver_create(A, NULL, &solver));
  OK(linden_solve(solver, 2, diagonal, x, LINDEN_FLOAT, NULL));
  EXPECT(is_near(x[0], 1) && is_near(x[1], 1));
  linden_solver_destroy(solver);
  linden_matrix_destroy(A);

  EXPECT(file && fputs("%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 0 2\n", file) >= 0 &&
         !fclose(file));
  OK(linden_matrix_read(context, "released_c.mtx", LINDEN_COMPLEX, &A));
  OK(linden_solver_create(A, NULL, &solver));
  OK(linden_solve(solver, 1, complex_b, z, LINDEN_COMPLEX, NULL));
  EXPECT(is_near(z[0], 3) && is_near(z[1], 0));
  linden_solver_destroy(solver);
  linden_matrix_destroy(A);
}

static int multiply(void* calls, const void* x, void* y) {
  ++*(int*)calls;
  for (int row = 0; row < 3; ++row) {
    double sum = 0;
    for (int k = offsets[row]; k < offsets[row + 1]; ++k) sum += values[k] * ((const double*)x)[columns[k]];
    ((double*)y)[row] = sum;
  }
  return 0;
}

static void serves_a_host_code(const linden_context* context) {
  const int owners[3] = {0};
  const int64_t labels[] = {10, 20, 30};
  const int32_t dirichlet[] = {2};
  const linden_product product = multiply;
  double x[] = {0, 0, 3}, correction[3] = {0};
  int calls = 0;
  linden_decomposition* decomposition;
  linden_host* host;
  OK(linden_decomposition_from_labels(context, 3, owners, labels, &decomposition));
  OK(linden_host_create(decomposition, 1, dirichlet, NULL, NULL, NULL,
                        LINDEN_COMPLETE_ROWS | LINDEN_COMPLETE_RHS, &host));
  OK(linden_host_set_pattern(host, 3, 7, offsets, columns, 0));
  OK(linden_host_set_values(host, 7, values, 0));
  OK(linden_host_solve(host, 3, b, x, NULL));
  EXPECT(is_near(x[0], 1) && is_near(x[1], 2));
  linden_host_destroy(host);
  linden_decomposition_destroy(decomposition);

  OK(linden_decomposition_from_neighbours(context, 3, owners, 0, NULL, NULL, NULL, 0, &decomposition));
  OK(linden_host_create(decomposition, 0, NULL, product, &calls, NULL, 0, &host));
  OK(linden_host_correct(host, 3, b, correction, NULL));
  EXPECT(is_near(correction[2], 3) && calls > 0);
  linden_host_destroy(host);
  linden_decomposition_destroy(decomposition);
}

int main(void) {
  linden_status (*volatile create_on)(int, const char*, linden_context**) = linden_context_create_on;
  linden_context* context;
  /* Programs that are already compiled depend on these numbers. */
  EXPECT(sizeof(linden_result) == 120 && offsetof(linden_result, iterations) == 80);
  EXPECT(offsetof(linden_result, setup_seconds) == 104 && offsetof(linden_result, solve_seconds) == 112);
  EXPECT(LINDEN_NOT_CONVERGED == 1 && LINDEN_BAD_INPUT == 2 && LINDEN_NO_RESOURCE == 3);
  EXPECT(LINDEN_ONE_BASED == 1 && LINDEN_INDEX_64 == 2 && LINDEN_FLOAT == 4 && LINDEN_COMPLEX == 8);
  EXPECT(LINDEN_ON_DEVICE == 16 && LINDEN_COMPLETE_ROWS == 32 && LINDEN_COMPLETE_RHS == 64);
  EXPECT(create_on && strchr(linden_version(), '.'));
  OK(linden_context_create("backend=cpu threads=1", &context));
  solves_with_new_values(context);
  solves_in_other_types(context);
  serves_a_host_code(context);
  linden_context_destroy(context);
  return 0;
}
/* NOLINTEND */
