//! Scores a repairer on fixtures.
