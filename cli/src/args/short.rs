//! The options of the short form, which has no command and follows zstd.

use std::path::PathBuf;

use clap::Arg;

use crate::number;

#[derive(clap::Args)]
#[command(mut_args = repeatable)]
pub(crate) struct Short {
    /// The files to compress or restore; with none, standard input
    #[arg(value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// Compress to .apz, which is the default
    #[arg(short = 'z', long, overrides_with = "decompress")]
    compress: bool,
    /// Restore .apz, .aet and .fsz files
    #[arg(short, long, alias = "uncompress")]
    pub(crate) decompress: bool,
    /// Check .apz, .aet and .fsz files, and write nothing
    #[arg(short, long)]
    pub(crate) test: bool,
    /// Write to standard output
    #[arg(short = 'c', long, alias = "to-stdout", overrides_with = "output")]
    pub(crate) stdout: bool,
    /// Where to write. Several files become the members of one archive, and -d restores members to
    /// a FOLDER/
    #[arg(short, long, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    /// Keep the input, which is the default
    #[arg(short, long, overrides_with = "rm")]
    keep: bool,
    /// Remove each input once its output is verified and safely on the disk
    #[arg(long)]
    pub(crate) rm: bool,
    /// Replace existing files, follow links, and read or write compressed data on a terminal
    #[arg(short, long)]
    pub(crate) force: bool,
    /// Take the files in folders, and in their folders
    #[arg(short, long)]
    pub(crate) recursive: bool,
    /// Print nothing but errors, and what is odd about an archive
    #[arg(short, long, overrides_with = "verbose")]
    pub(crate) quiet: bool,
    /// Print a line for each file, as on a terminal
    #[arg(short, long)]
    pub(crate) verbose: bool,
    /// The most threads to use [default: one per core]
    #[arg(short = 'T', long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub(crate) threads: usize,
    /// The most memory that an archive may ask for, such as 256M
    #[arg(short = 'M', long, alias = "memory", value_name = "BYTES", value_parser = number::size)]
    pub(crate) memory_limit: Option<u64>,
    #[command(flatten)]
    pub(crate) packing: Packing,
    #[command(flatten)]
    pub(crate) floats: super::float::CompressArgs,
}

/// `-d` ignores these, since `tar -I` passes the same options both ways.
#[derive(clap::Args)]
#[command(next_help_heading = "Compression")]
pub(crate) struct Packing {
    /// 1 (quickest) to 9 (smallest), or just -1 to -9 [default: 3]
    #[arg(long, value_name = "N", overrides_with_all = ["fast", "best"])]
    pub(crate) level: Option<u32>,
    /// The same as -1
    #[arg(long, overrides_with = "best")]
    pub(crate) fast: bool,
    /// The same as -9
    #[arg(long)]
    pub(crate) best: bool,
    /// Unpack gzip or BGZF input first: x.gz becomes x.apz
    #[arg(long)]
    pub(crate) gunzip: bool,
    /// Unpack .aet input first: x.aet becomes x.apz
    #[arg(long, conflicts_with = "gunzip")]
    pub(crate) convert: bool,
    /// Pass over files whose names say that they are compressed already
    #[arg(long, conflicts_with_all = ["gunzip", "convert"])]
    pub(crate) exclude_compressed: bool,
    /// Original bytes in a block, such as 64K: smaller reads regions faster, larger packs tighter
    #[arg(long, value_name = "BYTES", value_parser = number::block_size)]
    pub(crate) block_size: Option<u32>,
    /// Do not index FASTA or FASTQ input by name
    #[arg(long)]
    pub(crate) no_index: bool,
}

impl Short {
    /// Whether each file's output is named after it.
    pub(crate) fn writes_beside(&self) -> bool {
        !self.test && !self.stdout && self.output.is_none()
    }
}

/// Lets a flag come twice, as it does when an alias or a script has given it already.
fn repeatable(arg: Arg) -> Arg {
    let id = arg.get_id().clone();
    if arg.is_positional() { arg } else { arg.overrides_with(id) }
}
