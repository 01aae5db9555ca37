//! `shinchaku-fetcher`: the fetcher as a worker of a cluster.

use std::process::ExitCode;

use shinchaku_fetcher::Cache;
use shinchaku_shared::message::Role;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    shinchaku_shared::worker::main(Role::Fetcher, |stage| {
        Box::pin(async {
            let cache = Cache::redis(&stage.settings.redis_url)?;
            shinchaku_fetcher::run(stage, cache).await
        })
    })
}
