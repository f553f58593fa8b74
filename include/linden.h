/* Linden's interface for C, and for any language that can call C. See docs/c.md.
 *
 * Every function that returns a status is collective over its context's ranks, and gives all of
 * them the same status. No array is kept beyond its call. A handle keeps alive what it needs of
 * the others, so they may be destroyed in any order. One thread at a time may use a handle. */
#ifndef LINDEN_H
#define LINDEN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are the command's exit statuses. */
typedef enum linden_status {
  LINDEN_OK = 0,
  LINDEN_NOT_CONVERGED = 1, /* A solve missed its goal; x is the best that was found. */
  LINDEN_BAD_INPUT = 2,     /* Nothing was changed. */
  LINDEN_NO_RESOURCE = 3    /* Too little memory, no such device, or a failed write. */
} linden_status;

/* Flags describe the arrays of one call. With none, indices are int32_t and count from zero,
 * numbers are double, and all is in host memory. */
enum {
  LINDEN_ONE_BASED = 1 << 0,
  LINDEN_INDEX_64 = 1 << 1, /* Indices and offsets are int64_t. */
  LINDEN_FLOAT = 1 << 2,
  LINDEN_COMPLEX = 1 << 3, /* Pairs of double. */
  LINDEN_ON_DEVICE = 1 << 4,
  /* For linden_host_create: a shared unknown's owner has its whole row, or right-hand side. */
  LINDEN_COMPLETE_ROWS = 1 << 5,
  LINDEN_COMPLETE_RHS = 1 << 6
};

typedef struct linden_context linden_context;
typedef struct linden_matrix linden_matrix;
typedef struct linden_solver linden_solver;
typedef struct linden_decomposition linden_decomposition;
typedef struct linden_host linden_host;

typedef struct linden_result {
  char status[16]; /* "converged", or the cause, such as "max_iterations". */
  char method[64]; /* Such as "cg + multigrid". */
  int64_t iterations;
  double residual; /* The true |b - A x| / |b|. */
  double backward_error;
  double setup_seconds;
  double solve_seconds;
} linden_result;

const char* linden_version(void);
/* Why this thread's last call did not return LINDEN_OK; valid until its next call. */
const char* linden_last_error(void);

/* Options are JSON, or KEY=VALUE words; NULL is none. A context's are `backend` and `threads`.
 * This one has all the ranks that a launcher started, and starts MPI if the program has not. */
linden_status linden_context_create(const char* options, linden_context** context);
/* `comm` is MPI_Comm_c2f of a communicator, so that this header needs no mpi.h. */
linden_status linden_context_create_on(int comm, const char* options, linden_context** context);
void linden_context_destroy(linden_context* context);

/* A square matrix of which this rank owns `rows` rows, after those of the lower ranks. Indices are
 * global. Entries may come in any order, and repeated ones are summed. */
linden_status linden_matrix_from_csr(const linden_context* context, int64_t rows, int64_t entries,
                                     const void* offsets, const void* columns, const void* values, int flags,
                                     linden_matrix** matrix);
/* Any rank may give entries of any row. */
linden_status linden_matrix_from_triplets(const linden_context* context, int64_t rows, int64_t entries,
                                          const void* row_indices, const void* columns, const void* values,
                                          int flags, linden_matrix** matrix);
/* From a file in any format that the command reads. */
linden_status linden_matrix_read(const linden_context* context, const char* path, int flags,
                                 linden_matrix** matrix);
/* The rows that this rank owns; -1 for NULL. */
int64_t linden_matrix_rows(const linden_matrix* matrix);
/* New values, in the order in which the matrix was given. Solvers take them by linden_solver_update. */
linden_status linden_matrix_set_values(linden_matrix* matrix, int64_t entries, const void* values, int flags);
/* The mesh's nodes, with each one's coordinates together. They speed up elasticity, in solvers made later. */
linden_status linden_matrix_set_coordinates(linden_matrix* matrix, int64_t nodes, int dimension,
                                            const double* coordinates);
void linden_matrix_destroy(linden_matrix* matrix);

/* What the options leave open is picked from the matrix. */
linden_status linden_solver_create(const linden_matrix* matrix, const char* options, linden_solver** solver);
/* Goes on with a matrix of the same size, keeping as much of the set-up as still serves. */
linden_status linden_solver_update(linden_solver* solver, const linden_matrix* matrix);
/* b and x have this rank's `rows` numbers; x holds the first guess. `result` may be NULL. */
linden_status linden_solve(linden_solver* solver, int64_t rows, const void* b, void* x, int flags,
                           linden_result* result);
void linden_solver_destroy(linden_solver* solver);

/* For a code with its own overlapping decomposition; see docs/host-codes.md. It speaks in its local
 * indices. `owners` has a rank for each local unknown, and `labels` a number that all ranks agree on. */
linden_status linden_decomposition_from_labels(const linden_context* context, int64_t unknowns,
                                               const int* owners, const int64_t* labels,
                                               linden_decomposition** decomposition);
/* `shared` lists `counts[n]` local unknowns for each of `ranks[n]` in turn, in the order that rank does. */
linden_status linden_decomposition_from_neighbours(const linden_context* context, int64_t unknowns,
                                                   const int* owners, int neighbours, const int* ranks,
                                                   const int* counts, const void* shared, int flags,
                                                   linden_decomposition** decomposition);
void linden_decomposition_destroy(linden_decomposition* decomposition);

/* Computes y = A x on the local unknowns, and returns 0, or anything else to end the solve. */
typedef int (*linden_product)(void* user, const void* x, void* y);

/* `dirichlet` lists `fixed` unknowns with a prescribed value. If `product` is not NULL, a matrix is optional,
 * and only preconditions. LINDEN_ON_DEVICE here speaks of all later vectors, and of nothing else. */
linden_status linden_host_create(const linden_decomposition* decomposition, int64_t fixed,
                                 const void* dirichlet, linden_product product, void* user,
                                 const char* options, int flags, linden_host** host);
/* Compressed rows, one for each of the `unknowns`. */
linden_status linden_host_set_pattern(linden_host* host, int64_t unknowns, int64_t entries,
                                      const void* offsets, const void* columns, int flags);
linden_status linden_host_set_values(linden_host* host, int64_t entries, const void* values, int flags);
/* x holds the first guess and the Dirichlet values. */
linden_status linden_host_solve(linden_host* host, int64_t unknowns, const void* b, void* x,
                                linden_result* result);
/* Solves A correction = residual, with a correction of zero at the Dirichlet unknowns. */
linden_status linden_host_correct(linden_host* host, int64_t unknowns, const void* residual, void* correction,
                                  linden_result* result);
void linden_host_destroy(linden_host* host);

#ifdef __cplusplus
}
#endif

#endif
