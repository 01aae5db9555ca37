//! One request at a time to a host, with a pause between them: in line within this fetcher, by a lock in Redis among
//! fetchers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shinchaku_shared::ids::Digest;
use shinchaku_shared::time::{Time, milliseconds};
use tokio::sync::{OwnedMutexGuard, Semaphore, SemaphorePermit};
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use crate::cache::{Cache, Claim, Entry, Roster};
use crate::lock;

/// How long a turn outlives a fetcher that has died. A living one extends it.
const HOLD: Duration = Duration::from_secs(6);
const EXTEND_EVERY: Duration = Duration::from_secs(2);
/// How soon a job that is handed back should come again, when nothing better is known.
const RETRY: Duration = Duration::from_secs(1);
const SAVED_KEY: &str = "pauses";

/// Why a request gets no turn.
pub(super) enum Refusal {
    /// Not soon enough; perhaps after this long.
    Later(Duration),
    /// The host's Retry-After runs for this much longer.
    Closed(Duration),
}

pub(super) struct Turns {
    hosts: Mutex<HashMap<String, Arc<Host>>>,
    cache: Cache,
}

#[derive(Default)]
pub(super) struct Host {
    line: Arc<tokio::sync::Mutex<()>>,
    /// Held while one of the host's robots.txt files is looked up, so that it is fetched once.
    pub robots: tokio::sync::Mutex<()>,
    rest: Mutex<Rest>,
}

/// The times until which a host is left alone.
#[derive(Clone, Copy, Default)]
struct Rest {
    /// The end of the last request, and the pause that it called for.
    last: Option<(Instant, Duration)>,
    closed: Option<Instant>,
}

/// A [`Rest`] for the next process.
#[derive(Serialize, Deserialize)]
struct SavedRest {
    host: String,
    paused: Time,
    closed: Time,
}

impl Host {
    fn pause_left(&self, pause: Duration) -> Duration {
        lock(&self.rest).last.map_or(Duration::ZERO, |(end, owed)| owed.max(pause).saturating_sub(end.elapsed()))
    }

    fn closed_for(&self) -> Duration {
        lock(&self.rest).closed.map_or(Duration::ZERO, |until| until - Instant::now())
    }

    fn check_open(&self) -> Result<(), Refusal> {
        Some(self.closed_for()).filter(|left| !left.is_zero()).map_or(Ok(()), |left| Err(Refusal::Closed(left)))
    }

    /// When to come back, for one who cannot wait.
    pub(super) fn retry(&self, pause: Duration) -> Duration {
        self.pause_left(pause).max(RETRY)
    }
}

impl Turns {
    pub(super) fn new(cache: Cache) -> Turns {
        Turns { hosts: Mutex::default(), cache }
    }

    /// Each holder of the result counts as one of the host's visitors.
    pub(super) fn host(&self, name: &str) -> Arc<Host> {
        let mut hosts = lock(&self.hosts);
        hosts.get(name).cloned().unwrap_or_else(|| hosts.entry(name.to_owned()).or_default().clone())
    }

    /// Waits until `give_up` at most for the host to be free, and for `pause` to have passed since its last request.
    /// The turn comes with one of the `in_flight` permits, none of which is held while waiting for the host.
    pub(super) async fn take<'a>(
        &self,
        name: &str,
        pause: Duration,
        give_up: Instant,
        in_flight: &'a Semaphore,
    ) -> Result<(Turn, SemaphorePermit<'a>), Refusal> {
        let host = self.host(name);
        host.check_open()?;
        let place = timeout_at(give_up, host.line.clone().lock_owned()).await;
        let place = place.map_err(|_| Refusal::Later(host.retry(pause)))?;
        host.check_open()?;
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
                Claim::Closed(left) => return Err(Refusal::Closed(left)),
                Claim::Unknown(roster) => match until_own_slot(roster, name, pause, Time::now()) {
                    Duration::ZERO => break permit,
                    wait => wait,
                },
            };
        };
        Ok((Turn { name: name.to_owned(), host, cache: self.cache.clone(), pause, _place: place }, permit))
    }

    /// Forgets the hosts that nobody is visiting and that have had their rest.
    pub(super) fn sweep(&self) {
        let mut hosts = lock(&self.hosts);
        hosts.retain(|_, host| {
            Arc::strong_count(host) > 1 || !host.pause_left(HOLD).is_zero() || host.check_open().is_err()
        });
        hosts.shrink_to_fit();
    }

    /// Leaves the pauses that are still running to the next process. Redis has them already.
    pub(super) async fn save(&self) {
        let now = Time::now();
        let saved = |(name, host): (&String, &Arc<Host>)| SavedRest {
            host: name.clone(),
            paused: now + host.pause_left(Duration::ZERO),
            closed: now + host.closed_for(),
        };
        let rests: Vec<_> = lock(&self.hosts).iter().map(saved).filter(|it| it.paused.max(it.closed) > now).collect();
        if let Some(last) = rests.iter().map(|rest| rest.paused.max(rest.closed)).max()
            && self.cache.shared().is_none()
        {
            self.cache.put(vec![Entry::new(SAVED_KEY.into(), &rests, last.since(now))]).await;
        }
    }

    pub(super) async fn restore(&self) {
        for saved in self.cache.get::<Vec<SavedRest>>(SAVED_KEY.into()).await.unwrap_or_default() {
            let (time, now) = (Time::now(), Instant::now());
            let rest =
                Rest { last: Some((now, saved.paused.since(time))), closed: Some(now + saved.closed.since(time)) };
            *lock(&self.host(&saved.host).rest) = rest;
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

/// The right to make one request. The pause runs from when it is dropped.
pub(super) struct Turn {
    name: String,
    host: Arc<Host>,
    cache: Cache,
    pub pause: Duration,
    _place: OwnedMutexGuard<()>,
}

impl Turn {
    /// Keeps the turn for as long as `request` runs.
    pub(super) async fn during<T>(&self, request: impl Future<Output = T>) -> T {
        let Some(redis) = self.cache.shared() else { return request.await };
        let extending = async {
            loop {
                sleep(EXTEND_EVERY).await;
                redis.extend(&self.name, HOLD + self.pause).await;
            }
        };
        tokio::select! { biased; answer = request => answer, never = extending => never }
    }

    pub(super) async fn end(self, retry_after: Option<Duration>) {
        if let Some(time) = retry_after {
            lock(&self.host.rest).closed = Some(Instant::now() + time);
        }
        match (self.cache.shared(), retry_after) {
            (Some(redis), Some(time)) => redis.close(&self.name, time.max(self.pause)).await,
            (Some(redis), None) => redis.release(&self.name, self.pause).await,
            (None, _) => {}
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        lock(&self.host.rest).last = Some((Instant::now(), self.pause));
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
