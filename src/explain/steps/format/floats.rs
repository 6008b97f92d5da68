//! Every integer written as a float, by a library that has one type for all numbers.

use bytes::Bytes;

use super::each_value;
use crate::explain::evidence::{Moves, Odds, Unexplained};
use crate::explain::splices::Splices;
use crate::explain::step::{Effect, Traits, Transform};
use crate::json::{Scalar, Visitor, number};
use crate::source::Span;

#[derive(Debug)]
struct IntegersToFloats;

pub fn propose(pair: &Unexplained, moves: &mut Moves) {
    if pair.has_more(b".0") {
        moves.next(Odds::Usual, IntegersToFloats);
    }
}

struct Fractions<'t>(&'t [u8], Splices);

impl Visitor for Fractions<'_> {
    fn scalar(&mut self, scalar: Scalar, span: Span) {
        if scalar == Scalar::Number && number::is_integer(span.of(self.0)) {
            self.1.push(Span::at(span.end), b".0");
        }
    }
}

impl Transform for IntegersToFloats {
    fn name(&self) -> &'static str {
        "integers-to-floats"
    }

    fn apply(&self, text: &Bytes) -> Option<Bytes> {
        let mut fractions = Fractions(text, Splices::default());
        each_value(text, &mut fractions, |_| {})?;
        fractions.1.apply(text)
    }

    fn traits(&self) -> Traits {
        Traits { effect: Effect::Layout, respells_numbers: true, ..Traits::default() }
    }

    fn detail(&self) -> String {
        "every integer given a .0".into()
    }

    fn cause(&self) -> &'static str {
        "a library that holds every number as a double, such as protobuf's Struct or Gson's Map"
    }
}
