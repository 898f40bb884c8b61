//! The command line of `apexz`.

pub(crate) mod float;
pub(crate) mod network;
pub(crate) mod sequence;
pub(crate) mod short;

use std::path::{Path, PathBuf};

use apexz::ReadOptions;
use apexz::lossless::{Options, Profile};
use apexz::low_level::Container;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Parser, Subcommand};

use crate::device::Choice;
use crate::failure::{Failure, Result};
use crate::number::{self, ByteRange};

/// Fast compression for large data that is read in pieces: lossless for genomes, reads and general
/// data, error-bounded for arrays of floats.
///
/// Without a command it works as zstd does: FILE becomes FILE.apz, and -d restores it. With no FILE
/// it reads standard input and writes standard output.
///
/// A file name of `-` is standard input or output. The exit status is 0 on success, 1 for damaged
/// data or a missed bound, and 2 for a usage or file error.
#[derive(Parser)]
#[command(name = "apexz", version, args_conflicts_with_subcommands = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
    #[command(flatten)]
    pub(crate) short: short::Short,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compress files: losslessly, or as floats if given an error bound
    Compress(Compress),
    /// Restore a whole file, or members of it
    Decompress(Decompress),
    /// Read parts of a file: sequences, bytes or a slice of an array
    Get(Get),
    /// Check a file, and name what is damaged
    Verify(Verify),
    /// Describe a file
    Info(Info),
    /// Time a round trip in memory
    Bench(Bench),
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages
    Man {
        /// The folder to write them to, such as /usr/local/share/man/man1
        folder: PathBuf,
    },
}

#[derive(Args)]
pub(crate) struct Compress {
    /// The file to compress; it is kept. An .apz archive takes several, each as a member
    #[arg(value_name = "INPUT", required = true)]
    pub(crate) inputs: Vec<PathBuf>,
    /// Add the inputs to the .apz archive that -o names, or begin it
    #[arg(long, requires = "path")]
    pub(crate) append: bool,
    /// The name of the member, given once for each input [default: the file's name]
    #[arg(long = "member", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(crate) members: Vec<String>,
    #[command(flatten)]
    pub(crate) output: Destination,
    #[command(flatten)]
    pub(crate) run: Run,
    #[command(flatten)]
    pub(crate) codec: CodecArgs,
}

#[derive(Args)]
pub(crate) struct Decompress {
    /// An .apz, .aet or .fsz file, which is kept, or its http(s) URL
    pub(crate) input: PathBuf,
    /// Write all that can be read of a damaged file, with zeros or NaN for the rest
    #[arg(long)]
    pub(crate) salvage: bool,
    /// Restore only this member of an .apz archive, by default under its own name. With -o FOLDER/
    /// alone, every member becomes a file there
    #[arg(long, value_name = "NAME")]
    pub(crate) member: Option<String>,
    #[command(flatten)]
    pub(crate) output: Destination,
    #[command(flatten)]
    pub(crate) run: Run,
    #[command(flatten)]
    pub(crate) reading: Reading,
    #[command(flatten)]
    pub(crate) floats: float::DecompressArgs,
    #[command(flatten)]
    pub(crate) network: network::Network,
}

#[derive(Args)]
pub(crate) struct Get {
    /// An .apz, .aet or .fsz file, or its http(s) URL
    pub(crate) archive: PathBuf,
    /// Read from this member or tensor of an .apz archive; alone, all of it. It may be given several times
    #[arg(long = "member", value_name = "NAME")]
    pub(crate) members: Vec<String>,
    /// Bytes of the original, such as 1000:16K
    #[arg(long, value_name = "OFFSET:LENGTH", num_args = 1.., value_parser = number::byte_range)]
    pub(crate) bytes: Vec<ByteRange>,
    #[command(flatten)]
    pub(crate) output: Destination,
    #[command(flatten)]
    pub(crate) run: Run,
    #[command(flatten)]
    pub(crate) reading: Reading,
    #[command(flatten)]
    pub(crate) sequences: sequence::GetArgs,
    #[command(flatten)]
    pub(crate) floats: float::GetArgs,
    #[command(flatten)]
    pub(crate) network: network::Network,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// An .apz, .aet or .fsz file, or its http(s) URL
    pub(crate) archive: PathBuf,
    /// Also hold an .apz archive against the file that it was compressed from: floats with a bound
    /// must keep it, and all else must be exact
    #[arg(long, value_name = "FILE")]
    pub(crate) original: Option<PathBuf>,
    /// The member that holds that file, or one tensor of it
    #[arg(long, value_name = "NAME", requires = "original")]
    pub(crate) member: Option<String>,
    /// The most threads to use [default: one per core]
    #[arg(short = 'T', long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub(crate) threads: usize,
    #[command(flatten)]
    pub(crate) limit: Limit,
    #[command(flatten)]
    pub(crate) network: network::Network,
}

