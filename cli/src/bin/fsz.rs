//! The drop-in `fsz` command.

fn main() -> std::process::ExitCode {
    apexz_cli::fsz::main()
}
