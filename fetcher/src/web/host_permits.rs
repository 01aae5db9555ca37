//! One request at a time to a host, with a pause between them. Within this fetcher, requests wait in line for the
//! host's permit; among fetchers, the permit is a lock in Redis.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::Digest;
use shinchaku_shared::time::{Time, milliseconds};
use tokio::sync::{OwnedMutexGuard, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::cache::{Cache, Claim, Entry, Roster};
use crate::lock;

/// How long the lock in Redis outlives a fetcher that has died. A living fetcher keeps extending it.
const HOLD: Duration = Duration::from_secs(6);
const EXTEND_EVERY: Duration = Duration::from_secs(2);
/// How soon a job that is handed back should come again, when nothing better is known.
const RETRY: Duration = Duration::from_secs(1);
const SAVED_KEY: &str = "pauses";

/// Why a request gets no permit.
pub(super) enum Refusal {
    /// Not soon enough; perhaps after this long.
    Later(Duration),
    /// The host's Retry-After runs for this much longer.
    RetryAfter(Duration),
}

pub(super) struct HostPermits {
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    cache: Cache,
}

#[derive(Default)]
pub(super) struct Host {
    line: Arc<tokio::sync::Mutex<()>>,
    /// Held while one of the host's robots.txt files is looked up, so that it is fetched once.
    pub robots: tokio::sync::Mutex<()>,
    waits: Mutex<Waits>,
}

/// The times until which a host is left alone.
#[derive(Clone, Copy, Default)]
struct Waits {
    /// The end of the last request, and the pause that it called for.
    last: Option<(Instant, Duration)>,
    retry_after: Option<Instant>,
}

/// A [`Waits`] for the next process.
#[derive(Serialize, Deserialize)]
struct SavedWaits {
    host: String,
    pause: Time,
    retry_after: Time,
}

impl Host {
    fn pause_left(&self, pause: Duration) -> Duration {
        lock(&self.waits).last.map_or(Duration::ZERO, |(end, owed)| owed.max(pause).saturating_sub(end.elapsed()))
    }

    fn retry_after_left(&self) -> Duration {
        lock(&self.waits).retry_after.map_or(Duration::ZERO, |until| until - Instant::now())
    }

    fn check_retry_after(&self) -> Result<(), Refusal> {
        Some(self.retry_after_left())
            .filter(|left| !left.is_zero())
            .map_or(Ok(()), |left| Err(Refusal::RetryAfter(left)))
    }

    /// When to come back, for a job that cannot wait.
    pub(super) fn retry(&self, pause: Duration) -> Duration {
        self.pause_left(pause).max(RETRY)
    }
}

impl HostPermits {
    pub(super) fn new(cache: Cache) -> HostPermits {
        HostPermits { hosts: Mutex::default(), cache }
    }

    /// The host is remembered for as long as the result is held.
    pub(super) fn host(&self, name: &str) -> Arc<Host> {
        let mut hosts = lock(&self.hosts);
        hosts.get(name).cloned().unwrap_or_else(|| hosts.entry(name.to_owned()).or_default().clone())
    }

    /// Waits until `give_up` at most for the host to be free, and for `pause` to have passed since its last request.
    /// The host's permit comes with one of the `in_flight` permits, none of which is held while waiting for the host.
    pub(super) async fn take<'a>(
        &self,
        name: &str,
        pause: Duration,
        give_up: Instant,
        in_flight: &'a Semaphore,
    ) -> Result<(HostPermit, SemaphorePermit<'a>), Refusal> {
        let host = self.host(name);
        host.check_retry_after()?;
        let place = timeout_at(give_up, host.line.clone().lock_owned()).await;
        let place = place.map_err(|_| Refusal::Later(host.retry(pause)))?;
        host.check_retry_after()?;
        let mut wait = host.pause_left(pause);
        let permit = loop {
            if !wait.is_zero() {
                let end = Instant::now() + wait;
                if end > give_up {
                    return Err(Refusal::Later(wait.max(RETRY)));
                }
                sleep_until(end).await;
            }
            let permit = timeout_at(give_up, in_flight.acquire()).await.ok().and_then(Result::ok);
            let permit = permit.filter(|_| Instant::now() <= give_up).ok_or(Refusal::Later(RETRY))?;
            let Some(redis) = self.cache.shared() else { break permit };
            wait = match redis.claim(name, HOLD + pause).await {
                Claim::Granted => break permit,
                Claim::Busy => Duration::from_millis(fastrand::u64(5..50)),
                Claim::Paused(left) => left,
                Claim::Closed(left) => return Err(Refusal::RetryAfter(left)),
                Claim::Unknown(roster) => match until_own_slot(roster, name, pause, Time::now()) {
                    Duration::ZERO => break permit,
                    wait => wait,
                },
            };
        };
        let (name, cache, extend_at) = (name.to_owned(), self.cache.clone(), Instant::now() + EXTEND_EVERY);
        Ok((HostPermit { name, host, cache, pause, extend_at, _place: place }, permit))
    }

    /// Forgets the hosts that nobody is visiting and whose pause and Retry-After are over.
    pub(super) fn sweep(&self) {
        let mut hosts = lock(&self.hosts);
        hosts.retain(|_, host| {
            Arc::strong_count(host) > 1 || !host.pause_left(HOLD).is_zero() || host.check_retry_after().is_err()
        });
        hosts.shrink_to_fit();
    }

    /// Leaves the pauses that are still running to the next process. Redis has them already.
    pub(super) async fn save(&self) {
        let now = Time::now();
        let saved = |(name, host): (&String, &Arc<Host>)| SavedWaits {
            host: name.clone(),
            pause: now + host.pause_left(Duration::ZERO),
            retry_after: now + host.retry_after_left(),
        };
        let all: Vec<_> = lock(&self.hosts).iter().map(saved).filter(|it| it.pause.max(it.retry_after) > now).collect();
        if let Some(last) = all.iter().map(|it| it.pause.max(it.retry_after)).max()
            && self.cache.shared().is_none()
        {
            self.cache.put(vec![Entry::new(SAVED_KEY.into(), &all, last.since(now))]).await;
        }
    }

    pub(super) async fn restore(&self) {
        for saved in self.cache.get::<Vec<SavedWaits>>(SAVED_KEY.into()).await.unwrap_or_default() {
            let (time, now) = (Time::now(), Instant::now());
            let waits = Waits {
                last: Some((now, saved.pause.since(time))),
                retry_after: Some(now + saved.retry_after.since(time)),
            };
            *lock(&self.host(&saved.host).waits) = waits;
        }
    }
}

