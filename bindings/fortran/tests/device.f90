! The device calls, on the CUDA runtime's memory and streams. Status 77 says: no GPU.
program device
  use, intrinsic :: iso_c_binding
  use fsz
  implicit none

  interface
    integer(c_int) function cuda_allocate(address, bytes, flags) bind(c, name="cudaMallocManaged")
      import
      type(c_ptr), intent(out) :: address
      integer(c_size_t), value :: bytes
      integer(c_int), value :: flags
    end function

    integer(c_int) function cuda_stream(stream) bind(c, name="cudaStreamCreate")
      import
      type(c_ptr), intent(out) :: stream
    end function

    integer(c_int) function cuda_wait(stream) bind(c, name="cudaStreamSynchronize")
      import
      type(c_ptr), value :: stream
    end function
  end interface

  integer(c_size_t), parameter :: n = 10000
  real(4), pointer :: singles(:)
  real(8), pointer :: doubles(:)
  type(c_ptr) :: d_values, d_cmp, ws, stream
  type(fsz_result) :: res
  integer(c_int) :: ierr
  integer :: whole(n), i

  if (cuda_stream(stream) /= 0) stop 77
  if (cuda_allocate(d_values, 8*n, 1) /= 0) error stop 1
  if (cuda_allocate(d_cmp, fsz_max_compressed_bytes(n), 1) /= 0) error stop 2
  call c_f_pointer(d_values, singles, [n])
  call c_f_pointer(d_values, doubles, [n])
  call fsz_workspace_create(ws, n, ierr)
  if (ierr /= FSZ_OK .or. fsz_workspace_capacity(ws) /= n) error stop 3
  whole = [(mod(i*i, 1001), i=1, n)]

  singles = whole
  call fsz_compress_device(d_values, d_cmp, n, 0.5, ws, res, ierr, stream)
  singles = -1
  call fsz_decompress_device(d_values, d_cmp, n, 0.5, res, ws, ierr, stream=stream)
  if (cuda_wait(stream) /= 0) error stop 4
  if (ierr /= FSZ_OK .or. any(nint(singles) /= whole)) error stop 5

  doubles = -whole
  call fsz_compress_device(d_values, d_cmp, n, 0.5d0, ws, res, ierr)
  doubles = 1
  call fsz_decompress_device(d_values, d_cmp, n, 0.5d0, res, c_null_ptr, ierr)
  if (ierr /= FSZ_OK .or. any(nint(doubles) /= -whole)) error stop 6

  call fsz_workspace_destroy(ws)
  if (c_associated(ws)) error stop 7
  print *, "passed"
end program
