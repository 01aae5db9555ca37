//! WebSub (a W3C recommendation), as a subscriber.
//!
//! A poll notes the hub that a source names, whether or not `PUBLIC_URL` is set. Where it is, `hubs` asks for the
//! subscriptions that are due, and `callback` answers the hubs.

mod callback;
mod hubs;

use std::time::Duration;

use shinchaku_rules::model::Hub;
use shinchaku_store as store;
use shinchaku_store::Tx;
use shinchaku_store::subscriptions::Subscription;

pub use self::callback::Intent;
use crate::context::Context;
use crate::error::Result;

/// The lease that we ask for. The hub decides.
const LEASE: Duration = Duration::from_hours(10 * 24);

/// Talking to hubs.
#[derive(Clone, Copy)]
pub struct WebSub<'a> {
    context: &'a Context,
}

impl<'a> WebSub<'a> {
    pub fn new(context: &'a Context) -> Self {
        WebSub { context }
    }
}

/// Changes what a source shows of its hub.
async fn update_hub(tx: &mut Tx, subscription: &Subscription, change: impl FnOnce(&mut Hub)) -> Result<()> {
    let mut target = store::targets::root(tx, subscription.source).await?;
    let Some(hub) = target.state.hub.as_mut().filter(|_| subscription.wanted) else { return Ok(()) };
    change(hub);
    Ok(store::targets::put(tx, vec![target]).await?)
}
