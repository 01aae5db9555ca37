//! The open connections, and since when the server has been waiting for each one's client.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until, timeout};

/// A client that has kept the server waiting for less than this never loses its place to a new one.
const LEAST_PATIENCE: Duration = Duration::from_secs(1);
const LOOK_FOR_ROOM_EVERY: Duration = Duration::from_millis(50);

pub(super) struct Clients {
    places: Arc<Semaphore>,
    most: usize,
    open: Mutex<Vec<Weak<Client>>>,
}

/// The other end of one connection.
pub(super) struct Client {
    state: Mutex<State>,
    evicted: Notify,
    _place: OwnedSemaphorePermit,
}

struct State {
    /// How many requests are being handled, less those whose handler waits for more of the body.
    busy_handlers: isize,
    last_progress: Instant,
    was_answered: bool,
}

/// Counts a request as being handled, until it is dropped.
pub(super) struct Handling(Arc<Client>);

/// Counts a handler as waiting for the client, until it is dropped.
pub(super) struct Awaiting(Arc<Client>);

impl Clients {
    pub(super) fn new(most: usize) -> Clients {
        Clients { places: Arc::new(Semaphore::new(most)), most, open: Mutex::default() }
    }

    /// Waits for a place. While there is none, it hangs up on the clients that have kept the server waiting longest.
    pub(super) async fn admit(&self) -> Arc<Client> {
        let place = loop {
            if self.places.available_permits() == 0 {
                self.evict();
            }
            if let Ok(Ok(place)) = timeout(LOOK_FOR_ROOM_EVERY, self.places.clone().acquire_owned()).await {
                break place;
            }
        };
        let state = State { busy_handlers: 0, last_progress: Instant::now(), was_answered: false };
        let client = Arc::new(Client { state: Mutex::new(state), evicted: Notify::new(), _place: place });
        let mut open = locked(&self.open);
        if open.len() >= 2 * self.most {
            open.retain(|client| client.strong_count() > 0);
        }
        open.push(Arc::downgrade(&client));
        client
    }

    /// Those that have never finished a request go first.
    fn evict(&self) {
        let open: Vec<_> = locked(&self.open).iter().filter_map(Weak::upgrade).collect();
        let ranked = open.iter().filter_map(|client| {
            let since = client.awaited_since().filter(|since| since.elapsed() >= LEAST_PATIENCE)?;
            Some(((locked(&client.state).was_answered, since), client))
        });
        if let Some((_, client)) = ranked.min_by_key(|(rank, _)| *rank) {
            client.evicted.notify_one();
        }
    }
}

impl Client {
    pub(super) fn note_progress(&self) {
        locked(&self.state).last_progress = Instant::now();
    }

    pub(super) fn handle(self: &Arc<Self>) -> Handling {
        locked(&self.state).busy_handlers += 1;
        Handling(self.clone())
    }

    pub(super) fn await_body(self: &Arc<Self>) -> Awaiting {
        locked(&self.state).busy_handlers -= 1;
        Awaiting(self.clone())
    }

    /// `None` while it is the client who waits for the server.
    fn awaited_since(&self) -> Option<Instant> {
        let state = locked(&self.state);
        (state.busy_handlers <= 0).then_some(state.last_progress)
    }

    /// Returns when the client has kept the server waiting for `patience`, or its place is needed.
    pub(super) async fn is_given_up(&self, patience: Duration) {
        let overdue = async {
            loop {
                match self.awaited_since() {
                    Some(since) if since.elapsed() >= patience => return,
                    Some(since) => sleep_until(since + patience).await,
                    None => sleep_until(Instant::now() + patience.min(LEAST_PATIENCE)).await,
                }
            }
        };
        tokio::select! { () = overdue => {}, () = self.evicted.notified() => {} }
    }
}

impl Drop for Handling {
    fn drop(&mut self) {
        let mut state = locked(&self.0.state);
        *state = State { busy_handlers: state.busy_handlers - 1, last_progress: Instant::now(), was_answered: true };
    }
}

impl Drop for Awaiting {
    fn drop(&mut self) {
        locked(&self.0.state).busy_handlers += 1;
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
