program fortran_test
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use linden
  implicit none
  ! Times (1, 2, 3) this gives (2, 4, 10).
  integer, parameter :: offsets(4) = [1, 3, 6, 8], rows(7) = [1, 1, 2, 2, 2, 3, 3], columns(7) = [1, 2, 1, 2, 3, 2, 3]
  real(real64), parameter :: values(7) = [4, -1, -1, 4, -1, -1, 4], b(3) = [2, 4, 10], wanted(3) = [1, 2, 3]
  type(linden_context) :: context
  type(linden_matrix) :: a
  type(linden_solver) :: solver
  type(linden_status) :: status

  call linden_context_create(context, status, options='backend=cpu threads=1')
  call succeeded()
  call solves_with_strided_arrays_and_new_values()
  call solves_in_each_kind()
  call names_bad_arguments()
  call serves_a_host_code()
  call linden_destroy(context)

contains

  subroutine solves_with_strided_arrays_and_new_values()
    real(real64) :: table(2, 7), x(2, 3)
    type(linden_result) :: result
    table(1, :) = values
    table(2, :) = 2*values
    x = 0
    call linden_matrix_from_csr(context, offsets, columns, table(1, :), a, status)
    call expect(linden_matrix_rows(a) == 3, 'three rows')
    call linden_solver_create(a, solver, status, options='method=cg preconditioner=jacobi')
    call linden_solve(solver, b, x(1, :), status, result)
    call succeeded()
    call expect(result%status == 'converged' .and. result%method == 'cg + jacobi', 'the result')
    call linden_matrix_set_values(a, table(2, :), status)
    call linden_solver_update(solver, a, status)
    call linden_solve(solver, b, x(2, :), status)
    call expect(all(abs(x(1, :) - wanted) + abs(2*x(2, :) - wanted) < 1e-6), 'both answers')
    call linden_destroy(solver)
    call linden_destroy(a)
  end subroutine

  subroutine solves_in_each_kind()
    complex(real64), parameter :: i = (0, 1)
    complex(real64) :: z(3)
    real(real32) :: x(3)
    z = 0
    x = 0
    call linden_matrix_from_triplets(context, 3, int(rows, int64), int(columns, int64), i*values, a, status)
    call linden_solver_create(a, solver, status)
    call linden_solve(solver, i*b, z, status)
    call expect(all(abs(z - wanted) < 1e-6), 'the complex answer')
    call linden_solve(solver, real(b, real32), x, status)
    call refused('b is float, but the matrix is complex')
    call linden_destroy(solver)
    call linden_destroy(a)
    call linden_matrix_from_csr(context, int(offsets, int64), int(columns, int64), real(values, real32), a, status)
    call linden_solver_create(a, solver, status)
    call linden_solve(solver, real(b, real32), x, status)
    call expect(all(abs(x - wanted) < 1e-4), 'the answer in single precision')
    call linden_destroy(solver)
    call linden_destroy(a)
  end subroutine

  subroutine names_bad_arguments()
    real(real64) :: x(3)
    x = 0
    call linden_matrix_from_csr(context, offsets, columns - 1, values, a, status)
    call refused('columns[1] is 0, outside 1 to 3')
    call linden_matrix_from_csr(context, [1, 6, 3, 8], columns, values, a, status)
    call refused('offsets decreases at element 3')
    call linden_matrix_from_csr(context, offsets, columns, values(2:), a, status)
    call refused('columns has 7 elements, but values has 6')
    call linden_matrix_from_csr(context, offsets, columns, [values(2:), ieee_value(x(1), ieee_quiet_nan)], a, status)
    call refused('values[7] is not a finite number')
    call linden_solver_create(a, solver, status)
    call refused('matrix is NULL')
    call linden_solve(solver, b, x(2:), status)
    call refused('b has 3 elements, but x has 2')
    call linden_matrix_read(context, 'absent.mtx', a, status)
    call refused('absent.mtx')
  end subroutine

  subroutine serves_a_host_code()
    type(linden_host) :: host
    real(real64) :: x(3)
    x = [0, 0, 3]
    call linden_host_create(context, [0, 0, 0], [10_int64, 20_int64, 30_int64], [3], host, status)
    call linden_host_set_pattern(host, offsets, columns, status)
    call linden_host_set_values(host, values, status)
    call linden_host_solve(host, [b(:2), 0.0_real64], x, status)
    call succeeded()
    call expect(all(abs(x - wanted) < 1e-6), "the host's answer")
    call linden_destroy(host)
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop 'wrong: '//what//'; the last message was: '//status%message
  end subroutine

  subroutine succeeded()
    call expect(status%code == linden_ok, 'the status')
  end subroutine

  subroutine refused(words)
    character(*), intent(in) :: words
    call expect(status%code == linden_bad_input .and. index(status%message, words) > 0, words)
  end subroutine
end program
