! Error-bounded floats, with the interface and the very bytes of FSZ 1.0.0.
! Link -lfsz_fortran -lfsz. fsz/fsz.h describes the calls behind these.
module fsz
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: FSZ_OK, fsz_result
  public :: fsz_compress, fsz_decompress, fsz_compress_device, fsz_decompress_device
  public :: fsz_workspace_create, fsz_workspace_destroy, fsz_workspace_capacity
  public :: fsz_make_result, fsz_max_compressed_bytes, fsz_num_tiles
  public :: fsz_version, fsz_status_message

  integer(c_int), parameter :: FSZ_OK = 0
  integer(c_int), parameter :: INVALID_ARGUMENT = 1

  type, bind(c) :: fsz_result
    integer(c_size_t) :: cmp_size = 0
    integer(c_size_t) :: num_tiles = 0
    integer(c_size_t) :: data_offset = 0
  end type

  ! Host arrays of any rank. These need no GPU. A section with strides is copied, and an n above the
  ! array's size is an invalid argument.
  !   call fsz_compress(values, n, eb_abs, cmp, cmp_size, ierr)
  !   call fsz_decompress(values, cmp, cmp_size, n, eb_abs, ierr)
  interface fsz_compress
    module procedure compress_4, compress_8
  end interface
  interface fsz_decompress
    module procedure decompress_4, decompress_8
  end interface

  ! Device addresses. The kind of eb_abs is that of the values. Addresses, workspaces and streams are
  ! of type(c_ptr), and fsz/fsz.h says which calls wait.
  !   call fsz_compress_device(d_in, d_cmp, n, eb_abs, ws, res, ierr [, stream])
  !   call fsz_decompress_device(d_out, d_cmp, n, eb_abs, res, ws, ierr [, stream])
  interface fsz_compress_device
    module procedure compress_device_4, compress_device_8
  end interface
  interface fsz_decompress_device
    module procedure decompress_device_4, decompress_device_8
  end interface

  interface
    pure integer(c_size_t) function fsz_num_tiles(n) bind(c)
      import
      integer(c_size_t), value :: n
    end function

    pure integer(c_size_t) function fsz_max_compressed_bytes(n) bind(c)
      import
      integer(c_size_t), value :: n
    end function

    pure type(fsz_result) function fsz_make_result(n, cmp_size) bind(c)
      import
      integer(c_size_t), value :: n, cmp_size
    end function

    integer(c_size_t) function fsz_workspace_capacity(ws) bind(c)
      import
      type(c_ptr), value :: ws
    end function

    integer(c_int) function c_workspace_create(ws, max_n) bind(c, name="fsz_workspace_create")
      import
      type(c_ptr), intent(out) :: ws
      integer(c_size_t), value :: max_n
    end function

    subroutine c_workspace_destroy(ws) bind(c, name="fsz_workspace_destroy")
      import
      type(c_ptr), value :: ws
    end subroutine

    type(c_ptr) function c_version() bind(c, name="fsz_version")
      import
    end function

    type(c_ptr) function c_status_string(status) bind(c, name="fsz_status_string")
      import
      integer(c_int), value :: status
    end function

    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function

    integer(c_int) function c_compress_4(values, cmp, n, eb, cmp_size) &
        bind(c, name="fsz_compress_hostptr")
      import
      type(c_ptr), value :: values
      integer(c_int8_t), intent(inout) :: cmp(*)
      integer(c_size_t), value :: n
      real(c_float), value :: eb
      integer(c_size_t), intent(inout) :: cmp_size
    end function

    integer(c_int) function c_decompress_4(values, cmp, cmp_size, n, eb) &
        bind(c, name="fsz_decompress_hostptr")
      import
      type(c_ptr), value :: values
      integer(c_int8_t), intent(in) :: cmp(*)
      integer(c_size_t), value :: cmp_size, n
      real(c_float), value :: eb
    end function

    integer(c_int) function c_compress_device_4(d_in, d_cmp, n, eb, ws, stream, res) &
        bind(c, name="fsz_compress")
      import
      type(c_ptr), value :: d_in, d_cmp, ws, stream
      integer(c_size_t), value :: n
      real(c_float), value :: eb
      type(fsz_result), intent(inout) :: res
    end function

    integer(c_int) function c_decompress_device_4(d_out, d_cmp, n, eb, res, ws, stream) &
        bind(c, name="fsz_decompress")
      import
      type(c_ptr), value :: d_out, d_cmp, ws, stream
      integer(c_size_t), value :: n
      real(c_float), value :: eb
      type(fsz_result), intent(in) :: res
    end function

    integer(c_int) function c_compress_8(values, cmp, n, eb, cmp_size) &
        bind(c, name="fsz_compress_hostptr_f64")
      import
      type(c_ptr), value :: values
      integer(c_int8_t), intent(inout) :: cmp(*)
      integer(c_size_t), value :: n
      real(c_double), value :: eb
      integer(c_size_t), intent(inout) :: cmp_size
    end function

    integer(c_int) function c_decompress_8(values, cmp, cmp_size, n, eb) &
        bind(c, name="fsz_decompress_hostptr_f64")
      import
      type(c_ptr), value :: values
      integer(c_int8_t), intent(in) :: cmp(*)
      integer(c_size_t), value :: cmp_size, n
      real(c_double), value :: eb
    end function

    integer(c_int) function c_compress_device_8(d_in, d_cmp, n, eb, ws, stream, res) &
        bind(c, name="fsz_compress_f64")
      import
      type(c_ptr), value :: d_in, d_cmp, ws, stream
      integer(c_size_t), value :: n
      real(c_double), value :: eb
      type(fsz_result), intent(inout) :: res
    end function

    integer(c_int) function c_decompress_device_8(d_out, d_cmp, n, eb, res, ws, stream) &
        bind(c, name="fsz_decompress_f64")
      import
      type(c_ptr), value :: d_out, d_cmp, ws, stream
      integer(c_size_t), value :: n
      real(c_double), value :: eb
      type(fsz_result), intent(in) :: res
    end function
  end interface

