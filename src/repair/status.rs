use std::fmt;

use serde::{Serialize, Serializer};

/// Where a value came from, or where it went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Extended,
    Invented,
    Dropped,
    Altered,
    Moved,
    Unfinished,
    Normalized,
    Kept,
}

impl Status {
    /// What needs a decision comes first.
    pub const ALL: [Self; 8] = [
        Self::Extended,
        Self::Invented,
        Self::Dropped,
        Self::Altered,
        Self::Moved,
        Self::Unfinished,
        Self::Normalized,
        Self::Kept,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Extended => "extended",
            Self::Invented => "invented",
            Self::Dropped => "dropped",
            Self::Altered => "altered",
            Self::Moved => "moved",
            Self::Unfinished => "unfinished",
            Self::Normalized => "normalized",
            Self::Kept => "kept",
        }
    }

    pub fn is_made_up(self) -> bool {
        self <= Self::Invented
    }

    pub fn is_unfaithful(self) -> bool {
        self <= Self::Moved
    }

    pub fn needs_decision(self) -> bool {
        self <= Self::Unfinished
    }
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ReviewVerdict {
    Faithful,
    Incomplete,
    /// It takes one of several readings that fit.
    Ambiguous,
    Unfaithful,
    Invalid,
}

impl ReviewVerdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Faithful => "faithful",
            Self::Incomplete => "incomplete",
            Self::Ambiguous => "ambiguous",
            Self::Unfaithful => "unfaithful",
            Self::Invalid => "invalid",
        }
    }
}

macro_rules! shown_by_name {
    ($($type:ty),*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(self.name())
            }
        }
    )*};
}

shown_by_name!(Status, ReviewVerdict);
