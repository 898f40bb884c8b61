//! What the programs share: a flash chip, a measure of their RAM, and a way to end.

#![no_std]

mod spi_flash;

use core::panic::PanicInfo;

use cortex_m_rt::STACK_PAINT_VALUE;
use cortex_m_semihosting::{debug, hprintln};
pub use spi_flash::{SpiFlash, on_chip};

/// Ends the program, with a failure if it has used more RAM than `budget`.
///
/// The runtime paints the stack at reset, so the paint that is left shows how deep it has been.
pub fn finish(budget: usize) -> ! {
    unsafe extern "C" {
        static _stack_end: u32;
        static _stack_start: u32;
        static _ram_start: u32;
    }
    let (bottom, top) = (&raw const _stack_end, &raw const _stack_start);
    // SAFETY: the words lie in the stack, and the search ends at this function's own frame.
    let is_painted = |&i: &usize| unsafe { bottom.add(i).read_volatile() } == STACK_PAINT_VALUE;
    let unused = 4 * (0..).take_while(is_painted).count();
    let statics = bottom.addr() - (&raw const _ram_start).addr();
    let stack = top.addr() - bottom.addr() - unused;
    hprintln!("RAM: {} bytes, of which {} are stack", statics + stack, stack);
    assert!(statics + stack <= budget);
    exit(debug::EXIT_SUCCESS)
}

#[panic_handler]
fn panic(info: &PanicInfo<'_>) -> ! {
    hprintln!("{}", info);
    exit(debug::EXIT_FAILURE)
}

fn exit(status: debug::ExitStatus) -> ! {
    loop {
        debug::exit(status);
    }
}
