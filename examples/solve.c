/* Solves -u'' = 1 on (0, 1), with u = 0 at both ends.
 *
 *   cc solve.c $(pkg-config --cflags --libs linden) && ./a.out */

#include <linden.h>
#include <stdio.h>

enum { n = 9999 };

int main(void) {
  static int32_t offsets[n + 1], columns[3 * n];
  static double values[3 * n], b[n], x[n];
  const double h = 1.0 / (n + 1);
  int entries = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = i - 1; j <= i + 1; ++j) {
      if (j < 0 || j == n) continue;
      columns[entries] = j;
      values[entries++] = i == j ? 2 : -1;
    }
    offsets[i + 1] = entries;
    b[i] = h * h;
  }

  linden_context* context = NULL;
  linden_matrix* A = NULL;
  linden_solver* solver = NULL;
  linden_result result;
  linden_status status = linden_context_create(NULL, &context);
  if (!status) status = linden_matrix_from_csr(context, n, entries, offsets, columns, values, 0, &A);
  if (!status) status = linden_solver_create(A, "tolerance=1e-7", &solver);
  if (!status) status = linden_solve(solver, n, b, x, 0, &result);
  if (status) {
    fprintf(stderr, "%s\n", linden_last_error());
  } else {
    printf("%s by %s, residual %.1e; middle = %.4f\n", result.status, result.method, result.residual,
           x[n / 2]);
  }
  linden_solver_destroy(solver);
  linden_matrix_destroy(A);
  linden_context_destroy(context);
  return (int)status;
}