#[derive(Args)]
pub(crate) struct Info {
    /// An .apz, .aet or .fsz file, or its http(s) URL
    pub(crate) archive: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    /// List the name and length of each sequence
    #[arg(long)]
    pub(crate) sequences: bool,
    /// List the name and size of each member, and the type, shape and file of an array
    #[arg(long, conflicts_with = "sequences")]
    pub(crate) members: bool,
    /// Describe this member alone, or list its sequences
    #[arg(long, value_name = "NAME", conflicts_with = "members")]
    pub(crate) member: Option<String>,
    #[command(flatten)]
    pub(crate) limit: Limit,
    #[command(flatten)]
    pub(crate) network: network::Network,
}

#[derive(Args)]
pub(crate) struct Bench {
    /// The file to compress and decompress
    pub(crate) input: PathBuf,
    /// Print JSON
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) run: Run,
    #[command(flatten)]
    pub(crate) codec: CodecArgs,
}

#[derive(Args, Clone)]
pub(crate) struct Destination {
    /// Where to write
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    pub(crate) path: Option<PathBuf>,
    /// Replace an existing file, or write compressed data to a terminal
    #[arg(short, long)]
    pub(crate) force: bool,
    /// Show no progress bar and no hints
    #[arg(short, long)]
    pub(crate) quiet: bool,
    /// Do not wait until the output is safely on the disk
    #[arg(long)]
    pub(crate) no_sync: bool,
    /// Whether the output takes the input's very mode and its owner, as zstd's does.
    #[arg(skip)]
    pub(crate) is_exact: bool,
}

#[derive(Args)]
pub(crate) struct Run {
    /// The most threads to use [default: one per core]
    #[arg(short = 'T', long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    pub(crate) threads: usize,
    /// Where to run
    #[arg(long, value_enum, default_value_t)]
    pub(crate) device: Choice,
}

#[derive(Args)]
pub(crate) struct Reading {
    /// Ignore checksums and the trailer, such as one that was cut off
    #[arg(long)]
    pub(crate) no_verify: bool,
    #[command(flatten)]
    pub(crate) limit: Limit,
}

#[derive(Args, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limit {
    /// The most memory that an archive may ask for, such as 256M [default: 192M plus 4096 times
    /// its size, up to 16G]
    #[arg(short = 'M', long, value_name = "BYTES", value_parser = number::size)]
    pub(crate) memory_limit: Option<u64>,
}

impl Compress {
    /// The first input, which is the only one unless the container is `.apz`.
    pub(crate) fn input(&self) -> &Path {
        &self.inputs[0]
    }

    /// The container that the options and the output's name select, if they agree.
    pub(crate) fn container(&self) -> Result<Container> {
        let ending = self.output.path.as_deref().and_then(Path::extension);
        let asks_for_dense = self.append || ending.is_some_and(|ending| ending == "apz");
        let container = match self.codec.lossless.profile {
            _ if self.codec.float.is_selected() => {
                let asks_for_fsz = ending.is_some_and(|ending| ending == "fsz");
                self.codec.float_container(asks_for_dense, asks_for_fsz)?
            }
            Some(Profile::Dense) => Container::Dense,
            None if asks_for_dense => Container::Dense,
            _ => Container::Lossless,
        };
        let has_members = self.inputs.len() > 1 || !self.members.is_empty();
        Err(Failure::usage(match container {
            Container::Dense if self.codec.no_trailer => {
                "an .apz archive has no trailer, and always has checksums: drop --no-trailer"
            }
            Container::Dense if self.inputs.len() > 1 && self.output.path.is_none() => {
                "several inputs make one archive: name it with -o"
            }
            Container::Float if has_members => {
                "an .fsz file holds one array without a name: for several, use -o NAME.apz"
            }
            Container::Lossless if asks_for_dense => {
                "that profile writes .aet, not .apz: drop --profile, or name the output otherwise"
            }
            Container::Lossless if has_members => {
                "only .apz holds several inputs or named members: use -o NAME.apz"
            }
            _ => return Ok(container),
        }))
    }
}

