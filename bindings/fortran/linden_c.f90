! linden.h as Fortran sees it, and the conversions that the module `linden` needs. Not for programs.
module linden_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: one_based_flag = 1, index_64_flag = 2, float_flag = 4, complex_flag = 8, &
                               complete_rows_flag = 32, complete_rhs_flag = 64
  integer(c_int), parameter :: double_scalar = 0, float_scalar = 1, complex_scalar = 2
  integer(c_int), parameter :: symmetric_trait = 1, nonlinear_trait = 2, any_numbering_trait = 4
  integer(c_int), parameter :: not_offered = -32768, zero_limit = -1

  type, bind(c) :: c_result
    character(kind=c_char) :: status(16), method(64)
    integer(c_int64_t) :: iterations
    real(c_double) :: residual, backward_error, setup_seconds, solve_seconds
  end type

  type, bind(c) :: c_vectors
    integer(c_size_t) :: size = 0
    type(c_ptr) :: data = c_null_ptr
    integer(c_int64_t) :: rows = 0, columns = 0, stride = 0
    integer(c_int) :: scalar = 0, memory = 0
  end type

  type, bind(c) :: c_callbacks
    integer(c_size_t) :: size = 0
    type(c_ptr) :: name = c_null_ptr, user = c_null_ptr
    type(c_funptr) :: apply = c_null_funptr, apply_transpose = c_null_funptr
    integer(c_int) :: memory = 0
    type(c_funptr) :: release = c_null_funptr
    integer(c_int) :: traits = 0
    type(c_funptr) :: setup = c_null_funptr, create = c_null_funptr, destroy = c_null_funptr
  end type

  type, bind(c) :: c_solve_options
    integer(c_size_t) :: size = 0
    real(c_double) :: tolerance = 0, absolute_tolerance = 0
    integer(c_int) :: max_iterations = 0, transpose = 0
    type(c_funptr) :: monitor = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
  end type

  ! Each function has its own body, since gfortran 12 drops `value` from a shared abstract interface.
  interface
    type(c_ptr) function c_last_error() bind(c, name='linden_last_error')
      import
    end function
    real(c_double) function c_last_error_estimate() bind(c, name='linden_last_error_estimate')
      import
    end function
    type(c_ptr) function c_last_warnings() bind(c, name='linden_last_warnings')
      import
    end function
    integer(c_int) function c_context_create(options, context) bind(c, name='linden_context_create')
      import
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_context_create_on(comm, options, context) &
      bind(c, name='linden_context_create_on')
      import
      integer(c_int), value :: comm
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: context
    end function
    integer(c_int) function c_matrix_read(context, path, flags, matrix) bind(c, name='linden_matrix_read')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_copy_rows(matrix, rows, entries, offsets, columns, values, scalar) &
      bind(c, name='linden_matrix_copy_rows')
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: rows, entries
      type(*), intent(inout) :: offsets(*), columns(*), values(*)
      integer(c_int), value :: scalar
    end function
    integer(c_int) function c_system_create_matrix_free(context, rows, scalar, op, system) &
      bind(c, name='linden_system_create_matrix_free')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows
      integer(c_int), value :: scalar
      type(c_callbacks), intent(in) :: op
      type(c_ptr), intent(out) :: system
    end function
    integer(c_int) function c_system_set_operator(system, op) bind(c, name='linden_system_set_operator')
      import
      type(c_ptr), value :: system
      type(c_callbacks), intent(in) :: op
    end function
    integer(c_int) function c_system_set_fields(system, fields, names, counts, rows, block_sizes, flags) &
      bind(c, name='linden_system_set_fields')
      import
      type(c_ptr), value :: system
      integer(c_int), value :: fields, flags
      type(c_ptr), intent(in) :: names(*)
      integer(c_int64_t), intent(in) :: counts(*), rows(*)
      integer(c_int), intent(in) :: block_sizes(*)
    end function
    integer(c_int) function c_system_set_block_size(system, block_size) bind(c, name='linden_system_set_block_size')
      import
      type(c_ptr), value :: system
      integer(c_int), value :: block_size
    end function
    integer(c_int) function c_system_set_auxiliary(system, name, matrix, field) &
      bind(c, name='linden_system_set_auxiliary')
      import
      type(c_ptr), value :: system, matrix
      character(kind=c_char), intent(in) :: name(*)
      character(kind=c_char), intent(in), optional :: field(*)
    end function
    integer(c_int) function c_register_preconditioner(name, scalar, callbacks) &
      bind(c, name='linden_register_preconditioner')
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: scalar
      type(c_callbacks), intent(in), optional :: callbacks
    end function
    integer(c_int) function c_solver_create_for_system(system, options, preconditioner, solver) &
      bind(c, name='linden_solver_create_for_system')
      import
      type(c_ptr), value :: system
      character(kind=c_char), intent(in) :: options(*)
      type(c_callbacks), intent(in), optional :: preconditioner
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function c_solve_vectors(solver, b, x, options, figures) bind(c, name='linden_solve_vectors')
      import
      type(c_ptr), value :: solver
      type(c_vectors), intent(in) :: b, x
      type(c_solve_options), intent(in) :: options
      type(c_result), intent(out) :: figures
    end function
    integer(c_int) function c_factorization_create(matrix, made) bind(c, name='linden_factorization_create')
      import
      type(c_ptr), value :: matrix
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_factorization_analyse(matrix, made) bind(c, name='linden_factorization_analyse')
      import
      type(c_ptr), value :: matrix
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_factorization_cost(factors, entries, flops, bytes) &
      bind(c, name='linden_factorization_cost')
      import
      type(c_ptr), value :: factors
      real(c_double), intent(out), optional :: entries, flops, bytes
    end function
    integer(c_int) function c_factorization_factor(factors) bind(c, name='linden_factorization_factor')
      import
      type(c_ptr), value :: factors
    end function
    integer(c_int) function c_factorization_refactor(factors, matrix) bind(c, name='linden_factorization_refactor')
      import
      type(c_ptr), value :: factors, matrix
    end function
    integer(c_int) function c_factorization_solve(factors, b, x, transpose, tolerance, figures) &
      bind(c, name='linden_factorization_solve')
      import
      type(c_ptr), value :: factors
      type(c_vectors), intent(in) :: b, x
      integer(c_int), value :: transpose
      real(c_double), value :: tolerance
      type(c_result), intent(out) :: figures
    end function
    integer(c_int) function c_factorization_inertia(factors, positive, negative, zero, certain) &
      bind(c, name='linden_factorization_inertia')
      import
      type(c_ptr), value :: factors
      integer(c_int64_t), intent(inout) :: positive, negative, zero
      integer(c_int), intent(inout) :: certain
    end function
    integer(c_int) function c_factorization_log_determinant(factors, log_modulus, phase_real, phase_imaginary) &
      bind(c, name='linden_factorization_log_determinant')
      import
      type(c_ptr), value :: factors
      real(c_double), intent(inout) :: log_modulus, phase_real, phase_imaginary
    end function
    integer(c_int) function c_factorization_condition_estimate(factors, estimate) &
      bind(c, name='linden_factorization_condition_estimate')
      import
      type(c_ptr), value :: factors
      real(c_double), intent(out) :: estimate
    end function
    integer(c_int) function c_factorization_rank(factors, found) bind(c, name='linden_factorization_rank')
      import
      type(c_ptr), value :: factors
      integer(c_int64_t), intent(inout) :: found
    end function
    integer(c_int) function c_factorization_null_space(factors, vectors) &
      bind(c, name='linden_factorization_null_space')
      import
      type(c_ptr), value :: factors
      type(c_vectors), intent(in) :: vectors
    end function
    integer(c_int) function c_factorization_unmatched_row(factors, row) &
      bind(c, name='linden_factorization_unmatched_row')
      import
      type(c_ptr), value :: factors
      integer(c_int64_t), intent(inout) :: row
    end function
    subroutine c_factorization_destroy(factors) bind(c, name='linden_factorization_destroy')
      import
      type(c_ptr), value :: factors
    end subroutine
    integer(c_int) function c_least_squares(matrix, b, x, tolerance, figures) bind(c, name='linden_least_squares')
      import
      type(c_ptr), value :: matrix
      type(c_vectors), intent(in) :: b, x
      real(c_double), value :: tolerance
      type(c_result), intent(out) :: figures
    end function
    integer(c_int) function c_decomposition_from_labels(context, unknowns, owners, labels, made) &
      bind(c, name='linden_decomposition_from_labels')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: unknowns
      type(*), intent(in) :: owners(*), labels(*)
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_subassembled_create(ranks, fixed, dirichlet, apply, user, options, flags, system) &
      bind(c, name='linden_subassembled_create')
      import
      type(c_ptr), value :: ranks, user
      integer(c_int64_t), value :: fixed
      type(*), intent(in) :: dirichlet(*)
      type(c_funptr), value :: apply
      character(kind=c_char), intent(in) :: options(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: system
    end function
    integer(c_int) function c_subassembled_set_pattern(system, unknowns, entries, offsets, columns, flags) &
      bind(c, name='linden_subassembled_set_pattern')
      import
      type(c_ptr), value :: system
      integer(c_int64_t), value :: unknowns, entries
      type(*), intent(in) :: offsets(*), columns(*)
      integer(c_int), value :: flags
    end function
    subroutine c_context_destroy(handle) bind(c, name='linden_context_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_matrix_destroy(handle) bind(c, name='linden_matrix_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_system_destroy(handle) bind(c, name='linden_system_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_preconditioner_destroy(handle) bind(c, name='linden_preconditioner_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_solver_destroy(handle) bind(c, name='linden_solver_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_decomposition_destroy(handle) bind(c, name='linden_decomposition_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_subassembled_destroy(handle) bind(c, name='linden_subassembled_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int64_t) function c_matrix_rows(handle) bind(c, name='linden_matrix_rows')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int64_t) function c_matrix_columns(handle) bind(c, name='linden_matrix_columns')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int64_t) function c_matrix_first_row(handle) bind(c, name='linden_matrix_first_row')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int64_t) function c_matrix_entries(handle) bind(c, name='linden_matrix_entries')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int64_t) function c_system_rows(handle) bind(c, name='linden_system_rows')
      import
      type(c_ptr), value :: handle
    end function
    integer(c_int) function c_matrix_transposed(handle, made) bind(c, name='linden_matrix_transposed')
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_system_create(handle, made) bind(c, name='linden_system_create')
      import
      type(c_ptr), value :: handle
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_system_matrix(handle, text, made) bind(c, name='linden_system_matrix')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in), optional :: text(*)
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_system_restricted(handle, text, made) bind(c, name='linden_system_restricted')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in), optional :: text(*)
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_preconditioner_create(handle, text, made) bind(c, name='linden_preconditioner_create')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in), optional :: text(*)
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_solver_create(handle, text, made) bind(c, name='linden_solver_create')
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in), optional :: text(*)
      type(c_ptr), intent(out) :: made
    end function
    integer(c_int) function c_system_set_matrix(handle, other) bind(c, name='linden_system_set_matrix')
      import
      type(c_ptr), value :: handle, other
    end function
    integer(c_int) function c_system_set_preconditioning_matrix(handle, other) &
      bind(c, name='linden_system_set_preconditioning_matrix')
      import
      type(c_ptr), value :: handle, other
    end function
    integer(c_int) function c_preconditioner_update(handle, other) bind(c, name='linden_preconditioner_update')
      import
      type(c_ptr), value :: handle, other
    end function
    integer(c_int) function c_solver_update(handle, other) bind(c, name='linden_solver_update')
      import
      type(c_ptr), value :: handle, other
    end function
    integer(c_int) function c_solver_update_system(handle, other) bind(c, name='linden_solver_update_system')
      import
      type(c_ptr), value :: handle, other
    end function
    integer(c_int) function c_system_set_null_space(handle, vectors) bind(c, name='linden_system_set_null_space')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: vectors
    end function
    integer(c_int) function c_system_set_near_null_space(handle, vectors) &
      bind(c, name='linden_system_set_near_null_space')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: vectors
    end function
    integer(c_int) function c_matrix_set_values(handle, entries, values, flags) &
      bind(c, name='linden_matrix_set_values')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: entries
      type(*), intent(in) :: values(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_subassembled_set_values(handle, entries, values, flags) &
      bind(c, name='linden_subassembled_set_values')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: entries
      type(*), intent(in) :: values(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_matrix_set_coordinates(handle, nodes, dimensions, points) &
      bind(c, name='linden_matrix_set_coordinates')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: nodes
      integer(c_int), value :: dimensions
      real(c_double), intent(in) :: points(*)
    end function
    integer(c_int) function c_system_set_coordinates(handle, nodes, dimensions, points) &
      bind(c, name='linden_system_set_coordinates')
      import
      type(c_ptr), value :: handle
      integer(c_int64_t), value :: nodes
      integer(c_int), value :: dimensions
      real(c_double), intent(in) :: points(*)
    end function
    integer(c_int) function c_matrix_apply(handle, x, y) bind(c, name='linden_matrix_apply')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: x, y
    end function
    integer(c_int) function c_matrix_apply_transpose(handle, x, y) bind(c, name='linden_matrix_apply_transpose')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: x, y
    end function
    integer(c_int) function c_preconditioner_apply(handle, x, y) bind(c, name='linden_preconditioner_apply')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: x, y
    end function
    integer(c_int) function c_preconditioner_apply_transpose(handle, x, y) &
      bind(c, name='linden_preconditioner_apply_transpose')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: x, y
    end function
    integer(c_int) function c_solver_precondition(handle, x, y) bind(c, name='linden_solver_precondition')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: x, y
    end function
    integer(c_int) function c_solver_precondition_transpose(handle, x, y) &
      bind(c, name='linden_solver_precondition_transpose')
      import
      type(c_ptr), value :: handle
      type(c_vectors), intent(in) :: x, y
    end function
    integer(c_int) function c_matrix_from_csr_rectangular(context, rows, columns, entries, i, j, values, flags, matrix) &
      bind(c, name='linden_matrix_from_csr_rectangular')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows, columns, entries
      type(*), intent(in) :: i(*), j(*), values(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_from_triplets_rectangular(context, rows, columns, entries, i, j, values, flags, matrix) &
      bind(c, name='linden_matrix_from_triplets_rectangular')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows, columns, entries
      type(*), intent(in) :: i(*), j(*), values(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_subassembled_solve(system, unknowns, b, x, figures) &
      bind(c, name='linden_subassembled_solve')
      import
      type(c_ptr), value :: system
      integer(c_int64_t), value :: unknowns
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(c_result), intent(out) :: figures
    end function
    integer(c_int) function c_subassembled_correct(system, unknowns, b, x, figures) &
      bind(c, name='linden_subassembled_correct')
      import
      type(c_ptr), value :: system
      integer(c_int64_t), value :: unknowns
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(c_result), intent(out) :: figures
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  pure integer(c_int64_t) function length(array)
    type(*), intent(in) :: array(:)
    length = size(array, kind=c_int64_t)
  end function

  ! One column, or a table of them. The array must be contiguous, and a target in the caller.
  type(c_vectors) function view(array, scalar)
    type(*), intent(in), target :: array(..)
    integer(c_int), intent(in) :: scalar
    integer(c_int64_t) :: extents(15)
    extents = 1
    extents(:rank(array)) = shape(array, c_int64_t)
    if (rank(array) > 2) extents(2) = 0  ! Linden refuses that.
    view = c_vectors(c_sizeof(view), c_null_ptr, extents(1), extents(2), 0, scalar)
    if (size(array, kind=c_int64_t) > 0) view%data = c_loc(array)
  end function

  ! An array, since gfortran keeps the length of an allocatable string in static memory, which threads share.
  pure function to_c(text)
    character(*), intent(in), optional :: text
    character(kind=c_char), allocatable :: to_c(:)
    if (present(text)) then
      to_c = transfer(trim(text)//c_null_char, [c_null_char])
    else
      to_c = [c_null_char]
    end if
  end function

  subroutine copy_c_string(string, text)
    type(c_ptr), intent(in) :: string
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(string, letters, [c_strlen(string)])
    allocate (character(size(letters)) :: text)
    call from_c(letters, text)
  end subroutine

  pure subroutine from_c(letters, text)
    character(kind=c_char), intent(in) :: letters(:)
    character(*), intent(out) :: text
    integer :: k
    text = ''
    do k = 1, min(size(letters), len(text))
      if (letters(k) == c_null_char) exit
      text(k:k) = letters(k)
    end do
  end subroutine
end module
