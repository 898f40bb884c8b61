//! Whole-file ratio and speed.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use cpu_time::ThreadTime;
use serde_json::{Value, json};

use crate::codec::Spec;

/// Compression is repeated, up to three times, while it has taken less than this.
const COMPRESS_BUDGET: Duration = Duration::from_secs(1);
const MIN_ROUNDS: usize = 5;

/// One codec on one file, or summed over a folder. Each time is the best of its runs.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    original: usize,
    packed: usize,
    compress: Duration,
    decompress: Duration,
}

impl Cell {
    pub fn ratio(&self) -> f64 {
        self.original as f64 / self.packed as f64
    }

    pub fn decompress_speed(&self) -> f64 {
        self.speed(self.decompress)
    }

    fn speed(&self, time: Duration) -> f64 {
        self.original as f64 / time.as_secs_f64() / 1e6
    }

    fn plus(self, other: Self) -> Self {
        Self {
            original: self.original + other.original,
            packed: self.packed + other.packed,
            compress: self.compress + other.compress,
            decompress: self.decompress + other.decompress,
        }
    }
}

/// A row for each file of one input, and a cell in it for each codec.
pub struct Table {
    pub name: String,
    pub codecs: Vec<String>,
    rows: Vec<(String, Vec<Cell>)>,
}

impl Table {
    /// Measures `input`, and prints each row as it comes.
    pub fn measure(input: &Path, specs: &[Spec], threads: usize, seconds: f64) -> Result<Self> {
        let codecs = specs.iter().map(|spec| spec.name.clone()).collect();
        let mut table = Self { name: crate::name(input), codecs, rows: Vec::new() };
        println!("\n| ratio / compress MB/s / decompress MB/s | {} |", table.codecs.join(" | "));
        println!("|---|{}", "---|".repeat(specs.len()));
        for file in crate::files(input)? {
            let cells = measure_file(&crate::read(&file)?, specs, threads, seconds)?;
            print_row(&crate::name(&file), &cells);
            table.rows.push((crate::name(&file), cells));
        }
        if table.rows.len() > 1 {
            print_row(&format!("all of {}", table.name), &table.totals());
        }
        Ok(table)
    }

    pub fn totals(&self) -> Vec<Cell> {
        let total =
            |i: usize| self.rows.iter().map(|row| row.1[i]).fold(Cell::default(), Cell::plus);
        (0..self.codecs.len()).map(total).collect()
    }

    pub fn to_json(&self) -> Value {
        let cells = |cells: &[Cell]| -> Value {
            let cell = |cell: &Cell| {
                json!({
                    "original_bytes": cell.original,
                    "compressed_bytes": cell.packed,
                    "compress_mb_per_s": cell.speed(cell.compress),
                    "decompress_mb_per_s": cell.decompress_speed(),
                })
            };
            self.codecs.iter().zip(cells.iter().map(cell)).collect()
        };
        let files: Value = self.rows.iter().map(|(name, row)| (name, cells(row))).collect();
        json!({ "input": self.name, "total": cells(&self.totals()), "files": files })
    }
}

fn print_row(name: &str, cells: &[Cell]) {
    let text = |c: &Cell| {
        format!("{:.3} / {:.0} / {:.0}", c.ratio(), c.speed(c.compress), c.decompress_speed())
    };
    println!("| {name} | {} |", cells.iter().map(text).collect::<Vec<_>>().join(" | "));
}

fn measure_file(data: &[u8], specs: &[Spec], threads: usize, seconds: f64) -> Result<Vec<Cell>> {
    let unmeasured = Cell {
        original: data.len(),
        packed: 0,
        compress: Duration::MAX,
        decompress: Duration::MAX,
    };
    let (mut cells, mut packed) = (vec![unmeasured; specs.len()], vec![Vec::new(); specs.len()]);
    for round in 0..3 {
        for ((spec, cell), packed) in specs.iter().zip(&mut cells).zip(&mut packed) {
            if round == 0 || cell.compress * round < COMPRESS_BUDGET {
                *packed =
                    timed(&mut cell.compress, threads, || spec.codec.compress(data, threads))?;
                cell.packed = packed.len();
            }
        }
    }

    let (start, mut round, mut out) = (Instant::now(), 0, vec![0; data.len()]);
    while round < MIN_ROUNDS || start.elapsed().as_secs_f64() < seconds {
        for ((spec, cell), packed) in specs.iter().zip(&mut cells).zip(&packed) {
            // The complement shows any byte that is left unwritten, and evens out the caches.
            out.iter_mut().zip(data).for_each(|(out, byte)| *out = !byte);
            timed(&mut cell.decompress, threads, || {
                spec.codec.decompress(packed, &mut out, threads)
            })?;
            ensure!(out == data, "{} decoded other bytes", spec.name);
        }
        round += 1;
    }
    Ok(cells)
}

/// Runs `run` and lowers `best` to its time. On one thread that is CPU time, which other processes
/// disturb less.
fn timed<T>(best: &mut Duration, threads: usize, run: impl FnOnce() -> T) -> T {
    let (wall, cpu) = (Instant::now(), ThreadTime::now());
    let result = run();
    *best = (*best).min(if threads == 1 { cpu.elapsed() } else { wall.elapsed() });
    result
}
