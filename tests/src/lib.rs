//! End-to-end, fault and compose tests, and their fake web
