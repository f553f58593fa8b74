! linden.h as Fortran sees it, and the conversions that the module `linden` needs. Not for programs.
module linden_c
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: one_based_flag = 1, index_64_flag = 2, float_flag = 4, complex_flag = 8, &
                               complete_rows_flag = 32, complete_rhs_flag = 64

  type, bind(c) :: c_result
    character(kind=c_char) :: status(16), method(64)
    integer(c_int64_t) :: iterations
    real(c_double) :: residual, backward_error, setup_seconds, solve_seconds
  end type

  interface
    type(c_ptr) function c_last_error() bind(c, name='linden_last_error')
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
    integer(c_int) function c_matrix_from_csr(context, rows, entries, i, j, values, flags, matrix) &
      bind(c, name='linden_matrix_from_csr')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows, entries
      type(*), intent(in) :: i(*), j(*), values(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_from_triplets(context, rows, entries, i, j, values, flags, matrix) &
      bind(c, name='linden_matrix_from_triplets')
      import
      type(c_ptr), value :: context
      integer(c_int64_t), value :: rows, entries
      type(*), intent(in) :: i(*), j(*), values(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int) function c_matrix_read(context, path, flags, matrix) bind(c, name='linden_matrix_read')
      import
      type(c_ptr), value :: context
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: matrix
    end function
    integer(c_int64_t) function c_matrix_rows(matrix) bind(c, name='linden_matrix_rows')
      import
      type(c_ptr), value :: matrix
    end function
    integer(c_int) function c_matrix_set_values(matrix, entries, values, flags) &
      bind(c, name='linden_matrix_set_values')
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: entries
      type(*), intent(in) :: values(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_matrix_set_coordinates(matrix, nodes, dimensions, points) &
      bind(c, name='linden_matrix_set_coordinates')
      import
      type(c_ptr), value :: matrix
      integer(c_int64_t), value :: nodes
      integer(c_int), value :: dimensions
      real(c_double), intent(in) :: points(*)
    end function
    integer(c_int) function c_solver_create(matrix, options, solver) bind(c, name='linden_solver_create')
      import
      type(c_ptr), value :: matrix
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: solver
    end function
    integer(c_int) function c_solver_update(solver, matrix) bind(c, name='linden_solver_update')
      import
      type(c_ptr), value :: solver, matrix
    end function
    integer(c_int) function c_solve(solver, rows, b, x, flags, figures) bind(c, name='linden_solve')
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: rows
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      integer(c_int), value :: flags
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
    integer(c_int) function c_host_create(ranks, fixed, dirichlet, apply, user, options, flags, host) &
      bind(c, name='linden_host_create')
      import
      type(c_ptr), value :: ranks, user
      integer(c_int64_t), value :: fixed
      type(*), intent(in) :: dirichlet(*)
      type(c_funptr), value :: apply
      character(kind=c_char), intent(in) :: options(*)
      integer(c_int), value :: flags
      type(c_ptr), intent(out) :: host
    end function
    integer(c_int) function c_host_set_pattern(host, unknowns, entries, offsets, columns, flags) &
      bind(c, name='linden_host_set_pattern')
      import
      type(c_ptr), value :: host
      integer(c_int64_t), value :: unknowns, entries
      type(*), intent(in) :: offsets(*), columns(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_host_set_values(host, entries, values, flags) &
      bind(c, name='linden_host_set_values')
      import
      type(c_ptr), value :: host
      integer(c_int64_t), value :: entries
      type(*), intent(in) :: values(*)
      integer(c_int), value :: flags
    end function
    integer(c_int) function c_host_solve(host, unknowns, b, x, figures) bind(c, name='linden_host_solve')
      import
      type(c_ptr), value :: host
      integer(c_int64_t), value :: unknowns
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(c_result), intent(out) :: figures
    end function
    integer(c_int) function c_host_correct(host, unknowns, b, x, figures) bind(c, name='linden_host_correct')
      import
      type(c_ptr), value :: host
      integer(c_int64_t), value :: unknowns
      type(*), intent(in) :: b(*)
      type(*), intent(inout) :: x(*)
      type(c_result), intent(out) :: figures
    end function
    subroutine c_context_destroy(handle) bind(c, name='linden_context_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_matrix_destroy(handle) bind(c, name='linden_matrix_destroy')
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
    subroutine c_host_destroy(handle) bind(c, name='linden_host_destroy')
      import
      type(c_ptr), value :: handle
    end subroutine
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
