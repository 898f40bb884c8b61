//! Finding the driver, and telling streams apart, against the mock driver in `mock.c`.
//!
//! A process loads one driver for good, so each test builds its libraries and then runs itself
//! again with them first on `LD_LIBRARY_PATH`.

#![allow(unsafe_code)]

#[path = "../common/graph.rs"]
mod graph;

use std::process::Command;
use std::ptr::without_provenance_mut;
use std::{env, fs, thread};

use apexz::float::{self, Bound, ElementType, Options};
use apexz_gpu::float::{Decoder, DeviceArray, HostCodec};
use apexz_gpu::{Device, DeviceBuffer, Error, Result, Stream};
use graph::Graph;
use libtest_mimic::{Arguments, Failed, Trial};

/// A library's file name, and the compiler's options for it.
type Mock = (&'static str, &'static [&'static str]);
type Test = (&'static str, &'static [Mock], fn() -> Result<(), Failed>);

const DRIVER: &str = "libcuda.so.1";
const SOUND: Mock = (DRIVER, &[]);
/// The toolkit's library for linking, of which every call returns 34.
const STUB: Mock = ("libcuda.so", &["-DINIT=34"]);
/// Set in the process that has the mocks on its path.
const INSIDE: &str = "APEXZ_MOCK_DRIVER";

const TESTS: &[Test] = &[
    ("a_stub_does_not_hide_the_driver", &[STUB, SOUND], || {
        assert_eq!(Device::open(0)?.name(), "mock");
        Ok(())
    }),
    ("a_stub_in_the_drivers_place_is_named", &[(DRIVER, STUB.1)], || is_unavailable("stub")),
    ("a_missing_function_is_named", &[(DRIVER, &["-DcuLaunchKernel=other"])], || {
        is_unavailable("cuLaunchKernel")
    }),
    ("an_old_driver_is_refused", &[(DRIVER, &["-DVERSION=11080"])], || is_unavailable("525")),
    ("an_unknown_code_at_the_start", &[(DRIVER, &["-DINIT=54321"])], || is_unavailable("54321")),
    ("an_unknown_code_is_passed_on", &[(DRIVER, &["-DALLOCATE=54321"])], || {
        let refused = DeviceBuffer::<u8>::new(&Device::open(0)?, 1);
        assert!(matches!(refused, Err(Error::Driver { call: "cuMemAlloc", code: 54321, .. })));
        Ok(())
    }),
    ("a_failure_on_a_worker_thread_keeps_its_code", &[(DRIVER, &["-DALLOCATE=54321"])], || {
        let (codec, options) =
            (HostCodec::new(&Device::open(0)?), Options::new(Bound::Absolute(1.0)));
        let mut values = vec![0f32; 3 << 20];
        let file = float::compress(&values, &options)?;
        let array = float::Array::new(&file)?;
        for failed in [
            codec.compress_to_writer(&values, &options, Vec::new()).map(drop),
            codec.write_raw(&array, Vec::new()),
            codec.read(&array, 0, &mut values),
        ] {
            assert!(matches!(failed, Err(Error::Driver { code: 54321, .. })), "{failed:?}");
        }
        Ok(())
    }),
    ("one_stream_never_waits_for_the_card", &[SOUND], one_stream_never_waits_for_the_card),
    ("each_thread_has_its_own_stream", &[SOUND], each_thread_has_its_own_stream),
    ("a_reused_handle_is_another_stream", &[SOUND], a_reused_handle_is_another_stream),
    ("a_stream_of_another_card_is_refused", &[SOUND], a_stream_of_another_card_is_refused),
];

fn main() {
    let trial = |&(name, mocks, test): &Test| {
        let is_inside = env::var_os(INSIDE).is_some();
        Trial::test(name, move || if is_inside { test() } else { run_with(mocks, name) })
            .with_ignored_flag(cfg!(not(target_os = "linux")))
    };
    let mut trials = Vec::from_iter(TESTS.iter().map(trial));
    let real: Test = ("a_stub_does_not_hide_a_real_driver", &[STUB], || {
        Ok(Stream::new(&Device::open(0)?)?.synchronize()?)
    });
    let lacks_card = env::var_os(INSIDE).is_none() && Device::open(0).is_err();
    trials.push(trial(&real).with_ignored_flag(lacks_card));
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn run_with(mocks: &[Mock], test: &str) -> Result<(), Failed> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("mock.c"), include_str!("mock.c"))?;
    for (name, options) in mocks {
        let mut cc = Command::new("cc");
        cc.current_dir(&folder).args(["-shared", "-fPIC", "mock.c", "-o", name]).args(*options);
        assert!(cc.status()?.success(), "the mock does not compile");
    }
    let rest = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let path = env::join_paths([folder.path().into()].into_iter().chain(env::split_paths(&rest)))?;
    let mut again = Command::new(env::current_exe()?);
    let output =
        again.args(["--exact", test]).env(INSIDE, "1").env("LD_LIBRARY_PATH", path).output()?;
    let [log, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && log.contains(" 1 passed"), "{log}{errors}");
    Ok(())
}

fn is_unavailable(cause: &str) -> Result<(), Failed> {
    for error in [Device::open(0).unwrap_err(), Device::current_ordinal().unwrap_err()] {
        assert!(matches!(&error, Error::Unavailable(why) if why.contains(cause)), "{error}");
    }
    Ok(())
}

/// How often the mock was asked to wait for the whole card.
fn card_waits() -> u32 {
    // SAFETY: the library is the mock, which has no initialisers and defines this `unsigned`.
    unsafe { **libloading::Library::new(DRIVER).unwrap().get::<*const u32>("card_waits").unwrap() }
}

fn per_thread(device: &Device) -> Stream {
    // SAFETY: the handle 2 is `cudaStreamPerThread`, which every context has.
    unsafe { Stream::from_raw(device, without_provenance_mut(2)) }
}

/// Queues a call that uses the decoder's workspace.
fn enqueue(decoder: &mut Decoder, stream: &Stream) -> Result<()> {
    let options = Options::new(Bound::Absolute(1.0)).mode(float::Mode::Bare);
    let file = stream.to_device(&float::compress(&[0f32; 8][..], &options)?)?;
    let array = DeviceArray::bare(file.as_slice(), ElementType::F32, 8, 1.0)?;
    decoder.enqueue(stream, &array, DeviceBuffer::<f32>::new(stream.device(), 8)?.as_mut_slice())
}

fn one_stream_never_waits_for_the_card() -> Result<(), Failed> {
    let device = Device::open(0)?;
    for stream in [Stream::new(&device)?, per_thread(&device)] {
        let mut decoder = Decoder::new(&device)?;
        // SAFETY: `stream` is of this card, and is dropped last.
        let alias = unsafe { Stream::from_raw(&device, stream.as_raw()) };
        Graph::capture(&stream, || enqueue(&mut decoder, &stream))?;
        enqueue(&mut decoder, &stream)?;
        enqueue(&mut decoder, &alias)?;
        Graph::capture(&stream, || enqueue(&mut decoder, &alias))?;
        decoder.finish(&stream)?;
        // After `finish`, nothing is left to wait for.
        enqueue(&mut decoder, &Stream::new(&device)?)?;
    }
    assert_eq!(card_waits(), 0);
    Ok(())
}

fn each_thread_has_its_own_stream() -> Result<(), Failed> {
    let device = Device::open(0)?;
    let (mut decoder, stream) = (Decoder::new(&device)?, per_thread(&device));
    enqueue(&mut decoder, &stream)?;
    thread::scope(|scope| scope.spawn(|| enqueue(&mut decoder, &stream)).join().unwrap())?;
    assert_eq!(card_waits(), 1);
    Graph::capture(&stream, || enqueue(&mut decoder, &stream))?;
    assert_eq!(card_waits(), 2);
    thread::scope(|scope| scope.spawn(|| decoder.finish(&stream)).join().unwrap())?;
    assert_eq!(card_waits(), 3);
    Ok(())
}

fn a_reused_handle_is_another_stream() -> Result<(), Failed> {
    let device = Device::open(0)?;
    let (mut decoder, old) = (Decoder::new(&device)?, Stream::new(&device)?);
    enqueue(&mut decoder, &old)?;
    Graph::capture(&old, || enqueue(&mut decoder, &old))?;
    let handle = old.as_raw();
    drop(old);
    let new = Stream::new(&device)?;
    assert_eq!(new.as_raw(), handle);
    enqueue(&mut decoder, &new)?;
    assert_eq!(card_waits(), 1);
    Ok(())
}

fn a_stream_of_another_card_is_refused() -> Result<(), Failed> {
    let (here, there) = (Device::open(0)?, Device::open(1)?);
    let (mut decoder, own) = (Decoder::new(&here)?, per_thread(&here));
    enqueue(&mut decoder, &own)?;
    let foreign = per_thread(&there);
    for refused in [decoder.finish(&foreign), enqueue(&mut decoder, &foreign)] {
        assert!(refused.unwrap_err().to_string().contains("another GPU"));
    }
    // The work on the first card is still outstanding.
    enqueue(&mut decoder, &Stream::new(&here)?)?;
    assert_eq!(card_waits(), 1);
    Ok(())
}
