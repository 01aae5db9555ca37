//! `shinchaku-broker`: the broker as a worker of a cluster.

use std::process::ExitCode;

use shinchaku_shared::message::Role;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    shinchaku_shared::worker::main(Role::Broker, shinchaku_broker::run)
}
