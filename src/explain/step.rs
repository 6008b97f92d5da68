use std::fmt::Debug;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

/// One thing that hosts do to text, with its parameters filled in.
///
/// Parameters may record the noise that a transform adds, and never bytes of a payload.
pub trait Transform: Debug + Send + Sync {
    fn name(&self) -> &'static str;

    /// `None` if the transform cannot, or must not, be applied to this text.
    fn apply(&self, text: &Bytes) -> Option<Bytes>;

    /// For a transform that only adds noise: the text without it. This guides the search and proves
    /// nothing.
    fn undo(&self, _text: &Bytes) -> Option<Bytes> {
        None
    }

    /// Did turning `before` into `after` change the data?
    fn damages(&self, _before: &Bytes, _after: &Bytes) -> bool {
        false
    }

    /// The same transform for a slightly different text, if its parameters hold offsets.
    fn moved(&self, _new_offset: &dyn Fn(usize) -> usize) -> Option<Arc<dyn Transform>> {
        None
    }

    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn detail(&self) -> String;

    fn cause(&self) -> &'static str;

    fn shell(&self) -> Option<String> {
        None
    }

    /// A JSON object.
    fn parameters(&self) -> Value {
        json!({})
    }
}

/// The sorts of step that a diagnosis tells apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Effect {
    Cut,
    FenceRemoved,
    /// The same JSON, written in another way.
    Layout,
    LineEndings,
    #[default]
    Other,
}

/// What the search must know to keep a chain honest, and a diagnosis to read it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    pub effect: Effect,
    /// It may turn `2` into `2.0`, or back.
    pub respells_numbers: bool,
    /// It removes what a model wrote around its payload.
    pub drops_prose: bool,
    /// It adds text that a model could have written. With the above, that would swap one reply's
    /// words for another's.
    pub adds_prose: bool,
    /// It brings any two texts closer, so only an exact replay is evidence of it.
    pub needs_proof: bool,
    /// It may stand twice in a chain.
    pub repeats: bool,
    /// It treats any part of a text as it would the whole, so a sample shows what it will do.
    pub is_local: bool,
}

/// A transform as it was replayed.
#[derive(Clone, Debug)]
pub struct Step {
    transform: Arc<dyn Transform>,
    lossy: bool,
}

impl Step {
    pub(super) fn new(transform: Arc<dyn Transform>, lossy: bool) -> Self {
        Self { transform, lossy }
    }

    pub(super) fn apply(&self, text: &Bytes) -> Option<Bytes> {
        self.transform.apply(text)
    }

    /// Such as `strip-fence`.
    pub fn name(&self) -> &'static str {
        self.transform.name()
    }

    pub fn traits(&self) -> Traits {
        self.transform.traits()
    }

    /// It changed the data of this pair.
    pub fn is_lossy(&self) -> bool {
        self.lossy
    }

    /// A short phrase that is safe to print, such as `indent 2`.
    pub fn detail(&self) -> String {
        self.transform.detail()
    }

    /// What usually does this.
    pub fn cause(&self) -> &'static str {
        self.transform.cause()
    }

    /// A filter from stdin to stdout that does the same. It is safe to print.
    pub fn shell(&self) -> Option<String> {
        self.transform.shell()
    }
}

impl Serialize for Step {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut step = json!({
            "name": self.name(),
            "lossy": self.lossy,
            "detail": self.detail(),
            "cause": self.cause(),
            "shell": self.shell(),
        });
        if let (Some(step), Value::Object(parameters)) = (step.as_object_mut(), self.transform.parameters()) {
            step.extend(parameters);
        }
        step.serialize(serializer)
    }
}
