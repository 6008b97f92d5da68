//! The built-in repairer, and where each value of a repair came from.
