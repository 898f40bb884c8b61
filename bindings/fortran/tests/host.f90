! The module without a GPU. The number that it stops with says which check failed.
program host
  use, intrinsic :: iso_c_binding
  use fsz
  implicit none
  integer(c_size_t), parameter :: n = 720
  real(4) :: s1(n), s2(24, 30), s3(8, 9, 10), s4(2, 4, 9, 10), rows(2, n)
  real(8) :: d1(n), d2(24, 30), d3(8, 9, 10), d4(2, 4, 9, 10)
  integer(c_int8_t) :: cmp(3*1040)
  integer(c_size_t) :: cmp_size
  integer(c_int) :: ierr
  type(fsz_result) :: res
  type(c_ptr) :: ws
  integer :: i

  ! Whole numbers return exactly under a bound of a half. Each rank hands them to the next.
  s1 = [(mod(i*i, 1001), i=1, n)]
  call fsz_compress(s1, n, 0.5, cmp, cmp_size, ierr)
  call fsz_decompress(s2, cmp, cmp_size, n, 0.5, ierr)
  call fsz_compress(-s2, n, 0.5, cmp, cmp_size, ierr)
  call fsz_decompress(s3, cmp, cmp_size, n, 0.5, ierr)
  call fsz_compress(s3 + 1, n, 0.5, cmp, cmp_size, ierr)
  call fsz_decompress(s4, cmp, cmp_size, n, 0.5, ierr)
  if (ierr /= FSZ_OK .or. any(nint(pack(s4, .true.)) /= nint(1 - s1))) error stop 1

  d4 = s4
  call fsz_compress(values=d4, n=n, eb_abs=0.5d0, cmp=cmp, cmp_size=cmp_size, ierr=ierr)
  call fsz_decompress(values=d3, cmp=cmp, cmp_size=cmp_size, n=n, eb_abs=0.5d0, ierr=ierr)
  call fsz_compress(d3 - 1, n, 0.5d0, cmp, cmp_size, ierr)
  call fsz_decompress(d2, cmp, cmp_size, n, 0.5d0, ierr)
  call fsz_compress(-d2, n, 0.5d0, cmp, cmp_size, ierr)
  call fsz_decompress(d1, cmp, cmp_size, n, 0.5d0, ierr)
  if (ierr /= FSZ_OK .or. any(nint(d1) /= nint(s1))) error stop 2

  rows(1, :) = s1
  rows(2, :) = 0
  call fsz_compress(rows(1, :), n, 0.5, cmp, cmp_size, ierr)
  call fsz_decompress(rows(2, :), cmp, cmp_size, n, 0.5, ierr)
  if (any(nint(rows) /= nint(spread(s1, 1, 2)))) error stop 3
  call of_assumed_size(rows)
  if (ierr /= FSZ_OK .or. nint(rows(2, 1)) /= nint(s1(2))) error stop 4

  call fsz_decompress(s1, cmp, cmp_size - 1, n, 0.5, ierr)
  if (fsz_status_message(ierr) /= "invalid argument") error stop 5
  call fsz_compress(s1, n + 1, 0.5, cmp, cmp_size, ierr)
  if (ierr /= 1 .or. cmp_size /= 0) error stop 6
  call fsz_compress(s1, n, -1.0, cmp, cmp_size, ierr)
  if (ierr /= 1) error stop 7

  if (fsz_version() /= "1.0.0" .or. len(fsz_version()) /= 5) error stop 8
  if (fsz_num_tiles(n) /= 3 .or. fsz_max_compressed_bytes(n) /= size(cmp)) error stop 9
  res = fsz_make_result(n=n, cmp_size=99_c_size_t)
  if (res%cmp_size /= 99 .or. res%num_tiles /= 3 .or. res%data_offset /= 24) error stop 10

  call fsz_workspace_create(ws, n, ierr)
  if (ierr /= merge(FSZ_OK, 4, c_associated(ws))) error stop 11
  call fsz_workspace_destroy(ws)
  if (fsz_workspace_capacity(ws) /= 0) error stop 12
  call fsz_compress_device(c_null_ptr, c_null_ptr, n, 0.5, ws, res, ierr)
  if (ierr /= 1) error stop 13

contains

  subroutine of_assumed_size(values)
    real(4), intent(inout) :: values(2, *)

    call fsz_decompress(values, cmp, cmp_size, n, 0.5, ierr)
  end subroutine
end program
