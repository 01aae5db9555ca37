//! The data folder: the embedded database, the cache file, the token, and who is at work on them.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use shinchaku_shared::settings::Settings;
use url::Url;

#[derive(Clone, Debug)]
pub struct DataFolder(PathBuf);

/// The right to crawl for a folder. It ends when this is dropped, or with the process.
#[derive(Debug)]
pub struct FolderLock(#[expect(dead_code, reason = "the lock lasts as long as the file is open")] File);

impl DataFolder {
    /// Finds the folder, and makes it if need be.
    pub fn open(settings: &Settings) -> anyhow::Result<DataFolder> {
        let path = DataFolder::locate(settings)?;
        DirBuilder::new().recursive(true).mode(0o700).create(&path).with_context(|| unusable(&path))?;
        Ok(DataFolder(path))
    }

    /// The folder, if it has been made already.
    pub fn existing(settings: &Settings) -> Option<DataFolder> {
        DataFolder::locate(settings).ok().filter(|path| path.is_dir()).map(DataFolder)
    }

    fn locate(settings: &Settings) -> anyhow::Result<PathBuf> {
        let path = settings.data_folder();
        Ok(std::path::absolute(path.context("this system names no data folder; set SHINCHAKU_DATA_DIR")?)?)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The fetcher's embedded cache.
    pub fn cache_file(&self) -> PathBuf {
        self.0.join("cache.redb")
    }

    /// Takes the lock, unless another process has it.
    pub fn try_lock(&self) -> anyhow::Result<Option<FolderLock>> {
        let lock = self.lock_with(File::try_lock)?;
        if lock.is_some() {
            // Whoever announced it has gone.
            let _ = fs::remove_file(self.0.join("server"));
        }
        Ok(lock)
    }

    /// Takes the lock together with other updaters, so that commands on this folder use their API.
    pub fn share(&self) -> anyhow::Result<FolderLock> {
        if let Some(lock) = self.lock_with(File::try_lock_shared)? {
            return Ok(lock);
        }
        if self.server().is_some() {
            bail!("`shinchaku serve` is running on {}; stop it, or set another SHINCHAKU_DATA_DIR", self.0.display());
        }
        // A command has it, and will not be long.
        let file = self.lock_file()?;
        file.lock_shared().with_context(|| unusable(&self.0))?;
        Ok(FolderLock(file))
    }

    fn lock_file(&self) -> anyhow::Result<File> {
        private_file().truncate(false).open(self.0.join("lock")).with_context(|| unusable(&self.0))
    }

    fn lock_with(&self, lock: fn(&File) -> Result<(), TryLockError>) -> anyhow::Result<Option<FolderLock>> {
        let file = self.lock_file()?;
        match lock(&file) {
            Ok(()) => Ok(Some(FolderLock(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| unusable(&self.0)),
        }
    }

    /// The address that a server has announced. It holds only while another process has the lock.
    pub fn server(&self) -> Option<Url> {
        fs::read_to_string(self.0.join("server")).ok()?.trim().parse().ok()
    }

    pub fn announce(&self, server: &Url) -> anyhow::Result<()> {
        let draft = self.draft(server.as_str())?;
        fs::rename(draft, self.0.join("server")).with_context(|| unusable(&self.0))
    }

    /// The admin token: the setting, else the one kept here, which is generated the first time.
    pub fn token(&self, settings: &Settings) -> anyhow::Result<String> {
        if let Some(token) = settings.token() {
            if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                bail!("SHINCHAKU_TOKEN goes into an HTTP header, so write it in plain ASCII with no spaces");
            }
            return Ok(token.to_owned());
        }
        let path = self.0.join("token");
        if !path.exists() {
            // Of two processes that start at once, the first to link its draft wins.
            let draft = self.draft(&random_key()?)?;
            match fs::hard_link(&draft, &path) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => fs::rename(&draft, &path),
                _ => fs::remove_file(&draft),
            }
            .with_context(|| unusable(&self.0))?;
        }
        let token =
            fs::read_to_string(&path).with_context(|| format!("cannot read the token in {}", path.display()))?;
        if token.trim().is_empty() {
            bail!("{} is empty; delete it, and a new token is made", path.display());
        }
        Ok(token.trim().to_owned())
    }

    /// Writes a line to a file of its own, so that it can appear under another name all at once.
    fn draft(&self, line: &str) -> anyhow::Result<PathBuf> {
        let path = self.0.join(format!("draft-{:x}", fastrand::u64(..)));
        let written =
            private_file().open(&path).and_then(|mut file| writeln!(file, "{line}").and_then(|()| file.sync_all()));
        if written.is_err() {
            let _ = fs::remove_file(&path);
        }
        written.with_context(|| unusable(&self.0)).map(|()| path)
    }

    pub(crate) fn database_url(&self, settings: &Settings) -> String {
        let given = settings.database_url.clone().filter(|url| !url.is_empty());
        given.unwrap_or_else(|| format!("sqlite://{}", self.0.join("shinchaku.db").display()))
    }
}

/// 192 random bits, in hex.
pub(crate) fn random_key() -> anyhow::Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("this system gives no random numbers: {error}"))?;
    Ok(hex::encode(bytes))
}

/// As [`random_key`], for a use case.
pub(crate) fn random_secret() -> crate::error::Result<String> {
    random_key().map_err(crate::error::Error::internal)
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).mode(0o600);
    options
}

fn unusable(path: &Path) -> String {
    format!("cannot write to the data folder {} (SHINCHAKU_DATA_DIR)", path.display())
}
