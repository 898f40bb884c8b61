//! What the checks of both codecs' readers share.

use std::io;

use apexz::Error;

/// No input may make the library allocate a buffer above this.
pub(crate) const MEMORY_LIMIT: u64 = 16 << 20;

/// A file that panics if it is read past its end. One type serves for both kinds, so that the generic
/// readers are compiled once.
pub(crate) enum Storage<'a> {
    Memory(&'a [u8]),
    /// Hands out no slices.
    Disk(&'a [u8]),
}

impl apexz::ReadAt for Storage<'_> {
    fn size(&self) -> io::Result<u64> {
        let (Self::Memory(bytes) | Self::Disk(bytes)) = self;
        Ok(bytes.len() as u64)
    }

    fn read_exact_at(&self, buf: &mut [u8], offset: u64) -> io::Result<()> {
        let (Self::Memory(bytes) | Self::Disk(bytes)) = self;
        buf.copy_from_slice(&bytes[offset as usize..][..buf.len()]);
        Ok(())
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Memory(bytes) = self { Some(bytes) } else { None }
    }
}

/// What one route through a decoder made of a file.
pub(crate) struct Reading {
    pub(crate) route: String,
    pub(crate) result: Result<Vec<u8>, Error>,
}

impl Reading {
    pub(crate) fn new(
        route: impl Into<String>,
        read: impl FnOnce() -> apexz::Result<Vec<u8>>,
    ) -> Self {
        let result = read();
        allow_refusal(result.as_ref());
        Self { route: route.into(), result }
    }

    /// Panics unless it gave these bytes or, for `None`, a refusal. It may also have run into the
    /// memory limit.
    #[track_caller]
    pub(crate) fn expect(&self, expected: Option<&[u8]>) {
        let route = &self.route;
        match (&self.result, expected) {
            (Ok(found), Some(expected)) => assert_same(route, found, expected),
            (Ok(_), None) => panic!("{route}: accepts what must be refused"),
            (Err(error), Some(_)) if error.is_damage() => panic!("{route}: refuses: {error}"),
            (Err(_), _) => {}
        }
    }
}

/// Holds a codec's readers to its `judge`, whose verdict it returns. They `check` the file without
/// verifying, and again with if it may have a trailer or a mark.
pub(crate) fn check_file<V>(
    file: &[u8],
    judge: fn(&[u8]) -> Option<V>,
    check: fn(&[u8], Option<&V>, bool),
) -> Option<V> {
    let verdict = judge(file);
    check(file, verdict.as_ref(), false);
    if memchr::memmem::find(file, b"APEXZ").is_some() {
        check(file, verdict.as_ref(), true);
    }
    verdict
}

/// Panics on an error that blames anything but the file or the memory limit.
#[track_caller]
pub(crate) fn allow_refusal<T, E: std::borrow::Borrow<Error>>(result: Result<T, E>) -> Option<T> {
    if let Err(error) = &result {
        let error = error.borrow();
        assert!(error.is_damage() || matches!(error, Error::Memory { .. }), "{error:?}");
        assert!(!error.to_string().is_empty());
    }
    result.ok()
}

/// Like `assert_eq!`, but it prints only where the bytes part.
#[track_caller]
pub(crate) fn assert_same(what: &str, found: &[u8], expected: &[u8]) {
    if found != expected {
        let at = found.iter().zip(expected).take_while(|(a, b)| a == b).count();
        panic!("{what}: {} bytes for {}, which differ from {at}", found.len(), expected.len());
    }
}
