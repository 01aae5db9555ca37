//! Owns the database, and serves the API and the console
