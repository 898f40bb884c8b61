//! The ways to refill a window that only a [`Decoder`](crate::lossless::Decoder) has.

use super::window::{Loader, Request, by_chunk};
use crate::Fault;

/// Like [`by_chunk`], but a short read that runs into a second chunk takes both, so that one fetch
/// serves it.
pub(crate) fn by_pair(loader: &mut Loader<'_>, request: &mut Request<'_>) -> Result<(), Fault> {
    let Request { which, goal, .. } = *request;
    let chunk_len = loader.layout.streams[which].chunk_len;
    let ends_soon = loader.layout.index.is_some() && goal == loader.read_end[which];
    if ends_soon && goal > (request.window.end() / chunk_len + 1) * chunk_len {
        let first = loader.next_chunk(request)?;
        let second = loader.find(which, first.index + 1, request.window.chunk)?;
        let stored = (first.stored + second.stored) as usize;
        if stored <= loader.stored.len() {
            let bodies = loader.source.get(first.offset, stored, loader.stored)?;
            let (front, back) = bodies.split_at(first.stored as usize);
            request.decode(&mut loader.context, loader.layout, &first, front)?;
            return request.decode(&mut loader.context, loader.layout, &second, back);
        }
    }
    by_chunk(loader, request)
}

/// Goes on where the stream's cursor stands, and holds no chunk.
pub(crate) fn by_cursor(loader: &mut Loader<'_>, request: &mut Request<'_>) -> Result<(), Fault> {
    let chunk = loader.next_chunk(request)?;
    let Request { which, window, buf, goal, .. } = request;
    let skip = window.end() % loader.layout.streams[*which].chunk_len;
    let out = &mut buf[window.len..][..(chunk.len - skip).min(*goal - window.end()) as usize];
    let cursors = loader.cursors.as_mut().expect("whoever chose this way has cursors");
    cursors.read(*which, &chunk, skip as usize, loader.source, loader.context.work, out)?;
    window.len += out.len();
    Ok(())
}
