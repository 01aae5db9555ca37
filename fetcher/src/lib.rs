//! Talks to watched sites, politely
