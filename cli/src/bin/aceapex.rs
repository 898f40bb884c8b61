//! The drop-in `aceapex` command.

fn main() -> std::process::ExitCode {
    apexz_cli::aceapex::main()
}
