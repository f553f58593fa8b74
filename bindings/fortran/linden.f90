! Linden for Fortran: native arrays, and indices that count from one. See docs/fortran.md.
! Each routine does what the function of its name in linden.h does.
module linden
  use linden_c
  implicit none
  private

  public :: linden_context_create, linden_destroy, linden_solver_create, linden_solver_update, linden_solve
  public :: linden_matrix_from_csr, linden_matrix_from_triplets, linden_matrix_read, linden_matrix_rows
  public :: linden_matrix_set_values, linden_matrix_set_coordinates, linden_host_create
  public :: linden_host_set_pattern, linden_host_set_values, linden_host_solve, linden_host_correct

  integer, parameter, public :: linden_ok = 0, linden_not_converged = 1, linden_bad_input = 2, &
                                linden_no_resource = 3

  type, public :: linden_status
    integer :: code = linden_ok
    character(:), allocatable :: message
  end type

  type, public :: linden_result
    character(16) :: status = ''
    character(64) :: method = ''
    integer :: iterations = 0
    real(c_double) :: residual = 0, backward_error = 0, setup_seconds = 0, solve_seconds = 0
  end type

  type, public :: linden_context
    type(c_ptr), private :: handle = c_null_ptr
  end type
  type, public :: linden_matrix
    type(c_ptr), private :: handle = c_null_ptr
  end type
  type, public :: linden_solver
    type(c_ptr), private :: handle = c_null_ptr
  end type
  type, public :: linden_host
    type(c_ptr), private :: handle = c_null_ptr
  end type

  interface linden_matrix_from_csr
    module procedure from_csr_double_32, from_csr_double_64, from_csr_float_32
    module procedure from_csr_float_64, from_csr_complex_32, from_csr_complex_64
  end interface
  interface linden_matrix_from_triplets
    module procedure from_triplets_double_32, from_triplets_double_64, from_triplets_float_32
    module procedure from_triplets_float_64, from_triplets_complex_32, from_triplets_complex_64
  end interface
  interface linden_matrix_set_values
    module procedure set_values_double, set_values_float, set_values_complex
  end interface
  interface linden_solve
    module procedure solve_double, solve_float, solve_complex
  end interface
  interface linden_host_set_pattern
    module procedure set_pattern_32, set_pattern_64
  end interface
  interface linden_destroy
    module procedure destroy_context, destroy_matrix, destroy_solver, destroy_host
  end interface

