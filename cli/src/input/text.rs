//! Text files as editors and spreadsheets save them.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use eolify::{IoExt, LF};

/// `file` with LF at the end of each line. A byte-order mark selects UTF-16. Other bytes pass as they
/// are, like names in the archive.
pub(crate) fn as_text<R: Read>(file: R) -> impl Read + use<R> {
    LF::wrap_reader(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
}
