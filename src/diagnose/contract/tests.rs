use super::*;
use crate::source::Source;

fn compile(file: &str, tool: Option<&str>) -> Result<Schema, String> {
    Schema::compile(&Source::new("s.json", file.to_owned()), tool, Formats::Noted)
        .map_err(|error| error.to_string())
}

fn check(schema: &str, text: &str) -> SchemaErrors {
    compile(schema, None).unwrap().check(text.as_bytes(), 0, 10)
}

fn errors(schema: &str, text: &str) -> Vec<String> {
    check(schema, text).listed.iter().map(SchemaError::sentence).collect()
}

/// Each row is a schema, a payload that it takes and one that it does not.
fn assert_divides(rows: &[(&str, &str, &str)]) {
    for (schema, good, bad) in rows {
        assert_eq!(errors(schema, good), [""; 0], "{schema} {good}");
        assert_ne!(errors(schema, bad), [""; 0], "{schema} {bad}");
    }
}

#[test]
fn each_error_is_at_its_bytes() {
    let schema = "\u{feff}{\"properties\": {\"a/b\": {\"items\": {\"type\": \"integer\"}}}, \"additionalProperties\": false}";
    let text = r#"{"a/b": 0, "x": 1, "a\/b": [1, "é", {}]}"#;
    let found = check(schema, text).listed.into_iter();
    assert_eq!(
        found
            .map(|error| format!("{} {}", &text[error.span.start..error.span.end], error.sentence()))
            .collect::<Vec<_>>(),
        [
            r#""x": 1 Additional properties are not allowed ('x' was unexpected)"#,
            r#""é" /a~1b/1: "é" is not of type "integer""#,
            r#"{} /a~1b/2: {} is not of type "integer""#,
        ]
    );
}

