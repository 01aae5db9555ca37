//! The key pair, as PKCS #8, with which all updaters sign Web Push requests.

use crate::sql::{Db, Result, values};
use crate::transaction::Tx;

pub async fn get(db: &mut Db) -> Result<Option<Vec<u8>>> {
    Ok(db.all("SELECT pkcs8 FROM vapid_key", values![], |row| row.get("pkcs8")).await?.pop())
}

pub async fn add(tx: &mut Tx, pkcs8: Vec<u8>) -> Result<()> {
    tx.insert("vapid_key", "id, pkcs8", "", vec![values![1_i64, pkcs8]]).await
}
