//! A folder of WARC files, which several fetchers may share.
//!
//! A file has its final name from the start, since polls name it. Until it is full, an empty file with the same name
//! and `.open` stands beside it, and the next fetcher to start goes on with it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use shinchaku_shared::time::Time;

use super::file::WarcFile;

const MARKER: &str = "open";

/// Mends the unfinished files that no process is writing to, and returns one of them to go on with.
pub(super) fn resume(folder: &Path, user_agent: &str) -> io::Result<Option<WarcFile>> {
    let markers = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        entries => entries?.filter_map(|entry| Some(entry.ok()?.path())),
    };
    let mut resumed = None;
    for marker in markers.filter(|path| path.to_string_lossy().ends_with(&format!(".warc.gz.{MARKER}"))) {
        let path = marker.with_extension("");
        match path.exists().then(|| WarcFile::open(&path, user_agent)) {
            Some(Ok(file)) if resumed.is_none() => resumed = Some(file),
            Some(Ok(file)) => finish(file)?,
            Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
            Some(Err(error)) => tracing::error!("{} is left as it is: {error}", path.display()),
            None => fs::remove_file(marker)?,
        }
    }
    Ok(resumed)
}

pub(super) fn create(folder: &Path, user_agent: &str) -> io::Result<WarcFile> {
    fs::create_dir_all(folder)?;
    let started = Time::now().timestamp().strftime("%Y%m%d%H%M%S%3f");
    let path = folder.join(format!("shinchaku-{started}-{:08x}.warc.gz", fastrand::u32(..)));
    let created = WarcFile::open(&path, user_agent).and_then(|file| File::create(marker(&path)).map(|_| file));
    // On a full disk, every attempt would leave another empty file.
    created.inspect_err(|_| _ = fs::remove_file(&path))
}

pub(super) fn finish(file: WarcFile) -> io::Result<()> {
    fs::remove_file(marker(file.path()))
        .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn marker(path: &Path) -> PathBuf {
    path.with_added_extension(MARKER)
}
