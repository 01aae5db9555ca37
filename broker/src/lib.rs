//! Keeps the fetchers fed with due sources
