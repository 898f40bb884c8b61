//! The frame of the programs that `sizes` measures. They are linked, never run.

pub use core::hint::black_box;

/// Makes a program of one decoder call, whose inputs the compiler cannot see.
macro_rules! program {
    (|$flash:ident, $ram:ident| $body:expr) => {
        #[cortex_m_rt::entry]
        fn main() -> ! {
            let run = |$flash: &[u8], $ram: &mut [u8]| -> apexz_core::Result<()> { $body };
            loop {
                let (flash, ram) = probe::black_box((&[][..], &mut [][..]));
                probe::use_memory_routines(flash, ram);
                probe::black_box(&run(flash, ram));
            }
        }
    };
}
pub(crate) use program;

/// Every firmware has `memcpy`, `memmove`, `memset` and `memcmp`, so the baseline has them too.
pub fn use_memory_routines(flash: &[u8], ram: &mut [u8]) {
    ram.copy_from_slice(flash);
    black_box(&mut *ram).copy_within(1.., 0);
    black_box(&mut *ram).fill(black_box(0));
    black_box(black_box(ram) == flash);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
