//! What a person hands to a command: files, standard input and typed addresses.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use shinchaku_shared::message::Access;
use shinchaku_shared::{address, guard};

use crate::error::Fault;

/// Reads a file, or standard input for `-`, and stops after `at_most` bytes.
pub(crate) fn read_start(path: &Path, at_most: usize) -> Result<Vec<u8>, Fault> {
    let read = |source: &mut dyn Read| {
        let mut bytes = Vec::new();
        source.take(at_most as u64).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = match path.to_str() {
        Some("-") => read(&mut io::stdin()),
        _ => File::open(path).and_then(|mut file| read(&mut file)),
    };
    bytes.map_err(|error| {
        let reason = if error.kind() == io::ErrorKind::NotFound { "not_found" } else { "unreadable" };
        Fault::new(reason, format!("cannot read {}: {error}", path.display()))
    })
}

/// Reads all of a file. `setting` names the flag that raises `limit`.
pub(crate) fn read(path: &Path, limit: usize, setting: &str) -> Result<Vec<u8>, Fault> {
    let bytes = read_start(path, limit.saturating_add(1))?;
    if bytes.len() > limit {
        let size = shinchaku_shared::figures::size(limit as u64);
        return Err(Fault::new("too_large", format!("{} is over the limit of {size} ({setting})", path.display())));
    }
    Ok(bytes)
}

/// Whether the text is a URL on a private host, which a person allows by typing it.
pub(crate) fn is_private(typed: &str) -> bool {
    // A notification's address may have a scheme that is not the web's.
    let url = address::parse(typed).ok().or_else(|| {
        let other = url::Url::parse(typed.trim()).ok()?;
        address::parse(&format!("http://{}", other.host_str()?)).ok()
    });
    url.is_some_and(|url| guard::is_typed_private(&url))
}

/// The rights of a request to a URL that a person has typed.
pub(crate) fn access(typed: &str) -> Result<Access, Fault> {
    let home = address::parse(typed).map_err(Fault::invalid)?;
    Ok(Access { allow_private: guard::is_typed_private(&home), ..Access::plain(home) })
}
