//! Archives requests and responses as WARC files.

mod file;
mod folder;
mod record;
mod scan;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use shinchaku_shared::message::WarcRecord;
use shinchaku_shared::outcome::{Failure, Reason};
use shinchaku_shared::settings::Settings;
use tokio::sync::Mutex;
use url::Url;

use self::file::WarcFile;
pub(crate) use self::record::Capture;

/// Touches no file until it is asked to.
pub(crate) struct Archive(Arc<Mutex<Writer>>);

struct Writer {
    destination: Destination,
    user_agent: String,
    current: Option<WarcFile>,
}

enum Destination {
    File(PathBuf),
    /// A new file is begun when the last has reached `file_size`.
    Folder {
        path: Option<PathBuf>,
        file_size: u64,
    },
}

impl Archive {
    /// Writes to the folder that the settings name.
    pub(crate) fn in_folder(settings: &Settings) -> Archive {
        let path = settings.warc_dir.clone().or_else(|| Some(settings.data_folder()?.join("warc")));
        Archive::new(Destination::Folder { path, file_size: settings.warc_size as u64 }, settings)
    }

    pub(crate) fn in_file(path: &Path, settings: &Settings) -> Archive {
        Archive::new(Destination::File(path.to_owned()), settings)
    }

    fn new(destination: Destination, settings: &Settings) -> Archive {
        Archive(Arc::new(Mutex::new(Writer { destination, user_agent: settings.user_agent(), current: None })))
    }

    /// Goes on with what an earlier process left, and mends it if that was killed.
    pub(crate) async fn resume(&self) -> Result<(), Failure> {
        self.on_disk(Writer::resume).await
    }

    pub(crate) async fn write(&self, capture: Capture) -> Result<WarcRecord, Failure> {
        self.on_disk(move |writer| writer.file()?.write(&capture)).await
    }

    /// Whether the file that is being written holds any answer from this URL.
    pub(crate) async fn has_answer(&self, url: &Url) -> bool {
        self.0.lock().await.current.as_ref().is_some_and(|file| file.has_answer(url))
    }

    /// Whether the file that is being written holds the page at this URL, or a final word that there is none.
    pub(crate) async fn has_page(&self, url: &Url, max_redirects: usize) -> bool {
        self.0.lock().await.current.as_ref().is_some_and(|file| file.has_page(url, max_redirects))
    }

    async fn on_disk<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Writer) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let mut writer = self.0.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&mut writer).map_err(|error| writer.explain(&error)));
        let done = done.await.unwrap_or_else(|panic| Err(format!("the archive cannot be written: {panic}")));
        done.map_err(|message| Failure::new(Reason::Internal, message))
    }
}

impl Writer {
    fn resume(&mut self) -> io::Result<()> {
        if self.current.is_none() {
            self.current = match &self.destination {
                Destination::File(path) => Some(WarcFile::open(path, &self.user_agent)?),
                Destination::Folder { path: Some(path), .. } => folder::resume(path, &self.user_agent)?,
                Destination::Folder { path: None, .. } => None,
            };
        }
        Ok(())
    }

    /// The file that the next record goes to.
    fn file(&mut self) -> io::Result<&mut WarcFile> {
        self.resume()?;
        if let Destination::Folder { path, file_size } = &self.destination {
            // Records in a file that someone has moved away would not be where their polls say.
            if let Some(ended) = self.current.take_if(|file| file.length() >= *file_size || !file.path().exists()) {
                folder::finish(ended)?;
            }
            if let (None, Some(path)) = (&self.current, path) {
                self.current = Some(folder::create(path, &self.user_agent)?);
            }
        }
        self.current.as_mut().ok_or_else(|| io::Error::other("this system names no data folder"))
    }

    fn explain(&self, error: &io::Error) -> String {
        match &self.destination {
            Destination::File(path) => format!("the archive {} cannot be written: {error}", path.display()),
            Destination::Folder { path, .. } => {
                let place = path.as_deref().map(|path| format!(" in {}", path.display())).unwrap_or_default();
                let message = format!("the archive{place} cannot be written (SHINCHAKU_WARC_DIR): {error}");
                tracing::error!("{message}");
                message
            }
        }
    }
}

#[cfg(test)]
mod tests;
