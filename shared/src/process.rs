//! What every program does at its start and at its end.

use std::io::IsTerminal;

use tokio::signal::unix::{SignalKind, signal};
/// Tells a stage to finish the work in hand, and return.
pub use tokio_util::sync::CancellationToken as Shutdown;
use tracing_subscriber::EnvFilter;

/// Sets up logging to standard error, TLS and the limit on open files. `RUST_LOG` overrides `level`.
pub fn prepare(level: &str) {
    let given = std::env::var(EnvFilter::DEFAULT_ENV).ok().filter(|filter| !filter.trim().is_empty());
    let filter = given.and_then(|filter| EnvFilter::try_new(filter).ok());
    let filter = filter.unwrap_or_else(|| EnvFilter::new(format!("off,shinchaku={level}")));
    let colour = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let log = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_ansi(colour);
    // Either fails only if it was done before.
    let _ = log.log_internal_errors(false).with_writer(std::io::stderr).try_init();
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    raise_open_files();
}

fn raise_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(u64::MAX).min(65_536);
    if limit.current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit })
    {
        tracing::debug!("cannot raise the limit on open files: {error}");
    }
}

/// How many files this process may have open.
pub fn open_files() -> u64 {
    rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// A [`Shutdown`] that SIGTERM or SIGINT sets off. A second signal ends the process at once.
pub fn shutdown_on_signal() -> std::io::Result<Shutdown> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = Shutdown::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            if trigger.is_cancelled() {
                std::process::exit(130);
            }
            tracing::info!("stopping: finishing the work in hand");
            trigger.cancel();
        }
    });
    Ok(shutdown)
}

/// This process's machine and id: its name, unless the setting `WORKER_NAME` gives it one.
pub fn name() -> String {
    format!("{}:{}", gethostname::gethostname().to_string_lossy(), std::process::id())
}
