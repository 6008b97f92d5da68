//! Byte alignment of two files.
