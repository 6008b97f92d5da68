//! What real extractors, parsers and frameworks do with a text.
