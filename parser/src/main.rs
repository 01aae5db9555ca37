//! `shinchaku-parser`: the parser stage of a cluster.

use std::process::ExitCode;

use shinchaku_shared::message::Role;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    shinchaku_shared::worker::main(Role::Parser, shinchaku_parser::run)
}
