//! The `rgp` command.

mod allocator;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

fn main() -> std::process::ExitCode {
    rgp_cli::run(std::env::args_os()).into()
}
