! Written against version 0.1.0. See README.md before changing it. Arguments' names are part of the interface.
program released
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use linden
  implicit none
  ! Times `answer` this matrix gives b.
  integer, parameter :: offsets(4) = [1, 3, 6, 8], rows(7) = [1, 1, 2, 2, 2, 3, 3], columns(7) = [1, 2, 1, 2, 3, 2, 3]
  real(real64), parameter :: values(7) = [4, -1, -1, 4, -1, -1, 4], b(3) = [2, 4, 10], answer(3) = [1, 2, 3]
  complex(real64), parameter :: i = (0, 1)
  type(linden_context) :: context
  type(linden_matrix) :: a
  type(linden_solver) :: solver
  type(linden_host) :: host
  type(linden_status) :: status
  type(linden_result) :: result
  real(real64) :: x(3) = 0
  real(real32) :: single(3) = 0
  complex(real64) :: z(3) = 0

  call linden_context_create(context=context, status=status, options='backend=cpu threads=1')
  call linden_matrix_from_csr(context=context, offsets=offsets, columns=columns, values=values, matrix=a, status=status)
  call linden_matrix_set_coordinates(matrix=a, coordinates=reshape(answer, [1, 3]), status=status)
  call expect(linden_matrix_rows(matrix=a) == 3, 'the matrix')
  call linden_solver_create(matrix=a, solver=solver, status=status, options='method=cg preconditioner=jacobi')
  call linden_solve(solver=solver, b=b, x=x, status=status, result=result)
  call expect(all(abs(x - answer) < 1e-6) .and. result%status == 'converged' .and. result%method == 'cg + jacobi', 'x')
  call expect(result%iterations == 3 .and. max(result%residual, result%backward_error) < 1e-8, 'the figures')
  call expect(result%setup_seconds + result%solve_seconds > 0, 'the times')
  call linden_matrix_set_values(matrix=a, values=2*values, status=status)
  call linden_solver_update(solver=solver, matrix=a, status=status)
  call linden_solve(solver, b, x, status)
  call expect(all(abs(2*x - answer) < 1e-6), 'new values')
  call linden_destroy(solver)
  call linden_destroy(a)

  call linden_matrix_from_triplets(context=context, rows=3, row_indices=int(rows, int64), columns=int(columns, int64), &
                                   values=i*values, matrix=a, status=status)
  call linden_solver_create(a, solver, status, 'method=gmres')
  call linden_solve(solver, i*b, z, status, result)
  call expect(all(abs(z - answer) < 1e-6), 'complex numbers')
  call linden_destroy(solver)
  call linden_destroy(a)

  call linden_matrix_from_triplets(context, 3, rows, columns, real(values, real32), a, status)
  call linden_solver_create(a, solver, status)
  call linden_solve(solver, real(b, real32), single, status)
  call expect(all(abs(single - answer) < 1e-3), 'single precision')
  call linden_destroy(solver)
  call linden_destroy(a)

  x = [0, 0, 3]
  call linden_host_create(context=context, owners=[0, 0, 0], labels=[10_int64, 20_int64, 30_int64], dirichlet=[3], &
                          host=host, status=status, options='method=gmres', complete_rows=.true., complete_rhs=.true.)
  call linden_host_set_pattern(host=host, offsets=offsets, columns=columns, status=status)
  call linden_host_set_values(host=host, values=values, status=status)
  call linden_host_solve(host=host, b=b, x=x, status=status, result=result)
  call expect(all(abs(x - answer) < 1e-6), 'the host code')
  call linden_host_correct(host=host, residual=[3d0, 3d0, 9d0], correction=x, status=status, result=result)
  call expect(all(abs(x - [1, 1, 0]) < 1e-6), 'the correction')
  call linden_destroy(host)

  call linden_matrix_read(context=context, path='absent.mtx', matrix=a, status=status, as_complex=.false.)
  if (status%code /= linden_bad_input .or. index(status%message, 'absent.mtx') == 0) error stop 'wrong: a missing file'
  if (any([linden_ok, linden_not_converged, linden_bad_input, linden_no_resource] /= [0, 1, 2, 3])) error stop 'wrong: codes'
  call linden_destroy(context)

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (status%code /= linden_ok .or. .not. holds) error stop 'wrong: '//what//'; the last message was: '//status%message
  end subroutine
end program
