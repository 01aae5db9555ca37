//! Prints one of the API's lists.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::client::List;
use crate::terminal::{Table, Terminal};

/// Prints the items as the server wrote them, so that fields of a newer server pass through.
pub(super) async fn print_json(list: &mut List<'_>, terminal: &mut Terminal) -> Result<()> {
    while !terminal.is_closed()
        && let Some(page) = list.next::<Box<RawValue>>().await?
    {
        page.iter().for_each(|item| terminal.json(item));
    }
    Ok(())
}

/// Prints JSON lines or a table. `empty` says what to do when there is nothing to list.
pub(super) async fn print<T: DeserializeOwned>(
    mut list: List<'_>,
    terminal: &mut Terminal,
    table: fn(&[T]) -> Table,
    empty: &str,
) -> Result<()> {
    if terminal.wants_json() {
        return print_json(&mut list, terminal).await;
    }
    match list.all().await?.as_slice() {
        [] => terminal.note(empty),
        items => terminal.table(&table(items)),
    }
    Ok(())
}