/// While Redis is down, the fetchers that knew of each other share a host by the clock. Each in turn has a slot of
/// two pauses, and starts a request only in the first quarter of it.
fn until_own_slot(roster: Roster, host: &str, pause: Duration, now: Time) -> Duration {
    let slot = milliseconds(pause).unsigned_abs().saturating_mul(2);
    if roster.fetchers < 2 || slot == 0 {
        return Duration::ZERO;
    }
    let round = slot.saturating_mul(roster.fetchers as u64);
    let start = (Digest::of(host).0.unsigned_abs() % round + slot.saturating_mul(roster.place as u64)) % round;
    let elapsed = (now.0.unsigned_abs() % round + round - start) % round;
    Duration::from_millis(if elapsed <= slot / 4 { 0 } else { round - elapsed })
}

/// The right to make one request, or those of one rendered page. The pause runs from when it is dropped.
pub(super) struct HostPermit {
    name: String,
    host: Arc<Host>,
    cache: Cache,
    pub pause: Duration,
    /// When the lock in Redis is next extended.
    extend_at: Instant,
    _place: OwnedMutexGuard<()>,
}

impl HostPermit {
    pub(super) fn is_for(&self, host: &str) -> bool {
        self.name == host
    }

    /// Keeps the permit for as long as `request` runs.
    pub(super) async fn during<T>(&mut self, request: impl Future<Output = T>) -> T {
        let Some(redis) = self.cache.shared() else { return request.await };
        let extending = async {
            loop {
                sleep_until(self.extend_at).await;
                redis.extend(&self.name, HOLD + self.pause).await;
                self.extend_at = Instant::now() + EXTEND_EVERY;
            }
        };
        tokio::select! { biased; answer = request => answer, never = extending => never }
    }

    pub(super) async fn end(self, retry_after: Option<Duration>) {
        if let Some(time) = retry_after {
            lock(&self.host.waits).retry_after = Some(Instant::now() + time);
        }
        match (self.cache.shared(), retry_after) {
            (Some(redis), Some(time)) => redis.close(&self.name, time.max(self.pause)).await,
            (Some(redis), None) => redis.release(&self.name, self.pause).await,
            (None, _) => {}
        }
    }
}

impl Drop for HostPermit {
    fn drop(&mut self) {
        lock(&self.host.waits).last = Some((Instant::now(), self.pause));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_redis_no_two_fetchers_start_within_a_pause() {
        let pause = Duration::from_millis(100);
        let wait = |place, now| until_own_slot(Roster { place, fetchers: 3 }, "example.com", pause, Time(now));
        let starts: Vec<_> = (0..2000).flat_map(|now| (0..3).map(move |place| (now, place))).collect();
        assert!(starts.iter().all(|&(now, place)| wait(place, now + milliseconds(wait(place, now))).is_zero()));
        let starts: Vec<_> = starts.into_iter().filter(|&(now, place)| wait(place, now).is_zero()).collect();
        assert!(starts.windows(2).all(|pair| pair[0].1 == pair[1].1 || pair[1].0 - pair[0].0 >= 150));
    }
}
