! The module apexz keeps its bounds, and names what is wrong.
program field
  use, intrinsic :: iso_c_binding
  use apexz
  implicit none
  real(4) :: values(60, 50, 8), back(60, 50, 8), level(60, 50)
  real(8) :: wide(24000)
  integer(c_int8_t), allocatable :: file(:)
  integer(c_int64_t), allocatable :: dims(:)
  integer(c_int) :: ierr
  integer :: i, j

  do concurrent (i = 1:60, j = 1:50)
    values(i, j, :) = sin(i/9.0) + j/20.0
  end do
  values(:9, 1, 1) = -999
  call apexz_compress(values, file, ierr, abs=1d-3, fill=-999d0)
  if (ierr /= APEXZ_OK .or. size(file) > 6000) error stop "compress"
  call apexz_shape(file, dims, ierr)
  if (ierr /= APEXZ_OK .or. any(dims /= shape(values))) error stop "shape"
  call apexz_decompress(file, back, ierr)
  if (ierr /= APEXZ_OK .or. maxval(abs(dble(back) - values)) > 1d-3) error stop "decompress"
  call apexz_decompress(file, level, ierr, first=2*3000_c_int64_t + 1)
  if (ierr /= APEXZ_OK .or. maxval(abs(level - back(:, :, 3))) > 0) error stop "one level"
  call apexz_decompress(file, wide, ierr)
  if (ierr == APEXZ_OK .or. index(apexz_message(ierr), "float type") == 0) error stop "kind"

  call apexz_compress(reshape(dble(values), [24000]), file, ierr, rel=1d-3)
  if (ierr /= APEXZ_OK .or. index(apexz_message(ierr), "-999") == 0) error stop "warning"
  call apexz_compress(values, file, ierr)
  if (ierr == APEXZ_OK .or. index(apexz_message(ierr), "give one") == 0) error stop "no bound"
end program
