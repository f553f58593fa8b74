! A caller's own operator, preconditioner and monitor.
module own_parts
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use linden
  implicit none

  ! 4 on the diagonal, -2 below it and -1 above.
  type, extends(linden_operator) :: chain
    integer :: code = 0
  contains
    procedure :: apply => chain_apply, apply_transpose => chain_apply_transpose
  end type

  type, extends(linden_operator) :: jacobi
    real(real64), allocatable :: diagonal(:)
  contains
    procedure :: apply => jacobi_apply, setup => jacobi_setup
  end type

  character(:), allocatable :: last_options
  integer :: last_rows = 0

contains

  integer function chain_apply(self, x, y)
    class(chain), intent(inout) :: self
    type(linden_vectors), intent(in) :: x, y
    y%double = 4*x%double - 2*eoshift(x%double, -1) - eoshift(x%double, 1)
    chain_apply = self%code
  end function

  integer function chain_apply_transpose(self, x, y)
    class(chain), intent(inout) :: self
    type(linden_vectors), intent(in) :: x, y
    y%double = 4*x%double - eoshift(x%double, -1) - 2*eoshift(x%double, 1)
    chain_apply_transpose = self%code
  end function

  integer function jacobi_setup(self, system, same_pattern)
    class(jacobi), intent(inout) :: self
    type(linden_system), intent(in) :: system
    logical, intent(in) :: same_pattern
    type(linden_matrix) :: a
    type(linden_status) :: status
    integer(int64), allocatable :: offsets(:), columns(:)
    real(real64), allocatable :: values(:)
    integer :: i
    call linden_system_matrix(system, a, status)
    if (status%code == linden_ok) call linden_matrix_copy_rows(a, offsets, columns, values, status)
    jacobi_setup = status%code
    if (status%code /= linden_ok) return
    self%diagonal = [(sum(values(offsets(i):offsets(i + 1) - 1), columns(offsets(i):offsets(i + 1) - 1) == i), &
                      i=1, linden_system_rows(system))]
    call linden_destroy(a)
    if (.not. same_pattern) last_rows = size(self%diagonal)
    if (allocated(self%options)) last_options = self%options
  end function

  integer function jacobi_apply(self, x, y)
    class(jacobi), intent(inout) :: self
    type(linden_vectors), intent(in) :: x, y
    y%double = x%double/spread(self%diagonal, 2, size(x%double, 2))
    jacobi_apply = 0
  end function

  logical function only_once(iteration, residual)
    integer, intent(in) :: iteration
    real(real64), intent(in) :: residual
    only_once = iteration < 1 .and. residual > 0
  end function
end module

