//! Writes tables and blocks as `spec/apz-reads.md` lays them out. Nothing here checks a rule.

use rand::Rng;

use super::layout::{self, Field, Head, Model, PACKED, Track};
use crate::bytes::ints;
use crate::dense::fields::Fields;
use crate::dense::list::{bits_of, write_bits};
use crate::dense::writer::Writer;
use crate::draw::Draw;

/// The gap, the size and the byte of a run.
pub(super) type Run = [u32; 3];

/// Of two fields with the same name, [`Fields`] finds that of the qualities.
impl Writer<'_> {
    pub(super) fn tables(mut self, models: &[Model; 2]) -> Fields {
        for model in models {
            self.fields.push("coding", [model.coding]);
            self.fields
                .push("letters", [&[model.letters.len() as u8], &model.letters[..]].concat());
            if model.coding != PACKED {
                let counts = [model.tables, model.contexts, model.classes];
                self.fields.push("counts", counts.map(|count| count as u8));
                self.values("class", &model.class);
                self.values("map", &model.map);
                self.values("freq", &model.freq);
                self.values("next", &model.next);
            }
        }
        self.fields
    }

    /// A block with the given `tracks`, whose values are drawn.
    pub(super) fn block(
        mut self,
        models: &[Model; 2],
        head: &Head,
        tracks: &[Track; 2],
        runs: &[Vec<Run>; 2],
    ) -> Fields {
        self.head(head);
        for ((model, track), runs) in models.iter().zip(tracks).zip(runs) {
            self.number("count", track.records.len());
            self.number("runs", runs.len());
            self.columns(["gaps", "run sizes", "run bytes"], runs);
            if model.coding == PACKED {
                self.fields.push("ranks", self.rng.noise(track.records.len().div_ceil(4)));
            }
        }
        if models.iter().any(|model| model.coding != PACKED) {
            self.symbols(models, tracks);
        }
        self.fields
    }

    fn head(&mut self, head: &Head) {
        self.number("skip", head.skip);
        self.number("first length", head.lengths[0] as usize);
        self.number("first style", head.styles[0] as usize);
        self.sized("first name", &head.first_name);
        self.sized("tail", &head.tail);
        self.number("later", head.lengths.len() - 1);
        if head.lengths.len() == 1 {
            return;
        }
        self.values("lengths", &head.lengths[1..]);
        self.values("styles", &head.styles[1..]);
        self.fields.push("fields", [head.template.len() as u8]);
        for (literal, field) in &head.template {
            self.sized("literal", literal);
            match field {
                Field::Number { digits, values } => {
                    self.fields.push("digits", [*digits]);
                    self.values("numbers", values);
                }
                Field::Text { letters, pool, offsets, sizes } => {
                    self.fields.push("text", [0]);
                    self.number("pool size", pool.len());
                    self.fields.push(
                        "pool letters",
                        [&[(letters.len() - 1) as u8], &letters[..]].concat(),
                    );
                    let b = layout::rank_bits(letters.len());
                    let ranks = pool.iter().flat_map(|&rank| bits_of(rank.into(), b));
                    self.fields.push("pool", write_bits(ranks, self.rng.random()));
                    self.values("offsets", offsets);
                    self.values("sizes", sizes);
                }
            }
        }
        self.sized("last literal", &head.last_literal);
    }

    /// Draws the symbols in the decoder's order, and codes them from the last to the first.
    fn symbols(&mut self, models: &[Model; 2], tracks: &[Track; 2]) {
        let mut drawn = Vec::new();
        for (model, track) in models.iter().zip(tracks).filter(|(model, _)| model.coding != PACKED)
        {
            let (classes, mut contexts) = (model.classes_of(track), [0; 32]);
            for (place, lane) in layout::turns(classes.len()) {
                let owner = model.owner(classes[place], contexts[lane], self.rng.below(1024));
                contexts[lane] = owner.next;
                drawn.push((lane, owner));
            }
        }
        let (mut states, mut words) = ([65536; 32], Vec::new());
        for (lane, owner) in drawn.into_iter().rev() {
            let state = &mut states[lane];
            if *state >= owner.freq << 22 {
                words.push(*state % 65536);
                *state /= 65536;
            }
            *state = *state / owner.freq * 1024 + *state % owner.freq + owner.below;
        }
        self.fields.push("states", ints(4, states));
        self.fields.push("words", ints(2, words.into_iter().rev()));
    }
}
