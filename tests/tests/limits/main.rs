//! No client and no large source takes the server from the others.

mod clients;
mod requests;
