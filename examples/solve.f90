! Solves -u'' = 1 on (0, 1), with u = 0 at both ends.
!
!   gfortran $(pkg-config --variable=fortran_sources linden) solve.f90 $(pkg-config --libs linden) && ./a.out
program solve
  use, intrinsic :: iso_fortran_env, only: real64
  use linden
  implicit none
  integer, parameter :: n = 999
  real(real64), parameter :: h = 1.0_real64/(n + 1)
  type(linden_context) :: context
  type(linden_matrix) :: a
  type(linden_solver) :: solver
  type(linden_status) :: status
  type(linden_result) :: result
  real(real64) :: b(n) = h**2, x(n) = 0
  integer :: i

  call linden_context_create(context, status)
  call check()
  call linden_matrix_from_triplets(context, n, [(i, i=1, n), (i, i=2, n), (i, i=1, n - 1)], &
                                   [(i, i=1, n), (i, i=1, n - 1), (i, i=2, n)], &
                                   [(2.0_real64, i=1, n), (-1.0_real64, i=1, 2*(n - 1))], a, status)
  call check()
  call linden_solver_create(a, solver, status, options='tolerance=1e-9')
  call check()
  call linden_solve(solver, b, x, status, result)
  call check()
  print '(4a, es8.1, a, f6.4)', trim(result%status), ' by ', trim(result%method), ', residual', result%residual, &
    '; middle = ', x((n + 1)/2)
  call linden_destroy(solver)
  call linden_destroy(a)
  call linden_destroy(context)

contains

  subroutine check()
    if (status%code /= linden_ok) error stop status%message
  end subroutine
end program
