! A round trip of a three-dimensional field, on the CPU.
program field
  use, intrinsic :: iso_c_binding
  use fsz
  implicit none
  real(4) :: values(40, 30, 8), back(40, 30, 8)
  integer(c_size_t), parameter :: n = size(values)
  integer(c_int8_t), allocatable :: cmp(:)
  integer(c_size_t) :: cmp_size
  integer(c_int) :: ierr

  call random_number(values)
  allocate (cmp(fsz_max_compressed_bytes(n)))
  call fsz_compress(values, n, 1e-3, cmp, cmp_size, ierr)
  if (ierr == FSZ_OK) call fsz_decompress(back, cmp, cmp_size, n, 1e-3, ierr)
  if (ierr /= FSZ_OK) error stop fsz_status_message(ierr)
  print *, 4*n, "bytes became", cmp_size, "with an error of", maxval(abs(back - values))
end program
