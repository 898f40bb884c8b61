//! Writes valid `.apz` files that our encoder would never write: every choice of the container is
//! drawn at random, and each kind draws its own.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::kind::{Context, Kind};
use super::recipe::{Draft, Step, with_end, write_edited};
use super::record::{START, max_payload};
use super::{KINDS, RESERVED, bytes, kind_of};
use crate::bytes::leb;
use crate::draw::Draw;

/// A file whose members have up to `size` bytes each. It may have joins, appends and a rest.
pub fn generate(seed: u64, size: usize) -> Vec<u8> {
    let (rng, mut file) = (&mut SmallRng::seed_from_u64(seed), Vec::new());
    for _ in 1..rng.pick(&[1, 1, 1, 2, 3]) {
        file.extend(archive(rng, size, false));
    }
    let is_interrupted = rng.one_in(6);
    file.extend(archive(rng, size, is_interrupted));
    if !is_interrupted && rng.one_in(6) {
        let len = rng.up_to(100);
        file.extend([vec![rng.pick(&[0x00, 0xFF, START])], rng.noise(len)].concat());
    }
    file
}

/// The records of an archive whose last member has a block or two, of `kind` where that fits.
pub(super) fn of_kind(kind: &'static Kind, seed: u64, block_size: usize) -> Vec<Step> {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let size = block_size + rng.pick(&[0, 0, block_size / 2]);
    let mut generator = Generator { rng, steps: Vec::new(), context: Context::default() };
    (kind.prelude)().into_iter().for_each(|step| generator.add(step));
    generator.steps.push(Step::Start { block_size, label: Vec::new() });
    generator.blocks(&[kind], size, block_size);
    generator.steps.extend([Step::Index, Step::Directory]);
    generator.steps
}

/// An archive, which may be followed by all or part of an append that was not committed.
fn archive(rng: &mut SmallRng, size: usize, is_interrupted: bool) -> Vec<u8> {
    let directories = rng.pick(&[1, 1, 1, 2, 3]);
    let context = Context { states_end: directories > 1 || rng.one_in(3), ..Context::default() };
    let mut generator = Generator { rng, steps: Vec::new(), context };
    for _ in 0..directories {
        (0..generator.rng.pick(&[0, 1, 1, 1, 2, 3])).for_each(|_| generator.member(size));
        generator.steps.push(Step::Directory);
    }
    let committed = generator.steps.len();
    if is_interrupted {
        generator.member(size);
        generator.steps.push(Step::Directory);
    }

    let Generator { rng, steps, context } = generator;
    let written = |steps: &[Step]| {
        let mut rng = rng.clone();
        write_edited(steps, |number, draft| vary(&mut rng, &steps[number], draft))
    };
    let (archive, whole) = (written(&steps[..committed]), written(&steps));
    let end = archive.len();
    let archive = if context.states_end { with_end(&archive, end) } else { archive };
    let cut = if rng.one_in(2) { whole.len() } else { rng.random_range(end..=whole.len()) };
    [&archive, &whole[end..cut]].concat()
}

/// Gives the numbers of a record any of their forms.
fn vary(rng: &mut SmallRng, step: &Step, draft: &mut Draft) {
    let mut size_code = |field: &mut Vec<u8>, size: usize| {
        if rng.one_in(3) {
            *field = rng.leb(2 * size + 1, 9);
        }
    };
    match step {
        Step::Start { block_size, .. } => size_code(draft.payload.field("block size"), *block_size),
        Step::Block { span, .. } => size_code(&mut draft.span, *span),
        Step::Directory => return,
        _ => {}
    }
    draft.stored = Some(rng.leb(draft.payload.bytes().len(), 9));
    if rng.one_in(10) {
        draft.number.iter_mut().for_each(|byte| *byte |= 128);
        draft.number.resize(rng.random_range(draft.number.len()..9), 128);
        draft.number.push(0);
    }
}

struct Generator<'a> {
    rng: &'a mut SmallRng,
    steps: Vec<Step>,
    context: Context,
}