#[test]
fn what_cannot_be_judged_does_not_pass() {
    assert_eq!(errors("{}", r#"{"a": [1, NaN]}"#), ["/a/1: not validated: NaN is not JSON"]);
    assert_eq!(errors("{}", "1e99999999999"), ["not validated: 1e99999999999 has too long an exponent"]);
    let recursive = r##"{"items": {"$ref": "#"}}"##;
    assert_eq!(errors(recursive, &("[".repeat(128) + &"]".repeat(128))), [""; 0]);
    assert!(errors(recursive, &"[".repeat(100_000))[0].ends_with("the limit of 128 levels"));
}

#[test]
fn errors_past_the_limit_are_counted() {
    for schema in [r#"{"items": false}"#, r##"{"items": {"$ref": "#/$defs/no"}, "$defs": {"no": false}}"##] {
        let found = compile(schema, None).unwrap().check(b"[1, 2, 3]", 0, 2);
        let pointers: Vec<_> = found.listed.iter().map(|error| error.pointer.as_str()).collect();
        assert_eq!((pointers, found.total), (vec!["/0", "/1"], 3));
    }
}

#[test]
fn a_bad_schema_gets_one_line() {
    for (schema, start) in [
        ("{", "the schema is not JSON: EOF"),
        (r#"{"type": "text"}"#, "not a valid schema at /type: "),
        (r#"{"$ref": "urn:elsewhere"}"#, "a reference does not resolve inside the schema"),
        (r##"{"anyOf": [{"$ref": "#"}]}"##, "references lead in a circle"),
        (r#"{"city": "Oslo", "n": 3}"#, "this is no schema"),
        (r#"{"name": "Ada", "description": "a payload"}"#, "this is no schema"),
        (r#"{"name": "w", "parameters": {"city": {"type": "str"}}}"#, "this is no schema"),
        (r#"{"$defs": {"A": {"type": "object"}}}"#, "this schema only has definitions"),
        (r#"{"title": "T", "definitions": {"A": {"type": "object"}}}"#, "this schema only has definitions"),
        (r#"[{"name": "Ada"}]"#, "not a valid schema"),
    ] {
        let error = compile(schema, None).unwrap_err();
        assert!(error.starts_with(&format!("s.json: {start}")), "{error}");
    }
    for harmless in ["{}", "true", r#"{"description": "anything"}"#] {
        assert_eq!(errors(harmless, "1"), [""; 0]);
    }
}

#[test]
fn every_vendors_definition_opens() {
    let definitions = [
        r#"{"name": "w", "description": "d", "input_schema": S}"#,
        r#"{"type": "function", "function": {"name": "w", "parameters": S, "strict": true}}"#,
        r#"[{"type": "function", "name": "w", "parameters": S, "required": ["n"]}]"#,
        r#"{"type": "json_schema", "json_schema": {"name": "w", "schema": S}}"#,
        r#"{"model": "m", "messages": [], "response_format": {"type": "json_object", "schema": S}}"#,
        r#"{"text": {"format": {"type": "json_schema", "name": "w", "schema": S}}}"#,
        r#"{"model": "m", "format": S}"#,
        r#"{"tools": [{"function_declarations": [{"name": "w", "parameters": S}]}]}"#,
        r#"{"generationConfig": {"responseSchema": S}}"#,
        r#"{"id": 1, "result": {"tools": [{"name": "w", "outputSchema": {}, "inputSchema": S}]}}"#,
        r#"{"toolSpec": {"name": "w", "inputSchema": {"json": S}}}"#,
    ];
    for definition in definitions {
        let file = definition.replace(": S", r#": {"type": "object", "required": ["n"]}"#);
        assert_divides(&[(&file, r#"{"n": 1}"#, r#"{"town": 5}"#)]);
    }
    assert_divides(&[
        (r#"{"type": "json_object"}"#, "{}", "[]"),
        (r#"{"type": "function", "function": {"name": "ping"}}"#, "{}", "[]"),
        (r#"{"type": "array", "parameters": {"type": "object"}}"#, "[]", "{}"),
    ]);
}

#[test]
fn one_of_several_tools_is_chosen_by_name() {
    let file = r#"[{"name": "get", "parameters": {"required": ["id"]}}, {"name": "put", "parameters": {}}]"#;
    let total = |tool| compile(file, tool).map(|schema| schema.check(b"{}", 0, 1).total);
    assert_eq!([total(Some("get")), total(Some("put"))], [Ok(1), Ok(0)]);
    assert_eq!(total(None).unwrap_err(), "s.json: it holds 2 definitions; choose one with --tool: get, put");
    assert_eq!(total(Some("cut")).unwrap_err(), "s.json: no tool is named cut; it defines get, put");
    assert!(compile(r#"{"type": "object"}"#, Some("get")).is_ok());
}

#[test]
fn dialects_mean_what_their_vendors_mean() {
    assert_divides(&[
        (
            r#"{"type": "OBJECT", "properties": {"type": {"type": "STRING", "nullable": true}}}"#,
            r#"{"type": null}"#,
            r#"{"type": 1}"#,
        ),
        (r#"{"type": "string", "enum": ["a"], "nullable": true}"#, "null", r#""b""#),
        (r##"{"$ref": "#/$defs/n", "nullable": true, "$defs": {"n": {"type": "int"}}}"##, "null", "1.5"),
        (
            r#"{"type": "dict", "properties": {"a": {"type": "list", "items": {"type": "float"}}}}"#,
            r#"{"a": [1]}"#,
            r#"{"a": ["1"]}"#,
        ),
        (r#"{"type": "Optional[List[Tuple[int, str]]]"}"#, "null", "1"),
        (r#"{"type": "str, optional"}"#, r#""a""#, "1"),
        (r#"{"items": {"type": "any"}, "type": ["ARRAY", "list"]}"#, "[1, null]", "1"),
        (
            r#"{"type": "ARRAY", "min_items": "1", "enum": null, "items": {"any_of": [{"type": "BOOLEAN"}]}}"#,
            "[true]",
            "[]",
        ),
        (r#"{"type": "INTEGER", "enum": ["101", "201"]}"#, "101", "102"),
        (
            r#"{"properties": {"a": {"required": true}, "b": {"required": false}}}"#,
            r#"{"a": 1}"#,
            r#"{"b": 1}"#,
        ),
        (r#"{"minimum": 0, "exclusiveMinimum": true}"#, "1", "0"),
        (
            r#"{"const": {"type": "STRING", "x": null}}"#,
            r#"{"type": "STRING", "x": null}"#,
            r#"{"type": "string"}"#,
        ),
    ]);
}

#[test]
fn numbers_are_exact() {
    const DRAFT_4: &str = r#"{"$schema": "http://json-schema.org/draft-04/schema#", "maximum": 1e30, "exclusiveMaximum": true}"#;
    assert_divides(&[
        (r#"{"const": 12345678901234567890123}"#, "1234567890123456789012.30e1", "12345678901234567890124"),
        (r#"{"enum": [0.1, 1e18]}"#, "1000000000000000000", "0.10000000000000001"),
        (r#"{"type": "integer"}"#, "1e999", "1.00000000000000000001"),
        (r#"{"maximum": 1}"#, "0.99999999999999999999", "1.00000000000000000001"),
        (r#"{"minimum": -1e40}"#, "-1e39", "-1.00000000000000000001e40"),
        (r#"{"exclusiveMinimum": 0}"#, "1e-999", "-1e-999"),
        (r#"{"multipleOf": 3}"#, "300000000000000000000003", "300000000000000000000004"),
        (r#"{"multipleOf": 0.01}"#, "19.99", "19.990000000000000001"),
        (r#"{"uniqueItems": true}"#, "[1e30, 1000000000000000000000000000001]", "[1e30, 10e29]"),
        (DRAFT_4, "999999999999999999999999999999", "1e30"),
    ]);
    assert_eq!(errors(r#"{"enum": [1e400, 2]}"#, "3"), ["3 is not one of 1e400 or 2"]);
    assert_eq!(
        errors(r#"{"items": {"maximum": 5}}"#, "[1e400]"),
        ["/0: 1e400 is greater than the maximum of 5"]
    );
}

#[test]
fn a_format_is_a_note_until_it_is_binding() {
    let (schema, text) = (r#"{"items": {"format": "date-time"}}"#, r#"["next Tuesday"]"#);
    let noted = check(schema, text);
    let binding =
        Schema::from_json(schema.as_bytes(), Formats::Binding).unwrap().check(text.as_bytes(), 0, 10);
    assert_eq!((noted.total, binding.total), (0, 1));
    assert_eq!(noted.notes, binding.listed);
    assert_eq!(noted.notes[0].sentence(), r#"/0: "next Tuesday" is not a "date-time""#);
    assert_eq!(check(schema, r#"["2026-01-02T03:04:05Z"]"#).notes, []);
}

#[test]
fn a_schema_that_recurs_in_several_branches_names_the_innermost_fault() {
    let branch = |op: &str| {
        format!(
            r#"{{"type": "object", "properties": {{"args": {{"items": REF}}, "op": {{"const": "{op}"}}}}}}"#
        )
    };
    let choice = format!(r#"[{}, {}, {}, {{"type": "string"}}]"#, branch("and"), branch("or"), branch("not"));
    let twice = format!("[{0}, {0}]", branch("not"));
    let payload = r#"{"op": "not", "args": ["#.repeat(60) + "5" + &"]}".repeat(60);
    let frames = [
        (r##"{"$defs": {"e": {BODY}}, "$ref": "#/$defs/e"}"##, r##"{"$ref": "#/$defs/e"}"##),
        (r#"{"$schema": "http://json-schema.org/draft-07/schema#", BODY}"#, r##"{"$ref": "#"}"##),
        (r#"{"$ref": "urn:e", "$defs": {"a b": {"$id": "urn:e", BODY}}}"#, r##"{"$ref": "#"}"##),
        (r#"{"$dynamicAnchor": "e", BODY}"#, r##"{"$dynamicRef": "#e"}"##),
    ];
    for (keyword, branches) in [("anyOf", &choice), ("oneOf", &choice), ("allOf", &twice)] {
        for (frame, reference) in frames {
            let schema =
                frame.replace("BODY", &format!("\"{keyword}\": {branches}")).replace("REF", reference);
            assert_eq!(check(&schema, &payload).listed[0].pointer, "/args/0".repeat(60), "{schema}");
        }
    }
}

#[test]
fn of_a_choice_only_a_branch_that_was_plainly_meant_is_blamed() {
    let schema = r##"{"anyOf": [{"$ref": "#/$defs/cat"}, {"$ref": "#/$defs/dog"}, {"type": "null"}], "$defs": {
        "cat": {"type": "object", "properties": {"kind": {"const": "cat"}, "lives": {"type": "integer"}}},
        "dog": {"type": "object", "properties": {"kind": {"const": "dog"}}, "required": ["name"]}}}"##;
    assert_eq!(
        errors(schema, r#"{"kind": "cat", "lives": "9"}"#),
        [r#"/lives: "9" is not of type "integer""#]
    );
    assert_eq!(errors(schema, r#"{"kind": "dog"}"#), [r#""name" is a required property"#]);
    assert!(errors(schema, r#"{"kind": "eel"}"#)[0].ends_with("listed in the 'anyOf' keyword"));
}

#[test]
fn a_value_too_large_to_search_for_a_wrong_shape_says_so() {
    let text = vec![b'1'; 17 << 20];
    let found = misfits::misfits(&[], &text, crate::source::Span::new(0, text.len()));
    assert_eq!(found.limit, Some(crate::source::Limit::ShapeTrials));
}
