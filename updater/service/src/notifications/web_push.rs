//! Browsers as recipients.

use shinchaku_notify as notify;
use shinchaku_records::{Channel, PushKeys, VapidKey};
use shinchaku_store as store;
use shinchaku_store::Tx;
use shinchaku_store::notifications::{PushSubscription, Recipient};

use super::Notifications;
use crate::error::{Error, Result};

impl Notifications<'_> {
    /// The key with which a browser subscribes. It is made when it is first asked for, and never changes.
    pub async fn vapid_key(self) -> Result<VapidKey> {
        let mut tx = self.context.store.write().await?;
        let pkcs8 = match store::vapid_key::get(&mut tx).await? {
            Some(pkcs8) => pkcs8,
            None => {
                let pkcs8 = notify::new_vapid_key().map_err(Error::internal)?;
                store::vapid_key::add(&mut tx, pkcs8.clone()).await?;
                pkcs8
            }
        };
        tx.commit().await?;
        Ok(VapidKey { public_key: notify::vapid_public_key(&pkcs8).map_err(Error::internal)? })
    }

    pub(super) async fn checked_subscription(
        self,
        format: Channel,
        keys: Option<PushKeys>,
    ) -> Result<Option<PushSubscription>> {
        let keys = match (format, keys) {
            (Channel::WebPush, Some(keys)) => keys,
            (Channel::WebPush, None) => {
                return Err(Error::invalid("keys: Web Push needs a browser's; subscribe in the console"));
            }
            (_, Some(_)) => return Err(Error::invalid(format!("keys: only Web Push takes them, not {format}"))),
            (_, None) => return Ok(None),
        };
        notify::check_push_keys(&keys).map_err(Error::invalid)?;
        let vapid_key = store::vapid_key::get(&mut self.context.store.read().await?).await?;
        let unbound = || Error::invalid("a browser must subscribe with the key from POST /api/v1/web-push/key");
        Ok(Some(PushSubscription { keys, vapid_key: vapid_key.ok_or_else(unbound)? }))
    }
}

/// A browser that subscribes again changes what it gets, and does not get it twice.
pub(super) async fn remove_earlier(tx: &mut Tx, new: &Recipient) -> Result<()> {
    if new.format != Channel::WebPush {
        return Ok(());
    }
    for earlier in store::notifications::all(tx).await? {
        if earlier.recipient.format == Channel::WebPush && earlier.recipient.url == new.url {
            store::notifications::delete(tx, earlier.id).await?;
        }
    }
    Ok(())
}