impl CodecArgs {
    /// The container for floats, if the output's name asks for `.apz` or for `.fsz` or for neither.
    pub(crate) fn float_container(
        &self,
        asks_for_dense: bool,
        asks_for_fsz: bool,
    ) -> Result<Container> {
        let LosslessArgs { profile, level, .. } = self.lossless;
        let needs_dense = self.float.needs_dense();
        Err(Failure::usage(match profile {
            Some(Profile::Dense) => return Ok(Container::Dense),
            Some(_) => "that profile is lossless, and cannot be used with a bound",
            None if asks_for_dense || needs_dense && !asks_for_fsz => return Ok(Container::Dense),
            None if needs_dense => {
                "--psnr, --pointwise, f16 and bf16 need .apz: name the output so"
            }
            None if level.is_some() => {
                "--level cannot be used with .fsz: drop it, or use -o NAME.apz"
            }
            None => return Ok(Container::Float),
        }))
    }

    pub(crate) fn level(&self) -> Option<u8> {
        self.lossless.level
    }

    pub(crate) fn lossless_options(&self, threads: usize) -> Options {
        let LosslessArgs { profile, level, block_size, no_index } = self.lossless;
        let options =
            Options::new().threads(threads).trailer(!self.no_trailer).sequence_index(!no_index);
        let options = profile.into_iter().fold(options, Options::profile);
        let options = level.into_iter().fold(options, Options::level);
        block_size.into_iter().fold(options, Options::block_size)
    }
}

impl Verify {
    pub(crate) fn options(&self) -> ReadOptions {
        self.limit.read_options().threads(self.threads)
    }
}

impl Reading {
    pub(crate) fn options(&self, run: &Run) -> ReadOptions {
        self.limit.read_options().threads(run.threads).verify(!self.no_verify)
    }
}

impl Limit {
    pub(crate) fn read_options(&self) -> ReadOptions {
        self.memory_limit.into_iter().fold(ReadOptions::new(), ReadOptions::memory_limit)
    }
}

#[derive(Args)]
pub(crate) struct CodecArgs {
    /// Unpack gzip or BGZF input first
    #[arg(long)]
    pub(crate) gunzip: bool,
    /// Write no trailer: no checksums for region reads, and no index
    #[arg(long)]
    pub(crate) no_trailer: bool,
    #[command(flatten)]
    lossless: LosslessArgs,
    #[command(flatten)]
    pub(crate) float: float::CompressArgs,
}

#[derive(Args)]
#[group(id = "lossless")]
#[command(next_help_heading = "Lossless")]
struct LosslessArgs {
    /// dense writes .apz, as an output name with that ending does. The others write .aet: default
    /// is smallest; open needs no zstd and suits GPUs; fast has no entropy coding
    #[arg(long, value_name = "default|open|fast|dense")]
    profile: Option<Profile>,
    /// 1 (quickest) to 9 (smallest); 1 to 8 in the fast profile, or 11 to 18 to select it
    #[arg(short, long, value_name = "N")]
    level: Option<u8>,
    /// Original bytes in a block, such as 64K: smaller reads regions faster, larger packs tighter
    #[arg(long, value_name = "BYTES", value_parser = number::block_size)]
    block_size: Option<u32>,
    /// Do not index FASTA or FASTQ input by name
    #[arg(long)]
    no_index: bool,
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_arguments_are_consistent() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