impl Generator<'_> {
    /// Adds a record. The judge of a block's kind finds what that lends to later ones.
    fn add(&mut self, step: Step) {
        if let Step::Block { kind, span, payload } = &step {
            let kind = kind_of(*kind).expect("it is known");
            if kind.shared.is_none() {
                (kind.judge)(&mut self.context, payload, *span).expect("the block is valid");
            }
            self.context.start += span;
        }
        self.steps.push(step);
    }

    fn member(&mut self, most: usize) {
        let size = if self.rng.one_in(10) { 0 } else { most / 2 + self.rng.below(most / 2 + 1) };
        let block_size = match self.rng.below(8) {
            0 => size / self.rng.random_range(60..140) + 1,
            1 | 2 => 4096 * (1 + self.rng.up_to(size / 4096)),
            _ => size / 6 + self.rng.below(size + 1) + 1,
        };
        let label = self.label();
        self.steps.push(Step::Start { block_size, label });
        let kinds: Vec<_> = (0..self.rng.pick(&[1, 1, 3])).map(|_| self.rng.pick(KINDS)).collect();
        self.blocks(&kinds, size, block_size);
        self.steps.push(Step::Index);
        // No rule of the container looks inside a sequence index.
        if self.rng.one_in(5) {
            let len = 1 + self.rng.up_to(200);
            self.steps.push(Step::Sequences(self.rng.noise(len)));
        }
    }

    fn label(&mut self) -> Vec<u8> {
        let (fields, mut label) = (self.rng.pick(&[0, 1, 1, 1, 2, 3, 6]), Vec::new());
        for field in 0..fields.min(2) {
            let letters = ['a', 'F', '3', '.', '/', ' ', '~', 'é', '\u{80}', '→', '🧬'];
            let text: String = (0..self.rng.up_to(40)).map(|_| self.rng.pick(&letters)).collect();
            let part_mark = if field == 0 && self.rng.one_in(3) { 2048 } else { 0 };
            label.extend([self.rng.leb(text.len() + part_mark, 9), text.into()].concat());
        }
        for _ in 2..fields {
            let axis = self.rng.up_to(usize::MAX >> 2);
            label.extend(self.rng.leb(axis, 9));
        }
        label
    }

    fn blocks(&mut self, kinds: &[&Kind], size: usize, block_size: usize) {
        for at in (0..size).step_by(block_size) {
            let span = block_size.min(size - at);
            self.aside();
            let kind = self.rng.pick(kinds);
            let drawn = (0..3).find_map(|_| self.block(kind, span));
            let stored =
                || Step::Block { kind: bytes::KIND.id, span, payload: self.rng.noise(span) };
            let block = drawn.unwrap_or_else(stored);
            self.add(block);
        }
        self.aside();
    }

    /// Now and then adds a shared record that no block needs.
    fn aside(&mut self) {
        match self.rng.below(16) {
            0 => {
                let (kind, len) = (self.rng.pick(&[bytes::KIND.id, RESERVED]), self.rng.up_to(300));
                self.steps.push(Step::Shared { kind, payload: self.rng.noise(len) });
            }
            1 | 2 if self.shared().next().is_some() => self.steps.push(Step::Spare),
            _ => {}
        }
    }

    /// The kind and the payload of each shared record so far.
    fn shared(&self) -> impl Iterator<Item = (u8, &[u8])> {
        self.steps.iter().filter_map(|step| match step {
            Step::Shared { kind, payload } => Some((*kind, &payload[..])),
            _ => None,
        })
    }

    /// A block of `kind` if the one that is drawn fits. A shared record that it needs is added.
    fn block(&mut self, kind: &Kind, span: usize) -> Option<Step> {
        let (mut payload, mut is_new) = (Vec::new(), false);
        if let Some(needed) = &kind.shared {
            let latest = self.shared().last().filter(|latest| latest.0 == kind.id);
            let kept = latest.map(|latest| latest.1.to_vec()).filter(|_| !self.rng.one_in(8));
            is_new = kept.is_none();
            self.context.shared = kept.unwrap_or_else(|| (needed.draw)(self.rng));
            let number = self.shared().count() - usize::from(!is_new);
            payload = leb(number, self.rng.pick(&[1, 1, 1, 2, 9]));
        }
        if span > kind.max_len {
            return None;
        }
        let drawn = (kind.draw)(self.rng, &self.context, span);
        payload.extend(&drawn);
        if drawn.is_empty() || payload.len() > max_payload(kind.id, span) {
            return None;
        }
        let shared = || Step::Shared { kind: kind.id, payload: self.context.shared.clone() };
        self.steps.extend(is_new.then(shared));
        Some(Step::Block { kind: kind.id, span, payload })
    }
}
