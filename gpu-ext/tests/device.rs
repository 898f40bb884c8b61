//! Memory, copies and graphs on a real card.

mod common;

use apexz_gpu::{DeviceBuffer, Error, PinnedBuffer, Stream};
use common::graph::Graph;
use libtest_mimic::Failed;

fn main() {
    common::run(&[
        ("copies_round_trip", copies_round_trip),
        ("a_file_is_uploaded_in_pieces", a_file_is_uploaded_in_pieces),
        ("lack_of_memory_names_the_size", lack_of_memory_names_the_size),
        ("a_graph_runs_only_when_replayed", a_graph_runs_only_when_replayed),
    ])
}

fn copies_round_trip(stream: &Stream) -> Result<(), Failed> {
    let values: Vec<u32> = (0..1000).collect();
    let mut buffer = stream.to_device(&values)?;
    let (front, back) = buffer.as_mut_slice().split_at(500);
    stream.copy(back.as_slice(), front)?;
    let mut pinned = PinnedBuffer::new(stream.device(), 1000)?;
    stream.download(buffer.as_slice(), &mut pinned)?;
    assert_eq!(*pinned, values[500..].repeat(2));
    assert!(stream.download(buffer.as_slice(), &mut pinned[1..]).is_err());
    assert!(stream.to_host(stream.to_device::<u8>(&[])?.as_slice())?.is_empty());
    Ok(())
}

fn a_file_is_uploaded_in_pieces(stream: &Stream) -> Result<(), Failed> {
    let file = Vec::from_iter(0..251).repeat(70_000);
    let mut buffer = DeviceBuffer::new(stream.device(), file.len() - 9)?;
    stream.upload_from(&file, 7, buffer.as_mut_slice())?;
    assert!(stream.to_host(buffer.as_slice())? == file[7..file.len() - 2]);
    let error = stream.upload_from(&file, 10, buffer.as_mut_slice()).unwrap_err();
    assert!(matches!(error, Error::Codec(apexz::Error::Read(_))), "{error}");
    Ok(())
}

fn lack_of_memory_names_the_size(stream: &Stream) -> Result<(), Failed> {
    let refused = DeviceBuffer::<f32>::new(stream.device(), 1 << 40);
    assert!(matches!(refused, Err(Error::DeviceMemory { needed, .. }) if needed == 4 << 40));
    Ok(())
}

#[allow(unsafe_code)]
fn a_graph_runs_only_when_replayed(stream: &Stream) -> Result<(), Failed> {
    let mut buffer = stream.to_device(&[1u8; 4])?;
    let graph = Graph::capture(stream, || stream.fill(buffer.as_mut_slice(), 7))?;
    assert_eq!(stream.to_host(buffer.as_slice())?, [1; 4]);
    // SAFETY: the buffer is alive.
    unsafe { graph.replay(stream) };
    assert_eq!(stream.to_host(buffer.as_slice())?, [7; 4]);
    Ok(())
}
