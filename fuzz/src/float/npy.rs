//! Raw bytes as a NumPy file.

use apexz::Error;
use apexz::float::{self, Array, Bound, ElementType, Input, Options, Shape};
use apexz::low_level::float::npy;

use crate::Target;
use crate::reading::Storage::{Disk, Memory};
use crate::reading::assert_same;

/// A file is refused with a reason, or comes back from compression as the same array.
pub const NPY: Target = Target { name: "npy", check, seeds };

fn check(file: &[u8]) {
    let disk = Disk(file);
    let input = match Input::npy(&disk) {
        Ok(input) => input,
        Err(Error::Invalid(_)) => return,
        Err(error) => panic!("{error:?}"),
    };
    // Under a bound this tight only the sign of a zero can change.
    let options = Options::new(Bound::Absolute(0f64.next_up())).fill(0.0).threads(1);
    let packed = float::compress(input, &options).expect("what was accepted compresses");
    let mut written = Vec::new();
    Array::new(Memory(&packed))
        .and_then(|array| array.write_npy(&mut written))
        .expect("it decodes");

    let again = Input::npy(&written).expect("what we write, we read");
    assert_eq!((again.element(), again.shape()), (input.element(), input.shape()));
    let len = input.shape().len() as usize * input.element().size();
    assert_same("values", &written[written.len() - len..], &file[file.len() - len..]);
}

fn seeds() -> Vec<Vec<u8>> {
    let shapes: [&[u64]; 6] = [&[], &[0], &[3], &[2, 3], &[1, 2, 1, 1, 2, 1, 1, 1], &[0, 1 << 50]];
    let ours = shapes.into_iter().enumerate().map(|(i, dims)| {
        let element = [ElementType::F32, ElementType::F64][i % 2];
        let shape = Shape::new(dims).expect("valid").fortran_order(i % 3 == 0);
        let values = vec![0x3F; shape.len() as usize * element.size()];
        [npy::header(element, &shape, i > 2), values].concat()
    });
    let text = br#"{"shape":(1L,2L),"fortran_order":True,"descr":"<f4"}"#;
    let version_2 = [&b"\x93NUMPY"[..], &[2, 0, text.len() as u8, 0, 0, 0], text, &[1; 8]].concat();
    ours.chain([version_2]).collect()
}
