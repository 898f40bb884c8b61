//! NumPy's basic indexing, the slow way.

use apexz::float::Shape;
use rand::Rng;
use rand::rngs::SmallRng;

/// An index of each axis, as text.
pub(crate) fn draw(dice: &mut SmallRng, shape: &Shape) -> String {
    let index = |&len: &u64| {
        let len = len as i64;
        if len > 0 && dice.random_ratio(1, 4) {
            return dice.random_range(-len..len).to_string();
        }
        let step = [1, 1, -1, 2, -3, 255, 257][dice.random_range(0..7)];
        let mut end = || match dice.random() {
            true => dice.random_range(-len - 1..=len + 1).to_string(),
            false => String::new(),
        };
        format!("{}:{}:{step},", end(), end()).trim_end_matches(',').to_owned()
    };
    shape.dims().iter().map(index).chain(["...".to_owned()]).collect::<Vec<_>>().join(",")
}

/// Where the values that `text` selects are stored, in the order of the result.
pub(crate) fn places(shape: &Shape, text: &str) -> Option<Vec<usize>> {
    let (dims, text) = (shape.dims(), text.trim());
    let text = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')).unwrap_or(text);
    let mut indices: Vec<&str> = text.split(',').map(str::trim).collect();
    if indices.len() > 1 && indices.last() == Some(&"") {
        indices.pop();
    }
    let ellipsis = indices.iter().position(|&index| index == "...");
    let at = ellipsis.inspect(|&at| _ = indices.remove(at)).unwrap_or(indices.len());
    indices.splice(at..at, vec![":"; dims.len().checked_sub(indices.len())?]);

    let axes = indices.iter().zip(dims).map(|(index, &len)| positions(index, len.into()));
    let mut places = vec![0];
    for (axis, positions) in axes.collect::<Option<Vec<_>>>()?.iter().enumerate() {
        let faster = if shape.is_fortran_order() { &dims[..axis] } else { &dims[axis + 1..] };
        let stride = faster.iter().product::<u64>() as usize;
        let along = |place| positions.iter().map(move |&at| place + at as usize * stride);
        places = places.into_iter().flat_map(along).collect();
    }
    Some(places)
}

fn positions(index: &str, len: i128) -> Option<Vec<i128>> {
    let field = |text: &str| match text.trim() {
        "" => Some(None),
        text => text.parse::<i64>().ok().map(|number| Some(i128::from(number))),
    };
    let from_start = |at: i128| if at < 0 { at + len } else { at };
    let (start, stop, step) = match index.split(':').map(field).collect::<Option<Vec<_>>>()?[..] {
        [Some(at)] => return (-len..len).contains(&at).then(|| vec![from_start(at)]),
        [start, stop] | [start, stop, None] => (start, stop, 1),
        [start, stop, Some(step)] if step != 0 => (start, stop, step),
        _ => return None,
    };
    let (start, stop) = (start.map(from_start), stop.map(from_start));
    let first =
        if step > 0 { start.unwrap_or(0).max(0) } else { start.unwrap_or(len).min(len - 1) };
    let goes_on = |at: &i128| {
        (0..len).contains(at) && stop.is_none_or(|stop| (stop - at).signum() == step.signum())
    };
    Some((0..).map(|i| first + i * step).take_while(goes_on).collect())
}
