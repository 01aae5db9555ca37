//! A bound on the bytes of response bodies that are held at once, which no slow host can use up for the others.
//!
//! A body arrives in memory while there is room, and otherwise in a temporary file, so it never waits for memory that
//! a slow host holds. Once it is whole it is read back under a second bound, which only our own work can hold up.

use std::io::{self, SeekFrom};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
use tokio::sync::{Mutex, OwnedMutexGuard, OwnedSemaphorePermit, Semaphore};
use tokio::time::Instant;

/// What each body may hold in memory without asking, so that small answers cost nothing.
const FREE_MEMORY: usize = 64 << 10;
const ARRIVING_MEMORY: usize = 32 << 20;
const READ_BACK_MEMORY: usize = 32 << 20;
/// What each body may write to disk without asking, so that ordinary documents never wait for huge ones.
const FREE_DISK: usize = 8 << 20;
const SHARED_DISK: usize = 1 << 30;

/// Each semaphore counts bytes.
pub(super) struct Budget {
    arriving: Arc<Semaphore>,
    read_back: Arc<Semaphore>,
    disk: Arc<Semaphore>,
    /// One body at a time may grow past the disk's bound. Otherwise half-read bodies could all wait for each other.
    overdraft: Arc<Mutex<()>>,
}

/// One body's part of a bound, given back when this is dropped.
#[derive(Default)]
pub(crate) struct Share(Option<OwnedSemaphorePermit>);

impl Share {
    /// How many more permits are needed to cover `bytes`.
    fn lacks(&self, bytes: usize) -> u32 {
        let held = self.0.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        u32::try_from(bytes.saturating_sub(held)).unwrap_or(u32::MAX)
    }

    fn add(&mut self, permit: OwnedSemaphorePermit) {
        match &mut self.0 {
            Some(held) => held.merge(permit),
            None => self.0 = Some(permit),
        }
    }
}

impl Budget {
    pub(super) fn new() -> Budget {
        let bound = |bytes| Arc::new(Semaphore::new(bytes));
        let (arriving, read_back, disk) = (bound(ARRIVING_MEMORY), bound(READ_BACK_MEMORY), bound(SHARED_DISK));
        Budget { arriving, read_back, disk, overdraft: Arc::default() }
    }

    pub(super) fn download(&self) -> Download<'_> {
        Download { budget: self, length: 0, buffer: Vec::new(), memory: Share::default(), spill: None }
    }
}

/// A body that is arriving.
pub(super) struct Download<'a> {
    budget: &'a Budget,
    pub length: usize,
    /// The bytes that follow those in the file.
    buffer: Vec<u8>,
    memory: Share,
    spill: Option<Spill>,
}

struct Spill {
    /// It has no name, so it goes when it is closed or the process is killed.
    file: File,
    disk: Share,
    overdraft: Option<OwnedMutexGuard<()>>,
}

impl Download<'_> {
    /// Adds a chunk. Returns how long it had to wait for room on disk, which is not the site's time.
    pub(super) async fn push(&mut self, chunk: &[u8]) -> io::Result<Duration> {
        self.buffer.extend_from_slice(chunk);
        self.length += chunk.len();
        let lacking = self.memory.lacks(self.buffer.len().saturating_sub(FREE_MEMORY));
        if lacking == 0 {
            return Ok(Duration::ZERO);
        }
        if self.spill.is_none()
            && let Ok(permit) = self.budget.arriving.clone().try_acquire_many_owned(lacking)
        {
            self.memory.add(permit);
            return Ok(Duration::ZERO);
        }
        Box::pin(self.write_out()).await
    }

    async fn write_out(&mut self) -> io::Result<Duration> {
        let spill = match &mut self.spill {
            Some(spill) => spill,
            none => {
                let file = File::from_std(tokio::task::spawn_blocking(tempfile::tempfile).await??);
                none.insert(Spill { file, disk: Share::default(), overdraft: None })
            }
        };
        let (since, lacking) = (Instant::now(), spill.disk.lacks(self.length.saturating_sub(FREE_DISK)));
        if lacking > 0 && spill.overdraft.is_none() {
            tokio::select! {
                biased;
                Ok(permit) = self.budget.disk.clone().acquire_many_owned(lacking) => spill.disk.add(permit),
                overdraft = self.budget.overdraft.clone().lock_owned() => spill.overdraft = Some(overdraft),
            }
        }
        let waited = since.elapsed();
        spill.file.set_max_buf_size(2 * FREE_MEMORY);
        spill.file.write_all(&std::mem::take(&mut self.buffer)).await?;
        self.memory = Share::default();
        Ok(waited)
    }

    /// The whole body, and the share that covers it for as long as it is held.
    pub(super) async fn finish(self) -> io::Result<(Bytes, Share)> {
        let Some(mut spill) = self.spill else { return Ok((self.buffer.into(), self.memory)) };
        // A body that is larger than the bound takes all of it, and so is alone.
        let needed = Share::default().lacks(self.length.min(READ_BACK_MEMORY));
        let share = Share(self.budget.read_back.clone().acquire_many_owned(needed).await.ok());
        let mut bytes = Vec::with_capacity(self.length + 1);
        spill.file.flush().await?;
        spill.file.seek(SeekFrom::Start(0)).await?;
        spill.file.read_to_end(&mut bytes).await?;
        bytes.extend_from_slice(&self.buffer);
        Ok((bytes.into(), share))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_body_arrives_whole_while_another_holds_all_the_memory() {
        let budget = Budget::new();
        let mut slow = budget.download();
        slow.push(&vec![0; ARRIVING_MEMORY + FREE_MEMORY]).await.unwrap();
        assert_eq!(budget.arriving.available_permits(), 0);

        let body: Vec<u8> = (0..1_000_003_u32).map(|number| (number % 251) as u8).collect();
        let mut healthy = budget.download();
        for chunk in body.chunks(10_000) {
            healthy.push(chunk).await.unwrap();
            assert!(healthy.buffer.len() <= FREE_MEMORY);
        }
        let (bytes, share) = healthy.finish().await.unwrap();
        assert!(bytes == body);
        assert_eq!(budget.read_back.available_permits(), READ_BACK_MEMORY - body.len());
        drop((slow, share));
        assert_eq!(budget.arriving.available_permits(), ARRIVING_MEMORY);
    }

    #[tokio::test]
    async fn with_the_disk_used_up_one_huge_body_goes_on_and_ordinary_ones_do_too() {
        let budget = Budget::new();
        budget.arriving.forget_permits(ARRIVING_MEMORY);
        budget.disk.forget_permits(SHARED_DISK);
        let (mut huge, mut ordinary) = (budget.download(), budget.download());
        huge.push(&vec![0; FREE_DISK + 1]).await.unwrap();
        assert!(budget.overdraft.try_lock().is_err());
        ordinary.push(&vec![0; FREE_DISK]).await.unwrap();
        assert_eq!(ordinary.finish().await.unwrap().0.len(), FREE_DISK);
    }
}
