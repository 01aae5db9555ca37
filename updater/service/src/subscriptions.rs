//! Beginning and ending a source's WebSub subscription. `websub` then tells the hub.

use shinchaku_rules::websub::Resubscription;
use shinchaku_store as store;
use shinchaku_store::Tx;
use shinchaku_store::subscriptions::Subscription;

use crate::error::Result;
use crate::folder::random_secret;

pub(crate) async fn resubscribe(tx: &mut Tx, change: Resubscription) -> Result<()> {
    if change.unsubscribe {
        store::subscriptions::unsubscribe(tx, change.source).await?;
    }
    let Some(hub) = change.subscribe else { return Ok(()) };
    let subscription = Subscription {
        key: random_secret()?,
        source: change.source,
        allow_private: change.allow_private,
        hub: hub.url,
        topic: hub.topic,
        secret: random_secret()?,
        wanted: true,
        public_url: None,
        due_at: tx.now,
        attempts: 0,
    };
    Ok(store::subscriptions::put(tx, vec![subscription]).await?)
}