contains

  subroutine compress_4(values, n, eb_abs, cmp, cmp_size, ierr)
    real(c_float), intent(in), contiguous, target :: values(..)
    integer(c_size_t), intent(in) :: n
    real(c_float), intent(in) :: eb_abs
    integer(c_int8_t), intent(inout) :: cmp(*)
    integer(c_size_t), intent(out) :: cmp_size
    integer(c_int), intent(out) :: ierr

    cmp_size = 0
    ierr = check_count(n, size(values, kind=c_size_t))
    if (ierr == FSZ_OK) ierr = c_compress_4(c_loc(values), cmp, n, eb_abs, cmp_size)
  end subroutine

  subroutine decompress_4(values, cmp, cmp_size, n, eb_abs, ierr)
    real(c_float), intent(inout), contiguous, target :: values(..)
    integer(c_int8_t), intent(in) :: cmp(*)
    integer(c_size_t), intent(in) :: cmp_size, n
    real(c_float), intent(in) :: eb_abs
    integer(c_int), intent(out) :: ierr

    ierr = check_count(n, size(values, kind=c_size_t))
    if (ierr == FSZ_OK) ierr = c_decompress_4(c_loc(values), cmp, cmp_size, n, eb_abs)
  end subroutine

  subroutine compress_device_4(d_in, d_cmp, n, eb_abs, ws, res, ierr, stream)
    type(c_ptr), intent(in) :: d_in, d_cmp, ws
    integer(c_size_t), intent(in) :: n
    real(c_float), intent(in) :: eb_abs
    type(fsz_result), intent(out) :: res
    integer(c_int), intent(out) :: ierr
    type(c_ptr), intent(in), optional :: stream

    ierr = c_compress_device_4(d_in, d_cmp, n, eb_abs, ws, or_default(stream), res)
  end subroutine

  subroutine decompress_device_4(d_out, d_cmp, n, eb_abs, res, ws, ierr, stream)
    type(c_ptr), intent(in) :: d_out, d_cmp, ws
    integer(c_size_t), intent(in) :: n
    real(c_float), intent(in) :: eb_abs
    type(fsz_result), intent(in) :: res
    integer(c_int), intent(out) :: ierr
    type(c_ptr), intent(in), optional :: stream

    ierr = c_decompress_device_4(d_out, d_cmp, n, eb_abs, res, ws, or_default(stream))
  end subroutine

  subroutine compress_8(values, n, eb_abs, cmp, cmp_size, ierr)
    real(c_double), intent(in), contiguous, target :: values(..)
    integer(c_size_t), intent(in) :: n
    real(c_double), intent(in) :: eb_abs
    integer(c_int8_t), intent(inout) :: cmp(*)
    integer(c_size_t), intent(out) :: cmp_size
    integer(c_int), intent(out) :: ierr

    cmp_size = 0
    ierr = check_count(n, size(values, kind=c_size_t))
    if (ierr == FSZ_OK) ierr = c_compress_8(c_loc(values), cmp, n, eb_abs, cmp_size)
  end subroutine

  subroutine decompress_8(values, cmp, cmp_size, n, eb_abs, ierr)
    real(c_double), intent(inout), contiguous, target :: values(..)
    integer(c_int8_t), intent(in) :: cmp(*)
    integer(c_size_t), intent(in) :: cmp_size, n
    real(c_double), intent(in) :: eb_abs
    integer(c_int), intent(out) :: ierr

    ierr = check_count(n, size(values, kind=c_size_t))
    if (ierr == FSZ_OK) ierr = c_decompress_8(c_loc(values), cmp, cmp_size, n, eb_abs)
  end subroutine

  subroutine compress_device_8(d_in, d_cmp, n, eb_abs, ws, res, ierr, stream)
    type(c_ptr), intent(in) :: d_in, d_cmp, ws
    integer(c_size_t), intent(in) :: n
    real(c_double), intent(in) :: eb_abs
    type(fsz_result), intent(out) :: res
    integer(c_int), intent(out) :: ierr
    type(c_ptr), intent(in), optional :: stream

    ierr = c_compress_device_8(d_in, d_cmp, n, eb_abs, ws, or_default(stream), res)
  end subroutine

  subroutine decompress_device_8(d_out, d_cmp, n, eb_abs, res, ws, ierr, stream)
    type(c_ptr), intent(in) :: d_out, d_cmp, ws
    integer(c_size_t), intent(in) :: n
    real(c_double), intent(in) :: eb_abs
    type(fsz_result), intent(in) :: res
    integer(c_int), intent(out) :: ierr
    type(c_ptr), intent(in), optional :: stream

    ierr = c_decompress_device_8(d_out, d_cmp, n, eb_abs, res, ws, or_default(stream))
  end subroutine

  subroutine fsz_workspace_create(ws, max_n, ierr)
    type(c_ptr), intent(out) :: ws
    integer(c_size_t), intent(in) :: max_n
    integer(c_int), intent(out) :: ierr

    ierr = c_workspace_create(ws, max(max_n, 0_c_size_t))
  end subroutine

  subroutine fsz_workspace_destroy(ws)
    type(c_ptr), intent(inout) :: ws

    call c_workspace_destroy(ws)
    ws = c_null_ptr
  end subroutine

  function fsz_version() result(text)
    character(:), allocatable :: text

    call copy_string(c_version(), text)
  end function

  function fsz_status_message(s) result(text)
    integer(c_int), intent(in) :: s
    character(:), allocatable :: text

    call copy_string(c_status_string(s), text)
  end function

  ! An assumed-size array has a negative size, so its caller has to be believed.
  pure integer(c_int) function check_count(n, array_size)
    integer(c_size_t), intent(in) :: n, array_size

    check_count = FSZ_OK
    if (n <= 0 .or. (array_size >= 0 .and. n > array_size)) check_count = INVALID_ARGUMENT
  end function

  type(c_ptr) function or_default(stream)
    type(c_ptr), intent(in), optional :: stream

    or_default = c_null_ptr
    if (present(stream)) or_default = stream
  end function

  subroutine copy_string(c_text, text)
    type(c_ptr), intent(in) :: c_text
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(c_text, letters, [c_strlen(c_text)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine
end module
