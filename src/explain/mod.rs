//! Transforms that turn one file into another: their search and replay.