contains

  ! `comm` is an integer communicator, or the MPI_VAL of one from mpi_f08.
  subroutine linden_context_create(context, status, options, comm)
    type(linden_context), intent(out) :: context
    type(linden_status), intent(out) :: status
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm
    if (present(comm)) then
      call note(c_context_create_on(int(comm, c_int), to_c(options), context%handle), status)
    else
      call note(c_context_create(to_c(options), context%handle), status)
    end if
  end subroutine

  subroutine linden_matrix_read(context, path, matrix, status, as_complex)
    type(linden_context), intent(in) :: context
    character(*), intent(in) :: path
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    logical, intent(in), optional :: as_complex
    call note(c_matrix_read(context%handle, to_c(path), flag_if(as_complex, complex_flag), matrix%handle), status)
  end subroutine

  integer function linden_matrix_rows(matrix)
    type(linden_matrix), intent(in) :: matrix
    linden_matrix_rows = int(c_matrix_rows(matrix%handle))
  end function

  ! A column for each node.
  subroutine linden_matrix_set_coordinates(matrix, coordinates, status)
    type(linden_matrix), intent(inout) :: matrix
    real(c_double), intent(in) :: coordinates(:, :)
    type(linden_status), intent(out) :: status
    call note(c_matrix_set_coordinates(matrix%handle, size(coordinates, 2, c_int64_t), &
                                       size(coordinates, 1, c_int), coordinates), status)
  end subroutine

  subroutine linden_solver_create(matrix, solver, status, options)
    type(linden_matrix), intent(in) :: matrix
    type(linden_solver), intent(out) :: solver
    type(linden_status), intent(out) :: status
    character(*), intent(in), optional :: options
    call note(c_solver_create(matrix%handle, to_c(options), solver%handle), status)
  end subroutine

  subroutine linden_solver_update(solver, matrix, status)
    type(linden_solver), intent(inout) :: solver
    type(linden_matrix), intent(in) :: matrix
    type(linden_status), intent(out) :: status
    call note(c_solver_update(solver%handle, matrix%handle), status)
  end subroutine

  ! `owners` are MPI's ranks, from zero.
  subroutine linden_host_create(context, owners, labels, dirichlet, host, status, options, complete_rows, &
                                complete_rhs)
    type(linden_context), intent(in) :: context
    integer(c_int), intent(in) :: owners(:), dirichlet(:)
    integer(c_int64_t), intent(in) :: labels(:)
    type(linden_host), intent(out) :: host
    type(linden_status), intent(out) :: status
    character(*), intent(in), optional :: options
    logical, intent(in), optional :: complete_rows, complete_rhs
    type(c_ptr) :: ranks
    integer(c_int) :: flags
    if (differ('owners', length(owners), 'labels', length(labels), status)) return
    call note(c_decomposition_from_labels(context%handle, length(owners), owners, labels, ranks), status)
    if (status%code /= linden_ok) return
    flags = one_based_flag + flag_if(complete_rows, complete_rows_flag) + flag_if(complete_rhs, complete_rhs_flag)
    call note(c_host_create(ranks, length(dirichlet), dirichlet, c_null_funptr, c_null_ptr, to_c(options), &
                            flags, host%handle), status)
    call c_decomposition_destroy(ranks)
  end subroutine

  subroutine linden_host_set_values(host, values, status)
    type(linden_host), intent(inout) :: host
    real(c_double), intent(in) :: values(:)
    type(linden_status), intent(out) :: status
    call note(c_host_set_values(host%handle, length(values), values, one_based_flag), status)
  end subroutine

  subroutine linden_host_solve(host, b, x, status, result)
    type(linden_host), intent(inout) :: host
    real(c_double), intent(in) :: b(:)
    real(c_double), intent(inout) :: x(:)
    type(linden_status), intent(out) :: status
    type(linden_result), intent(out), optional :: result
    type(c_result) :: figures
    if (differ('b', length(b), 'x', length(x), status)) return
    call note(c_host_solve(host%handle, length(b), b, x, figures), status)
    if (present(result)) result = result_of(figures)
  end subroutine

  subroutine linden_host_correct(host, residual, correction, status, result)
    type(linden_host), intent(inout) :: host
    real(c_double), intent(in) :: residual(:)
    real(c_double), intent(inout) :: correction(:)
    type(linden_status), intent(out) :: status
    type(linden_result), intent(out), optional :: result
    type(c_result) :: figures
    if (differ('residual', length(residual), 'correction', length(correction), status)) return
    call note(c_host_correct(host%handle, length(residual), residual, correction, figures), status)
    if (present(result)) result = result_of(figures)
  end subroutine

  ! What the generic routines share. `sizes` are those of the three arrays.

  subroutine from_csr(context, sizes, offsets, columns, values, flags, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: sizes(3)
    type(*), intent(in) :: offsets(*), columns(*), values(*)
    integer(c_int), intent(in) :: flags
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    if (differ('columns', sizes(2), 'values', sizes(3), status)) return
    call note(c_matrix_from_csr(context%handle, sizes(1) - 1, sizes(3), offsets, columns, values, &
                                one_based_flag + flags, matrix%handle), status)
  end subroutine

  subroutine from_triplets(context, rows, sizes, row_indices, columns, values, flags, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int64_t), intent(in) :: sizes(3)
    type(*), intent(in) :: row_indices(*), columns(*), values(*)
    integer(c_int), intent(in) :: flags
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    if (differ('row_indices', sizes(1), 'values', sizes(3), status)) return
    if (differ('columns', sizes(2), 'values', sizes(3), status)) return
    call note(c_matrix_from_triplets(context%handle, int(rows, c_int64_t), sizes(3), row_indices, columns, &
                                     values, one_based_flag + flags, matrix%handle), status)
  end subroutine

  subroutine note(code, status)
    integer(c_int), intent(in) :: code
    type(linden_status), intent(out) :: status
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [c_strlen(c_last_error())])
    status%code = code
    allocate (character(size(letters)) :: status%message)
    call from_c(letters, status%message)
  end subroutine

  ! Refuses two arrays that should be of one length.
  logical function differ(first, first_length, second, second_length, status)
    character(*), intent(in) :: first, second
    integer(c_int64_t), intent(in) :: first_length, second_length
    type(linden_status), intent(out) :: status
    character(120) :: text
    differ = first_length /= second_length
    if (.not. differ) return
    write (text, '(2a, i0, 3a, i0)') first, ' has ', first_length, ' elements, but ', second, ' has ', second_length
    status%code = linden_bad_input
    status%message = trim(text)
  end function

  pure integer(c_int) function flag_if(wanted, flag)
    logical, intent(in), optional :: wanted
    integer(c_int), intent(in) :: flag
    flag_if = 0
    if (present(wanted)) flag_if = merge(flag, 0_c_int, wanted)
  end function

  pure type(linden_result) function result_of(figures)
    type(c_result), intent(in) :: figures
    result_of = linden_result('', '', int(figures%iterations), figures%residual, figures%backward_error, &
                              figures%setup_seconds, figures%solve_seconds)
    call from_c(figures%status, result_of%status)
    call from_c(figures%method, result_of%method)
  end function

  ! The generic routines, for each kind of number and of index.

  subroutine from_csr_double_32(context, offsets, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int32_t), intent(in) :: offsets(:), columns(:)
    real(c_double), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_csr(context, [length(offsets), length(columns), length(values)], offsets, columns, values, &
                  0, matrix, status)
  end subroutine

  subroutine from_triplets_double_32(context, rows, row_indices, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int32_t), intent(in) :: row_indices(:), columns(:)
    real(c_double), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_triplets(context, rows, [length(row_indices), length(columns), length(values)], &
                       row_indices, columns, values, 0, matrix, status)
  end subroutine

  subroutine from_csr_double_64(context, offsets, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: offsets(:), columns(:)
    real(c_double), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_csr(context, [length(offsets), length(columns), length(values)], offsets, columns, values, &
                  index_64_flag, matrix, status)
  end subroutine

  subroutine from_triplets_double_64(context, rows, row_indices, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int64_t), intent(in) :: row_indices(:), columns(:)
    real(c_double), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_triplets(context, rows, [length(row_indices), length(columns), length(values)], &
                       row_indices, columns, values, index_64_flag, matrix, status)
  end subroutine

  subroutine set_values_double(matrix, values, status)
    type(linden_matrix), intent(inout) :: matrix
    real(c_double), intent(in) :: values(:)
    type(linden_status), intent(out) :: status
    call note(c_matrix_set_values(matrix%handle, length(values), values, 0), status)
  end subroutine

  subroutine solve_double(solver, b, x, status, result)
    type(linden_solver), intent(inout) :: solver
    real(c_double), intent(in) :: b(:)
    real(c_double), intent(inout) :: x(:)
    type(linden_status), intent(out) :: status
    type(linden_result), intent(out), optional :: result
    type(c_result) :: figures
    if (differ('b', length(b), 'x', length(x), status)) return
    call note(c_solve(solver%handle, length(b), b, x, 0, figures), status)
    if (present(result)) result = result_of(figures)
  end subroutine

  subroutine from_csr_float_32(context, offsets, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int32_t), intent(in) :: offsets(:), columns(:)
    real(c_float), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_csr(context, [length(offsets), length(columns), length(values)], offsets, columns, values, &
                  float_flag, matrix, status)
  end subroutine

  subroutine from_triplets_float_32(context, rows, row_indices, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int32_t), intent(in) :: row_indices(:), columns(:)
    real(c_float), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_triplets(context, rows, [length(row_indices), length(columns), length(values)], &
                       row_indices, columns, values, float_flag, matrix, status)
  end subroutine

  subroutine from_csr_float_64(context, offsets, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: offsets(:), columns(:)
    real(c_float), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_csr(context, [length(offsets), length(columns), length(values)], offsets, columns, values, &
                  float_flag + index_64_flag, matrix, status)
  end subroutine

  subroutine from_triplets_float_64(context, rows, row_indices, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int64_t), intent(in) :: row_indices(:), columns(:)
    real(c_float), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_triplets(context, rows, [length(row_indices), length(columns), length(values)], &
                       row_indices, columns, values, float_flag + index_64_flag, matrix, status)
  end subroutine

  subroutine set_values_float(matrix, values, status)
    type(linden_matrix), intent(inout) :: matrix
    real(c_float), intent(in) :: values(:)
    type(linden_status), intent(out) :: status
    call note(c_matrix_set_values(matrix%handle, length(values), values, float_flag), status)
  end subroutine

  subroutine solve_float(solver, b, x, status, result)
    type(linden_solver), intent(inout) :: solver
    real(c_float), intent(in) :: b(:)
    real(c_float), intent(inout) :: x(:)
    type(linden_status), intent(out) :: status
    type(linden_result), intent(out), optional :: result
    type(c_result) :: figures
    if (differ('b', length(b), 'x', length(x), status)) return
    call note(c_solve(solver%handle, length(b), b, x, float_flag, figures), status)
    if (present(result)) result = result_of(figures)
  end subroutine

  subroutine from_csr_complex_32(context, offsets, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int32_t), intent(in) :: offsets(:), columns(:)
    complex(c_double_complex), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_csr(context, [length(offsets), length(columns), length(values)], offsets, columns, values, &
                  complex_flag, matrix, status)
  end subroutine

  subroutine from_triplets_complex_32(context, rows, row_indices, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int32_t), intent(in) :: row_indices(:), columns(:)
    complex(c_double_complex), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_triplets(context, rows, [length(row_indices), length(columns), length(values)], &
                       row_indices, columns, values, complex_flag, matrix, status)
  end subroutine

  subroutine from_csr_complex_64(context, offsets, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer(c_int64_t), intent(in) :: offsets(:), columns(:)
    complex(c_double_complex), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_csr(context, [length(offsets), length(columns), length(values)], offsets, columns, values, &
                  complex_flag + index_64_flag, matrix, status)
  end subroutine

  subroutine from_triplets_complex_64(context, rows, row_indices, columns, values, matrix, status)
    type(linden_context), intent(in) :: context
    integer, intent(in) :: rows
    integer(c_int64_t), intent(in) :: row_indices(:), columns(:)
    complex(c_double_complex), intent(in) :: values(:)
    type(linden_matrix), intent(out) :: matrix
    type(linden_status), intent(out) :: status
    call from_triplets(context, rows, [length(row_indices), length(columns), length(values)], &
                       row_indices, columns, values, complex_flag + index_64_flag, matrix, status)
  end subroutine

  subroutine set_values_complex(matrix, values, status)
    type(linden_matrix), intent(inout) :: matrix
    complex(c_double_complex), intent(in) :: values(:)
    type(linden_status), intent(out) :: status
    call note(c_matrix_set_values(matrix%handle, length(values), values, complex_flag), status)
  end subroutine

  subroutine solve_complex(solver, b, x, status, result)
    type(linden_solver), intent(inout) :: solver
    complex(c_double_complex), intent(in) :: b(:)
    complex(c_double_complex), intent(inout) :: x(:)
    type(linden_status), intent(out) :: status
    type(linden_result), intent(out), optional :: result
    type(c_result) :: figures
    if (differ('b', length(b), 'x', length(x), status)) return
    call note(c_solve(solver%handle, length(b), b, x, complex_flag, figures), status)
    if (present(result)) result = result_of(figures)
  end subroutine

  subroutine set_pattern_32(host, offsets, columns, status)
    type(linden_host), intent(inout) :: host
    integer(c_int32_t), intent(in) :: offsets(:), columns(:)
    type(linden_status), intent(out) :: status
    call note(c_host_set_pattern(host%handle, length(offsets) - 1, length(columns), offsets, columns, &
                                 one_based_flag), status)
  end subroutine

  subroutine set_pattern_64(host, offsets, columns, status)
    type(linden_host), intent(inout) :: host
    integer(c_int64_t), intent(in) :: offsets(:), columns(:)
    type(linden_status), intent(out) :: status
    call note(c_host_set_pattern(host%handle, length(offsets) - 1, length(columns), offsets, columns, &
                                 one_based_flag + index_64_flag), status)
  end subroutine

  subroutine destroy_context(context)
    type(linden_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  subroutine destroy_matrix(matrix)
    type(linden_matrix), intent(inout) :: matrix
    call c_matrix_destroy(matrix%handle)
    matrix%handle = c_null_ptr
  end subroutine

  subroutine destroy_solver(solver)
    type(linden_solver), intent(inout) :: solver
    call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  subroutine destroy_host(host)
    type(linden_host), intent(inout) :: host
    call c_host_destroy(host%handle)
    host%handle = c_null_ptr
  end subroutine
end module
