//! The `rgp` command.

fn main() -> std::process::ExitCode {
    rgp_cli::run(std::env::args_os()).into()
}
