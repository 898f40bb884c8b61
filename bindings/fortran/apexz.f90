! Arrays of floats within a guaranteed bound, as .apz files in memory.
! Link -lapexz_fortran -lapexz. apexz.h describes the calls behind these.
module apexz
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: APEXZ_OK, apexz_compress, apexz_decompress, apexz_shape, apexz_message

  integer(c_int), parameter :: APEXZ_OK = 0
  integer(c_int), parameter :: ERROR_MEMORY = 5
  integer, parameter :: MAX_RANK = 8

  type, bind(c) :: buffer
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: size = 0
  end type

  type, bind(c) :: field_options
    real(c_double) :: absolute = 0, relative = 0, psnr = 0, pointwise = 0, fill = 0
    integer(c_int) :: has_fill = 0, level = 0, threads = 0
    type(c_ptr) :: model = c_null_ptr
    integer(c_int64_t) :: reserved(4) = 0
  end type

  type, bind(c) :: array_info
    integer(c_int) :: element, rank
    integer(c_int64_t) :: dims(MAX_RANK), count
    real(c_double) :: bound
    integer(c_int) :: is_verified, is_fortran_order
  end type

  interface apexz_compress
    module procedure compress_4, compress_8
  end interface
  interface apexz_decompress
    module procedure decompress_4, decompress_8
  end interface

  interface
    integer(c_int) function apexz_field_compress(element, values, dims, rank, options, out) bind(c)
      import
      integer(c_int), value :: element
      type(c_ptr), value :: values
      integer(c_int64_t), intent(in) :: dims(*)
      integer(c_size_t), value :: rank
      type(field_options), intent(in) :: options
      type(buffer), intent(out) :: out
    end function

    subroutine apexz_buffer_free(bytes) bind(c)
      import
      type(buffer), intent(inout) :: bytes
    end subroutine

    integer(c_int) function apexz_array_open_memory(file, size, options, array) bind(c)
      import
      type(c_ptr), value :: file, options
      integer(c_size_t), value :: size
      type(c_ptr), intent(out) :: array
    end function

    subroutine apexz_array_close(array) bind(c)
      import
      type(c_ptr), value :: array
    end subroutine

    integer(c_int) function apexz_array_describe(array, info) bind(c)
      import
      type(c_ptr), value :: array
      type(array_info), intent(out) :: info
    end function

    integer(c_int) function apexz_array_read(array, start, element, out, count) bind(c)
      import
      type(c_ptr), value :: array, out
      integer(c_int64_t), value :: start
      integer(c_int), value :: element
      integer(c_size_t), value :: count
    end function

    type(c_ptr) function apexz_last_error() bind(c)
      import
    end function

    type(c_ptr) function apexz_last_warning() bind(c)
      import
    end function

    integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine compress_4(values, file, ierr, abs, rel, psnr, pointwise, fill, level, threads)
    real(c_float), intent(in), contiguous, target :: values(..)
    integer(c_int8_t), allocatable, intent(out) :: file(:)
    integer(c_int), intent(out) :: ierr
    real(c_double), intent(in), optional :: abs, rel, psnr, pointwise, fill
    integer, intent(in), optional :: level, threads
    call compress(4, c_loc(values), shape(values, c_int64_t), file, ierr, &
                  options_of(abs, rel, psnr, pointwise, fill, level, threads))
  end subroutine

  subroutine compress_8(values, file, ierr, abs, rel, psnr, pointwise, fill, level, threads)
    real(c_double), intent(in), contiguous, target :: values(..)
    integer(c_int8_t), allocatable, intent(out) :: file(:)
    integer(c_int), intent(out) :: ierr
    real(c_double), intent(in), optional :: abs, rel, psnr, pointwise, fill
    integer, intent(in), optional :: level, threads
    call compress(8, c_loc(values), shape(values, c_int64_t), file, ierr, &
                  options_of(abs, rel, psnr, pointwise, fill, level, threads))
  end subroutine

  subroutine decompress_4(file, values, ierr, first)
    integer(c_int8_t), intent(in), contiguous, target :: file(:)
    real(c_float), intent(inout), contiguous, target :: values(..)
    integer(c_int), intent(out) :: ierr
    integer(c_int64_t), intent(in), optional :: first
    ierr = decompress(file, 4, c_loc(values), size(values, kind=c_size_t), first)
  end subroutine

  subroutine decompress_8(file, values, ierr, first)
    integer(c_int8_t), intent(in), contiguous, target :: file(:)
    real(c_double), intent(inout), contiguous, target :: values(..)
    integer(c_int), intent(out) :: ierr
    integer(c_int64_t), intent(in), optional :: first
    ierr = decompress(file, 8, c_loc(values), size(values, kind=c_size_t), first)
  end subroutine

  ! The shape of the array in `file`, with the fastest axis first.
  subroutine apexz_shape(file, dims, ierr)
    integer(c_int8_t), intent(in), contiguous, target :: file(:)
    integer(c_int64_t), allocatable, intent(out) :: dims(:)
    integer(c_int), intent(out) :: ierr
    type(c_ptr) :: array
    type(array_info) :: info
    ierr = apexz_array_open_memory(c_loc(file), size(file, kind=c_size_t), c_null_ptr, array)
    if (ierr == APEXZ_OK) ierr = apexz_array_describe(array, info)
    call apexz_array_close(array)
    if (ierr /= APEXZ_OK) return
    dims = info%dims(:info%rank)
    if (info%is_fortran_order == 0) dims = info%dims(info%rank:1:-1)
  end subroutine

  ! Why this thread's last call failed with `ierr`. For APEXZ_OK, its warnings, or nothing.
  function apexz_message(ierr) result(text)
    integer(c_int), intent(in) :: ierr
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    type(c_ptr) :: address
    address = apexz_last_warning()
    if (ierr /= APEXZ_OK) address = apexz_last_error()
    call c_f_pointer(address, letters, [strlen(address)])
    text = transfer(letters, repeat(" ", size(letters)))
    if (ierr == ERROR_MEMORY) text = "there is not enough memory"
  end function

  type(field_options) function options_of(abs, rel, psnr, pointwise, fill, level, threads) result(it)
    real(c_double), intent(in), optional :: abs, rel, psnr, pointwise, fill
    integer, intent(in), optional :: level, threads
    it = field_options(has_fill=merge(1, 0, present(fill)))
    if (present(abs)) it%absolute = abs
    if (present(rel)) it%relative = rel
    if (present(psnr)) it%psnr = psnr
    if (present(pointwise)) it%pointwise = pointwise
    if (present(fill)) it%fill = fill
    if (present(level)) it%level = level
    if (present(threads)) it%threads = threads
  end function

  subroutine compress(element, values, dims, file, ierr, options)
    integer(c_int), intent(in) :: element
    type(c_ptr), intent(in) :: values
    integer(c_int64_t), intent(in) :: dims(:)
    integer(c_int8_t), allocatable, intent(out) :: file(:)
    integer(c_int), intent(out) :: ierr
    type(field_options), intent(in) :: options
    type(buffer) :: out
    integer(c_int8_t), pointer :: bytes(:)
    integer(c_int64_t) :: slowest_first(size(dims) + 1)
    integer :: refused
    slowest_first = [dims(size(dims):1:-1), 1_c_int64_t]
    ierr = apexz_field_compress(element, values, slowest_first, size(dims, kind=c_size_t), options, out)
    if (ierr /= APEXZ_OK) return
    call c_f_pointer(out%data, bytes, [out%size])
    allocate (file, source=bytes, stat=refused)
    if (refused /= 0) ierr = ERROR_MEMORY
    call apexz_buffer_free(out)
  end subroutine

  integer(c_int) function decompress(file, element, values, count, first) result(ierr)
    integer(c_int8_t), intent(in), contiguous, target :: file(:)
    integer(c_int), intent(in) :: element
    type(c_ptr), intent(in) :: values
    integer(c_size_t), intent(in) :: count
    integer(c_int64_t), intent(in), optional :: first
    type(c_ptr) :: array
    integer(c_int64_t) :: start
    start = 0
    if (present(first)) start = first - 1
    ierr = apexz_array_open_memory(c_loc(file), size(file, kind=c_size_t), c_null_ptr, array)
    if (ierr == APEXZ_OK) ierr = apexz_array_read(array, start, element, values, count)
    call apexz_array_close(array)
  end function
end module