program fortran_test
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use, intrinsic :: ieee_arithmetic, only: ieee_quiet_nan, ieee_value
  use linden
  use own_parts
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
  call solves_a_subassembled_system()
  call multiplies_with_a_rectangular_matrix()
  call takes_an_operator_and_a_preconditioner()
  call splits_by_fields()
  call factors_a_matrix()
  call fits_a_line()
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
    call expect(result%error_estimate > 0 .and. result%error_estimate < 1e-3 .and. result%warnings == '', 'the error')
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

  subroutine multiplies_with_a_rectangular_matrix()
    type(linden_matrix) :: transposed
    real(real64) :: x(3, 2), y(4, 2)
    x = reshape([1, 2, 3, 0, 0, 1], [3, 2])
    y = 0
    call linden_matrix_from_triplets(context, 2, rows(:5), columns(:5), values(:5), a, status, owned_columns=3)
    call linden_apply(a, x, y(::2, :), status)
    call succeeded()
    call expect(all(abs(y - reshape([2, 0, 4, 0, 0, 0, -1, 0], [4, 2])) < 1e-12), 'the product')
    call linden_apply(a, [1.0_real64, 1.0_real64], x(:, 1), status, transpose=.true.)
    call linden_matrix_transposed(a, transposed, status)
    call linden_apply(transposed, [1.0_real64, 1.0_real64], x(:, 2), status)
    call expect(all(abs(x - spread([3, 3, -1], 2, 2)) < 1e-12), 'the transposed products')
    call expect(linden_matrix_columns(transposed) == 2 .and. linden_matrix_first_row(a) == 1, 'the shape')
    call linden_apply(a, y, x, status)
    call refused('x has 4 rows')
    call linden_destroy(transposed)
    call linden_destroy(a)
  end subroutine

  subroutine takes_an_operator_and_a_preconditioner()
    type(chain), target :: op
    type(jacobi), target :: own
    type(linden_system) :: system
    type(linden_result) :: result
    real(real64) :: x(3, 2), table(3, 2)
    op%name = 'chain'
    table = reshape([2, 3, 8, 4, 6, 16], [3, 2])
    call linden_system_create_matrix_free(context, 3, op, system, status)
    call linden_matrix_from_csr(context, offsets, columns, values, a, status)
    call linden_system_set_preconditioning_matrix(system, a, status)
    call linden_solver_create_for_system(system, solver, status, preconditioner=own)
    call succeeded()
    x = 0
    call linden_solve(solver, table, x, status, result, monitor=only_once)
    call expect(result%status == 'stopped', 'the monitor')
    call linden_solve(solver, table, x, status, tolerance=1e-12_real64)
    call succeeded()
    call expect(all(abs(x(:, 1) - wanted) + abs(x(:, 2) - 2*wanted) < 1e-10), 'two right-hand sides')
    call linden_solve(solver, b, x(:, 1), status, tolerance=-1.0_real64)
    call refused('tolerance must be')
    op%code = 7
    call linden_solve(solver, b, x(:, 1), status)
    call refused('"chain": apply returned 7')
    op%code = 0
    call linden_destroy(solver)
    call linden_solver_create_for_system(system, solver, status, options='preconditioner=jacobi')
    call linden_solve(solver, real([0, 1, 10], real64), x(:, 2), status, transpose=linden_transpose)
    call expect(all(abs(x(:, 2) - wanted) < 1e-6), 'the transposed solve')
    call linden_destroy(solver)
    call linden_destroy(system)
    call linden_destroy(a)
  end subroutine

  subroutine splits_by_fields()
    type(jacobi) :: prototype
    type(linden_system) :: system
    type(linden_preconditioner) :: m
    real(real64) :: x(3)
    call linden_register_preconditioner('mine', status, prototype)
    call linden_matrix_from_csr(context, offsets, columns, values, a, status)
    call linden_system_create(a, system, status)
    call linden_system_set_fields(system, [linden_field('u', [1_int64]), linden_field('p', [2_int64])], status)
    call refused('is in no field')
    call linden_system_set_fields(system, [linden_field('u', [1_int64, 3_int64]), linden_field('p', [2_int64])], status)
    call linden_system_set_near_null_space(system, wanted, status)
    call succeeded()
    call linden_preconditioner_create(system, '{"type": "fieldsplit", "composition": "additive", '// &
                                      '"blocks": {"u": {"type": "mine", "key": 5}, "p": "jacobi"}}', m, status)
    call succeeded()
    call expect(last_rows == 2 .and. index(last_options, '"key"') > 0, "the block's system and options")
    call linden_apply(m, b, x, status)
    call expect(all(abs(x - b/4) < 1e-6), 'the preconditioned vector')
    call linden_matrix_set_values(a, 2*values, status)
    call linden_preconditioner_update(m, a, status)
    call linden_apply(m, b, x, status)
    call expect(all(abs(x - b/8) < 1e-6), 'the updated preconditioner')
    call linden_destroy(m)
    call linden_register_preconditioner('mine', status)
    call linden_preconditioner_create(system, 'mine', m, status)
    call refused('mine')
    call linden_destroy(system)
    call linden_destroy(a)
  end subroutine

  subroutine factors_a_matrix()
    type(linden_factorization) :: factors
    type(linden_result) :: result
    real(real64) :: x(2, 2), bytes, log_modulus, estimate
    complex(real64) :: phase
    integer :: positive, negative, zero, found
    logical :: certain
    call linden_matrix_from_csr(context, [1, 3, 5], [1, 2, 1, 2], real([1, 2, 2, 1], real64), a, status)
    call linden_factorization_analyse(a, factors, status)
    call linden_factorization_cost(factors, status, bytes=bytes)
    call expect(bytes > 0, 'the cost')
    call linden_factorization_factor(factors, status)
    call linden_factorization_solve(factors, reshape(real([3, 3, 1, 2], real64), [2, 2]), x, status, result, &
                                    transpose=linden_transpose)
    call expect(result%status == 'converged' .and. all(abs([x] - [1, 1, 1, 0]) < 1e-12), 'both columns')
    call linden_factorization_inertia(factors, positive, negative, zero, certain, status)
    call expect(all([positive, negative, zero] == [1, 1, 0]) .and. certain, 'the inertia')
    call linden_factorization_log_determinant(factors, log_modulus, phase, status)
    call expect(abs(phase*exp(log_modulus) + 3) < 1e-12, 'the determinant')
    call linden_factorization_condition_estimate(factors, estimate, status)
    call expect(abs(estimate - 3) < 1e-12, 'the condition number')
    call linden_matrix_set_values(a, real([1, 1, 0, 0], real64), status)
    call linden_factorization_refactor(factors, a, status)
    call linden_factorization_rank(factors, found, status)
    call expect(found == 1, 'the rank')
    call linden_factorization_unmatched_row(factors, found, status)
    call expect(found == 2, 'the empty row')
    call linden_factorization_null_space(factors, x(:, 1), status)
    call expect(abs(x(1, 1) + x(2, 1)) + abs(norm2(x(:, 1)) - 1) < 1e-12, 'the null vector')
    call linden_destroy(factors)
    call linden_destroy(a)
  end subroutine

  subroutine fits_a_line()
    real(real32) :: x(2)
    call linden_matrix_from_csr(context, [1, 2, 4, 6], [1, 1, 2, 1, 2], real([1, 1, 1, 1, 2], real32), a, status, &
                                owned_columns=2)
    call linden_least_squares(a, real([6, 0, 0], real32), x, status)
    call succeeded()
    call expect(all(abs(x - [5, -3]) < 1e-5), 'the line')
    call linden_destroy(a)
  end subroutine

  ! Through the other names, which call linden_subassembled's routines.
  subroutine solves_a_subassembled_system()
    type(linden_host) :: host
    real(real64) :: x(3)
    x = [0, 0, 3]
    call linden_host_create(context, [0, 0, 0], [10_int64, 20_int64, 30_int64], [3], host, status)
    call linden_host_set_pattern(host, offsets, columns, status)
    call linden_host_set_values(host, values, status)
    call linden_host_solve(host, [b(:2), 0.0_real64], x, status)
    call succeeded()
    call expect(all(abs(x - wanted) < 1e-6), 'the subassembled answer')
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
