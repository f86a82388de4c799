//! The `rgp` command.

/// A small capture's tables are thousands of allocations, and glibc's allocator took a third of `ingest`'s time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rgp_cli::run(std::env::args_os()).into()
}
