//! `shinchaku-updater`: the stage that owns the database.

use std::process::ExitCode;

use shinchaku_shared::message::Role;
use shinchaku_shared::worker;
use shinchaku_updater::{self as updater, DataFolder, Mode};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    worker::main(Role::Updater, |stage| Box::pin(work(stage)))
}

async fn work(stage: worker::Stage) -> anyhow::Result<()> {
    let folder = DataFolder::open(&stage.settings)?;
    let _lock = folder.share()?;
    let shutdown = stage.shutdown.clone();
    let Some(context) = shutdown.run_until_cancelled(updater::open(stage, &folder, Mode::Cluster)).await else {
        return Ok(());
    };
    let context = context?;
    let listening = updater::listen(&context).await?;
    tracing::info!("listening at {}", listening.url());
    let mail_server = updater::listen_for_mail(&context).await?;
    let mail = async {
        let Some(server) = mail_server else { return Ok(()) };
        tracing::info!("taking mail at {}", server.address());
        server.serve().await
    };
    tokio::try_join!(updater::run(&context), listening.serve(), mail).map(drop)
}
