/* Each program holds itself to a smaller budget of RAM. */
MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 1M
  RAM : ORIGIN = 0x20000000, LENGTH = 512K
}
