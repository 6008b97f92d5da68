//! API responses, streams, log lines and records, opened into views.
