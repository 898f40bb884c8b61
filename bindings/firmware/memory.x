/* The board has more RAM. Linking against this much holds the example to its budget. */
MEMORY {
  FLASH : ORIGIN = 0, LENGTH = 1M
  RAM : ORIGIN = 0x20000000, LENGTH = 32K
}
