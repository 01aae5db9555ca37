//! `shinchaku-updater`: the stage that owns the database.

use std::process::ExitCode;

use shinchaku_shared::message::Role;
use shinchaku_shared::worker;
use shinchaku_updater::{DataFolder, Mode, Updater};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    worker::main(Role::Updater, |stage| async move {
        let folder = DataFolder::open(&stage.settings)?;
        let _lock = folder.share()?;
        let shutdown = stage.shutdown.clone();
        let Some(updater) = shutdown.run_until_cancelled(Updater::open(stage, &folder, Mode::Cluster)).await else {
            return Ok(());
        };
        let updater = updater?;
        let listening = updater.listen().await?;
        tracing::info!("listening at {}", listening.url());
        tokio::try_join!(updater.run(), listening.serve()).map(drop)
    })
}
