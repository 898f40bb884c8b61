//! `spec/apz-reads.md`: rules N.

use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::KIND;
use super::layout::{CRLF, Field, Head, Model, PACKED, PAIRS, REPEAT, SINGLES};
use super::parts::Run;
use crate::bytes::{ints, leb};
use crate::clauses::{Cases, File, join};
use crate::dense::fields::Fields;
use crate::dense::list::{self, DELTA, Form, GOLOMB, SPARSE, VARIES, ZIGZAG};
use crate::dense::writer::Writer;
use crate::dense::{file, one_block, sound};

pub(super) fn add(cases: &mut Cases) {
    framing(cases);
    lists(cases);
    tables(cases);
    window(cases);
    names(cases);
    tracks(cases);
}

/// The later records of [`Plan::new`], and the bytes of each record.
const LATER: usize = 9;
const RECORD_LEN: usize = 211;

/// A block and its tables. Each method gives a changed copy.
#[derive(Clone)]
struct Plan {
    models: [Model; 2],
    head: Head,
    runs: [Vec<Run>; 2],
    len: usize,
}

fn packed() -> Model {
    Model { coding: PACKED, letters: b"ACGT".into(), ..Model::default() }
}

/// A model of this shape, whose tables differ and are all in use.
fn coded(coding: u8, letters: usize, [tables, contexts, classes]: [usize; 3]) -> Model {
    let letters: Vec<u8> = (0..letters).map(|letter| (letter + 70) as u8 % 128).collect();
    let symbols = letters.len().pow(coding.into());
    let cycle = |n: usize, limit: usize| (0..n).map(|i| (i % limit.max(1)) as u32).collect();
    let freq =
        |i: usize| if i % symbols == i / symbols % symbols { 1025 - symbols as u32 } else { 1 };
    let (class, map) = (cycle(512, classes), cycle(classes * contexts, tables));
    let (freq, next) =
        ((0..tables * symbols).map(freq).collect(), cycle(tables * symbols, contexts));
    Model { coding, letters, tables, contexts, classes, class, map, freq, next }
}

impl Plan {
    /// Ten whole reads of 100 bases, with names such as `@r3 bc`.
    fn new() -> Self {
        let number = Field::Number { digits: 1, values: (1..=LATER as u32).collect() };
        let (offsets, sizes) = ((0..LATER as u32).map(|i| i % 3).collect(), vec![2; LATER]);
        let text = Field::Text { letters: b"abc".into(), pool: vec![0, 1, 2, 3], offsets, sizes };
        let head = Head {
            first_name: b"@first".into(),
            lengths: vec![100; LATER + 1],
            styles: vec![0; LATER + 1],
            template: vec![(b"@r".into(), number), (b" ".into(), text)],
            ..Head::default()
        };
        let mut qualities = coded(SINGLES, 3, [2, 2, 2]);
        qualities.freq = vec![600, 300, 124, 24, 500, 500];
        let runs = [vec![], vec![[5, 2, b'#'.into()], [0, 1, 0xFF]]];
        Self { models: [packed(), qualities], head, runs, len: (LATER + 1) * RECORD_LEN }
    }

    fn with(&self, edit: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy);
        copy
    }

    /// With the first record alone, and no runs.
    fn alone(&self, length: u32, skip: usize, len: usize) -> Self {
        let head = Head { skip, lengths: vec![length], styles: vec![0], ..self.head.clone() };
        Self { head, runs: Default::default(), len, ..self.clone() }
    }

    fn tables(&self) -> Fields {
        Writer::plain(&mut SmallRng::seed_from_u64(0)).tables(&self.models)
    }

    fn block(&self) -> Fields {
        let tracks = self.head.window(self.len).tracks;
        let rng = &mut SmallRng::seed_from_u64(0);
        Writer::plain(rng).block(&self.models, &self.head, &tracks, &self.runs)
    }

    fn file_of(&self, tables: &[u8], block: &[u8]) -> File {
        file(one_block(KIND.id, Some(tables), block, self.len))
    }

    fn file(&self) -> File {
        self.file_of(&self.tables().bytes(), &self.block().bytes())
    }

    /// With other bytes in a field of the block.
    fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) -> File {
        self.file_of(&self.tables().bytes(), &self.block().with(name, bytes).bytes())
    }

    /// With another field of the qualities' model, which the block was not coded for.
    fn put_in_tables(&self, name: &str, bytes: impl Into<Vec<u8>>) -> File {
        self.file_of(&self.tables().with(name, bytes).bytes(), &self.block().bytes())
    }
}

