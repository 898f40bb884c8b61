//! The `apexz` command.

fn main() -> std::process::ExitCode {
    apexz_cli::main()
}
