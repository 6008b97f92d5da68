//! Many transcripts, counted.
