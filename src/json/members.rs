//! A look at an object's own keys that builds no tree, and can stop early.

use super::{skip_whitespace, strict, string};

/// The keys of the object at `start`, as they are spelled, up to its end or its first fault.
/// A value is scanned only when the key after it is asked for.
pub fn keys_of(text: &[u8], start: usize) -> impl Iterator<Item = &[u8]> {
    let after = move |mark: u8, at: usize| {
        let at = skip_whitespace(text, at);
        (text.get(at) == Some(&mark)).then_some(at + 1)
    };
    let mut last_key_end = None;
    std::iter::from_fn(move || {
        let at = match last_key_end {
            None => after(b'{', start)?,
            Some(end) => after(b',', strict::value(text, after(b':', end)?, &mut ()).ok()?)?,
        };
        let body = after(b'"', at)?;
        let end = string::scan(text, body - 1).ok()?;
        last_key_end = Some(end);
        Some(&text[body..end - 1])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_objects_own_keys_are_given() {
        let keys = |text: &'static str| Vec::from_iter(keys_of(text.as_bytes(), 0));
        assert_eq!(keys(r#" {"a": {"x": 1}, "b" : [{"y": 2}]} {"z": 3}"#), [b"a", b"b"]);
        assert_eq!(keys(r#"{"a": 1, "b": tru, "c": 2}"#), [b"a", b"b"]);
        assert!(keys(r#"[{"a": 1}]"#).is_empty() && keys("{}").is_empty());
    }
}