fn framing(cases: &mut Cases) {
    let coded = Plan::new();
    let plan = coded.with(|plan| plan.models[1] = packed());
    let [tables, block] = [plan.tables().bytes(), plan.block().bytes()];
    cases.bad("N1_a_byte_behind_the_block", plan.file_of(&tables, &join(&block, &[0])));
    cases.bad("N1_a_byte_behind_the_tables", plan.file_of(&join(&tables, &[0]), &block));
    cases.bad("N1_empty_tables", plan.file_of(&[], &block));
    cases.valid("N1_packed", sound(plan.file()));
    cases.valid("N1_coded", sound(coded.file()));
    for (name, cut) in plan.block().cuts() {
        cases.bad(format!("N1_cut_in_{name}"), plan.file_of(&tables, &cut));
    }
    for (name, cut) in coded.tables().cuts() {
        cases.bad(format!("N1_tables_cut_in_{name}"), coded.file_of(&cut, &coded.block().bytes()));
    }
    let no_words = coded.block().with("words", []).with("states", [0xFF; 127]).bytes();
    cases.bad("N1+N10_cut_in_states", coded.file_of(&coded.tables().bytes(), &no_words));

    type Place<'a> = (&'a str, usize, &'a [u8]);
    let places: [Place<'_>; 4] =
        [("skip", 0, &[]), ("later", LATER, &[]), ("count", 1000, &[]), ("lengths", 100, &[0])];
    for (name, value, before) in places {
        let with = |number: Vec<u8>| plan.put(name, join(before, &number));
        cases.valid(format!("N1_{name}_in_5_bytes"), sound(with(leb(value, 5))));
        cases.bad(format!("N1_{name}_in_6_bytes"), with(leb(value, 6)));
        cases.bad(format!("N1_{name}_bit_32"), with(leb(value + (1 << 32), 5)));
    }
}

/// Rule N2, on the list of the names' numbers.
fn lists(cases: &mut Cases) {
    let (plan, values) = (Plan::new(), [1, 2, 2, 2, 7, 1, 1, 9, 1]);
    let with = |list: &[u8]| plan.put("numbers", list);
    let expected = sound(with(&list::plain(&values))).output;
    let form =
        |mode, k| Form { mode: VARIES | mode, start: 1, step: -8i32 as u32, k, is_lavish: false };
    let written = |mode, k| form(mode, k).write(&values).0;

    cases.bad("N2_mode_33", with(&written(32, 5)));
    cases.bad("N2_mode_129", with(&written(128, 5)));
    cases.bad("N2_even_mode", with(&[DELTA, 1]));
    cases.bad("N2_even_mode_with_codes", with(&join(&[ZIGZAG], &written(ZIGZAG, 6)[1..])));
    for mode in (0..32).step_by(2) {
        let list = written(mode, if mode & GOLOMB != 0 { 1 } else { 6 });
        cases.valid(format!("N2_mode_{}", mode + 1), with(&list).giving(&expected));
    }
    cases.valid("N2_k_31", with(&written(0, 31)).giving(&expected));
    cases.bad("N2_k_32", with(&written(0, 32)));

    // Each of these lists has a start of 1, a step of 0 and a k of 0, and then counts and bits.
    let by_hand = |mode: u8, rest: &[u8]| with(&join(&[VARIES | mode, 1, 0, 0], rest));
    cases.valid("N2_no_codes", sound(by_hand(SPARSE | GOLOMB, &[0, 0, 0x00, 0xFE])));
    cases.valid("N2_every_flag", sound(by_hand(SPARSE, &[9, 0xFF, 0x01])));
    cases.bad("N2_more_codes_than_values", by_hand(SPARSE, &[10, 0xFF, 0x03]));
    cases.bad("N2_a_flag_too_many", by_hand(SPARSE, &[2, 0x03, 0x01]));
    cases.bad("N2_a_flag_too_few", by_hand(SPARSE, &[2, 0x01, 0x02]));
    cases.bad("N2_a_width_too_many", by_hand(GOLOMB, &[1, 0xFF, 0x03]));
    cases.bad("N2_a_width_too_few", by_hand(GOLOMB, &[0, 0xFE, 0x01]));
    cases.bad("N2_a_zero_behind_the_widths", by_hand(GOLOMB, &[1, 0xFF, 0x01]));
    cases.bad("N2_widths_without_codes", by_hand(SPARSE | GOLOMB, &[0, 1, 0x00, 0x00]));
    cases.bad("N2+N1_widths_past_the_payload", by_hand(GOLOMB, &leb(u32::MAX as usize, 1)));

    // With this step, the value 9 has the given code.
    let reaching = |code: u32, k| Form { step: 8u32.wrapping_sub(code), ..form(GOLOMB, k) };
    for k in [0, 30] {
        let last = 0u32.wrapping_sub(1 << k) - 1;
        cases.valid(
            format!("N2_widest_code_from_k_{k}"),
            with(&reaching(last, k).write(&values).0).giving(&expected),
        );
        cases.bad(
            format!("N2_code_of_32_bits_from_k_{k}"),
            with(&reaching(last + 1, k).write(&values).0),
        );
    }
}

fn tables(cases: &mut Cases) {
    let plan = Plan::new();
    let with = |model: Model| plan.with(|plan| plan.models[1] = model).file();
    let shapes = [("singles_of", SINGLES, [2, 128], [1, 129]), ("pairs_of", PAIRS, [2, 8], [1, 9])];
    for (name, coding, good, bad) in shapes {
        for count in good {
            cases.valid(format!("N3_{name}_{count}"), sound(with(coded(coding, count, [2, 2, 2]))));
        }
        for count in bad {
            cases.bad(format!("N3_{name}_{count}"), with(coded(coding, count, [2, 2, 2])));
        }
    }
    for letters in ["ACG", "ACGTN"] {
        cases.bad(
            format!("N3_packed_{letters}"),
            with(Model { letters: letters.into(), ..packed() }),
        );
    }
    cases.bad("N3_coding_3", plan.put_in_tables("coding", [3]));
    cases.valid("N3_letters_0_and_127", sound(plan.put_in_tables("letters", [3, 0, 127, 0])));
    cases.bad("N3_letter_128", plan.put_in_tables("letters", [3, b'F', b'G', 128]));
    cases.bad("N3_packed_letter_128", with(Model { letters: b"ACG\x80".into(), ..packed() }));

    let name = |[t, c, k]: [usize; 3]| format!("N3_{t}_tables_{c}_contexts_{k}_classes");
    for shape in [[1, 1, 1], [32, 32, 4], [32, 1, 128]] {
        cases.valid(name(shape), sound(with(coded(PAIRS, 8, shape))));
    }
    for shape in [[33, 2, 2], [2, 33, 1], [2, 1, 129], [2, 3, 43], [2, 32, 8]] {
        cases.bad(name(shape), with(coded(SINGLES, 3, shape)));
    }
    for shape in [[0, 2, 2], [2, 0, 2], [2, 2, 0]] {
        cases.bad(name(shape), plan.put_in_tables("counts", shape.map(|count| count as u8)));
    }

    // The last class belongs to a column that no read reaches.
    let model = &plan.models[1];
    for (name, values) in [("class", &model.class), ("map", &model.map), ("next", &model.next)] {
        for value in [2, 256] {
            let values = [&values[..values.len() - 1], &[value]].concat();
            cases.bad(format!("N3_{name}_{value}"), plan.put_in_tables(name, list::plain(&values)));
        }
    }
    let row = |row: [u32; 3]| Model { freq: [&model.freq[..3], &row].concat(), ..model.clone() };
    cases.valid("N3_freq_1023_1_and_0", sound(with(row([1023, 0, 1]))));
    cases.bad("N3_freq_1024", with(row([0, 1024, 0])));
    let rows = [("short", [24, 500, 499]), ("over", [24, 500, 501]), ("that_wrap", [25, 1000, !0])];
    for (name, freq) in rows {
        cases.bad(
            format!("N3_frequencies_{name}"),
            plan.put_in_tables("freq", list::plain(&row(freq).freq)),
        );
    }

    // Wide codes bring the record near its limit, and each code of the classes adds a byte.
    let large = plan.with(|plan| plan.models[1] = coded(SINGLES, 128, [32, 1, 1]));
    let wide = |k, values| Form { mode: VARIES, k, ..Form::default() }.write(values).0;
    let (freq, next) = (wide(11, &large.models[1].freq), wide(20, &large.models[1].next));
    let tables = large.tables().with("freq", freq).with("next", next).with("class", []);
    let of_len = |len: usize| {
        let m = len - tables.bytes().len() - 6 - 64;
        let flags = list::write_bits((0..512).map(|i| i < m), false);
        let class = [vec![VARIES | SPARSE, 0, 0, 8], leb(m, 2), flags, vec![0; m]].concat();
        large.file_of(&tables.with("class", class).bytes(), &large.block().bytes())
    };
    cases.valid("N3_longest_record", sound(of_len(16_384)));
    cases.bad("N3+C8_a_byte_longer", of_len(16_385));
}

/// Rules N4 to N6.
fn window(cases: &mut Cases) {
    let plan = Plan::new().with(|plan| (plan.len, plan.runs[1]) = (plan.len - 150, Vec::new()));
    for (name, record) in [("last", LATER), ("first", 0)] {
        let plan = if record == 0 { plan.alone(0, 0, 2000) } else { plan.clone() };
        let with = |length, style| {
            plan.with(|it| (it.head.lengths[record], it.head.styles[record]) = (length, style))
                .file()
        };
        cases.bad(format!("N4_{name}_length_a_base_more"), with(1 << 20, 0));
        cases.valid(
            format!("N4_{name}_length_and_style_greatest"),
            sound(with((1 << 20) - 1, (1 << 22) - 1)),
        );
        cases.bad(format!("N4_{name}_style_one_more"), with(3000, 1 << 22));
    }
    // A payload is no longer than its block, so these sizes also reach past it.
    cases.bad("N4+N1_first_name_too_long", plan.put("first name", leb(plan.len + 1, 1)));
    cases.bad("N4+N1_tail_too_long", plan.put("tail", leb(plan.len, 1)));
    cases.valid(
        "N4_tail",
        sound(plan.with(|it| it.head.tail = b"no read".into()).with(|it| it.len += 7).file()),
    );
    let bare = plan.with(|it| it.head.template.clear());
    cases.bad("N4+N5_more_records_than_bytes", bare.put("later", leb(plan.len + 1, 1)));
    cases.bad("N4+N5_most_records", bare.put("later", leb(u32::MAX as usize, 1)));
    cases.bad("N4+N6_more_values_than_bytes", plan.put("count", leb(plan.len, 1)));
    cases.bad("N4+N6_most_values", plan.put("count", leb(u32::MAX as usize, 1)));
    cases.valid("N4_nothing_but_bases", sound(plan.alone(9000, 500, 2000).file()));
    cases.valid("N4_nothing_but_qualities", sound(plan.alone(9000, 10_001, 2000).file()));
    let empty = bare.with(|it| {
        (it.head.lengths, it.head.styles, it.head.skip) = (vec![0; 26_216], vec![0; 26_216], 10);
        it.len = KIND.max_len;
    });
    cases.valid("N4_longest_block_of_the_shortest_records", sound(empty.file()));
    cases.bad("C6_reads_a_byte_too_long", empty.with(|it| it.len += 1).file());

    let whole = (LATER + 1) * RECORD_LEN;
    let cut = |skip: usize, end: usize| {
        plan.with(|it| (it.head.skip, it.len) = (skip, end - skip)).file()
    };
    cases.bad("N5_starts_behind_the_first_record", cut(RECORD_LEN, whole));
    cases.valid(
        "N5_a_byte_of_the_first_and_the_last",
        sound(cut(RECORD_LEN - 1, whole - RECORD_LEN + 1)),
    );
    cases.bad("N5_ends_before_the_last_record", cut(0, whole - RECORD_LEN));
    cases.bad("N5_ends_behind_the_last_record", cut(0, whole + 1));
    cases.bad("N5+N6_greatest_skip", plan.put("skip", leb(u32::MAX as usize, 1)));
    cases.bad("N5_one_record_too_short", plan.alone(500, 0, 1012).file());
    // Every cut of a record that has every part: each is followed by two whole records.
    let styled = plan.with(|it| {
        (it.head.first_name, it.head.lengths) = (b"@ab".into(), vec![3, 400, 400]);
        it.head.styles = vec![CRLF | REPEAT | 2 << 2; 3];
        it.head.template.clear();
    });
    for skip in 0..24 {
        let plan = styled.with(|it| (it.head.skip, it.len) = (skip, 3000));
        cases.valid(format!("N5_skips_{skip}"), sound(plan.file()));
    }

    for (track, name) in ["bases", "qualities"].into_iter().enumerate() {
        let with = |edit: fn(&mut Vec<usize>)| {
            let (mut tracks, rng) =
                (plan.head.window(plan.len).tracks, &mut SmallRng::seed_from_u64(0));
            edit(&mut tracks[track].records);
            let block = Writer::plain(rng).block(&plan.models, &plan.head, &tracks, &plan.runs);
            plan.file_of(&plan.tables().bytes(), &block.bytes())
        };
        cases.bad(
            format!("N6_{name}_one_more"),
            with(|values| values.push(values[values.len() - 1])),
        );
        cases.bad(format!("N6_{name}_one_less"), with(|values| values.truncate(values.len() - 1)));
    }
}

/// Rules N7 and N8.
fn names(cases: &mut Cases) {
    // The window ends just within the last record, however long the names are.
    let with = |template: Vec<(Vec<u8>, Field)>| {
        let plan = Plan::new().with(|plan| (plan.head.template, plan.len) = (template, 1));
        plan.with(|it| (0..LATER).for_each(|record| plan.head.text(record, |_| it.len += 1)))
    };
    let number = |digits, last| {
        (b":".to_vec(), Field::Number { digits, values: [vec![7; LATER - 1], vec![last]].concat() })
    };
    cases.bad("N7_33_fields", with(vec![number(1, 7); 33]).file());
    cases.valid("N7_32_fields", sound(with(vec![number(1, 7); 32]).file()));
    cases.valid("N7_no_fields", sound(with(Vec::new()).file()));
    cases.valid("N7_form_8", sound(with(vec![number(8, 7)]).file()));
    cases.bad("N7_form_9", with(vec![number(9, 7)]).file());

    let text = |size, offset, length| {
        let [offsets, sizes] =
            [offset, length].map(|last| [vec![0; LATER - 1], vec![last]].concat());
        (b"@".to_vec(), Field::Text { letters: b"x".into(), pool: vec![0; size], offsets, sizes })
    };
    let len = with(vec![text(0, 0, 0), text(0, 0, 0)]).len;
    let pools = |total: usize| with(vec![text(1000, 0, 0), text(total - 1002, 0, 0)]).file();
    cases.valid("N7_pools_as_long_as_the_block", sound(pools(len)));
    cases.bad("N7_pools_a_byte_longer", pools(len + 1));
    let greatest = leb(u32::MAX as usize, 1);
    cases.bad("N7_greatest_pool", with(vec![text(0, 0, 0)]).put("pool size", greatest));

    cases.bad("N8_number_of_9_digits", with(vec![number(1, 100_000_000)]).file());
    cases.valid(
        "N8_greatest_number",
        sound(with(vec![number(1, 99_999_999)]).with(|it| it.len += 20).file()),
    );
    cases.bad("N8_negative_number", with(vec![number(1, u32::MAX)]).file());
    cases.valid("N8_text_ends_the_pool", sound(with(vec![text(10, 6, 4)]).file()));
    cases.valid("N8_no_text_behind_the_pool", sound(with(vec![text(10, 10, 0)]).file()));
    for (name, offset, size) in
        [("a_byte_past", 7, 4), ("starts_past", 11, 0), ("wraps", !0, 2), ("size_wraps", 2, !0)]
    {
        cases.bad(format!("N8_text_{name}"), with(vec![text(10, offset, size)]).file());
    }
}

/// Rules N9 and N10.
fn tracks(cases: &mut Cases) {
    let plan = Plan::new();
    for (track, name) in ["bases", "qualities"].into_iter().enumerate() {
        let with = |runs: &[Run]| plan.with(|plan| plan.runs[track] = runs.into()).file();
        cases.bad(format!("N9_{name}_a_value_past"), with(&[[900, 50, 0], [0, 51, 1]]));
        cases.valid(format!("N9_{name}_to_the_end"), sound(with(&[[900, 50, 0], [0, 50, 255]])));
        cases.valid(format!("N9_{name}_empty_at_the_end"), sound(with(&[[1000, 0, 0]])));
        cases.bad(format!("N9_{name}_empty_past_the_end"), with(&[[1001, 0, 0]]));
        cases.bad(format!("N9_{name}_gap_wraps"), with(&[[5, 5, 0], [!0, 2, 0]]));
        cases.bad(format!("N9_{name}_size_wraps"), with(&[[5, !0, 0]]));
        cases.bad(format!("N9_{name}_byte_256"), with(&[[5, 1, 256]]));
        cases.valid(format!("N9_{name}_a_run_each"), sound(with(&[[0, 1, b'N'.into()]; 1000])));
        cases.bad(format!("N9_{name}_a_run_more"), with(&[[0, 0, b'N'.into()]; 1001]));
    }

    let words = plan.block().field("words").clone();
    cases.bad("N10_a_word_left_over", plan.put("words", join(&words, &[0, 0])));
    cases.bad("N10_half_a_word_left_over", plan.put("words", join(&words, &[0])));
    cases.bad("N10_a_word_short", plan.put("words", &words[..words.len() - 2]));
    cases.bad("N10_no_words", plan.put("words", []));
    // Without values, each state ends as it starts.
    let idle = plan.alone(9000, 500, 2000);
    for state in [65535, 65537] {
        let states = ints(4, [65536; 31].into_iter().chain([state]));
        cases.bad(format!("N10_idle_state_{state}"), idle.put("states", states));
    }
    // Each lane has four symbols of one bit. State 16 and a word of 0 would end as 65,536.
    let coins = plan.alone(2000, 7, 2100).with(|it| {
        it.models[1] = Model { freq: vec![512; 2], ..coded(SINGLES, 2, [1, 1, 1]) };
    });
    let starting = |first: usize, words: &[u8]| {
        let states = ints(4, [first].into_iter().chain([1 << 20; 31]));
        let block = coins.block().with("states", states).with("words", words);
        coins.file_of(&coins.tables().bytes(), &block.bytes())
    };
    cases.valid("N10_no_word_needed", sound(starting(1 << 20, &[])));
    cases.bad("N10_first_state", starting(8, &[0, 0]));
    cases.bad("N10_last_state", starting((1 << 20) + 1, &[]));
}
