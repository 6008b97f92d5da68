use crate::transcript::tests::{check, opened, summary, unread};

const GOOD: &str = "10:00:01 INFO reply='{\"a\": 1}'\n";
const BAD: &str = "10:00:02 INFO reply='{\"a\": 2,}'\n";

/// Each part as `speaker: text`.
fn said(log: impl AsRef<[u8]>) -> Vec<String> {
    let parts = opened(log).into_iter().flat_map(|opened| opened.parts);
    parts.map(|part| format!("{}: {}", part.speaker.name(), String::from_utf8_lossy(part.text()))).collect()
}

#[test]
fn one_odd_line_never_derails_a_log() {
    let odd_lines: [&[u8]; 12] = [
        b"Traceback (most recent call last):\n  File \"a.py\"\n    x = {\"ok\": json.loads('{\"b\": %s}')}\nKeyError: 'b'\n",
        b"=== worker {3} [ready] ===\n\nVersion 2.1, all rights reserved.\n",
        b"{\"b\": 1}\n",
        b"{\n  \"b\": 1\n}\n",
        b"10:00:01 DEBUG config: {\n  'b': 1,\n}\n",
        b"10:00:01 DEBUG open {\n",
        b"10:00:01 DEBUG state {'b': [1,\n",
        b"10:00:01 INFO it's 'open\n",
        b"```\n",
        b"\x1b[2K\x1b[32mready\x1b[0m\n",
        b"\xff\x00\x81 caf\xe9\n",
        b"10:00:01 INFO n\xb01\n",
    ];
    for odd in odd_lines {
        for place in 0..3 {
            let mut lines = vec![GOOD.as_bytes(), BAD.as_bytes()];
            lines.insert(place, odd);
            // A text that opens with a fence is a model's.
            if place > 0 || odd != b"```\n" {
                let log = lines.concat();
                let is_pasted_error = place == 0 && odd.starts_with(b"Traceback");
                let mut replies = said(&log);
                replies.drain(..usize::from(is_pasted_error));
                assert_eq!(
                    replies,
                    ["unknown: {\"a\": 1}", "unknown: {\"a\": 2,}"],
                    "{}",
                    log.escape_ascii()
                );
            }
        }
    }
}

#[test]
fn colour_codes_are_the_loggers() {
    let log = "\x1b[32m10:00:01\x1b[0m INFO reply=\x1b[92m'{\x1b[1m\"a\"\x1b[0m: 1,}'\x1b[0m\n";
    assert_eq!(said(log), ["unknown: {\"a\": 1,}"]);
}

#[test]
fn a_label_says_whose_text_it_is() {
    let after_a_reply =
        |lines: &str| said(format!("{GOOD}10:00:02 INFO {lines}\n10:00:03 INFO done\n")).split_off(1);
    let cases: [(&str, &[&str]); 43] = [
        (r#"response (user): {"a": 2,}"#, &[r#"unknown: {"a": 2,}"#]),
        (
            r#"reply: here it is for your request: {"a": 2,}"#,
            &[r#"unknown: here it is for your request: {"a": 2,}"#],
        ),
        (r#"response: status 200 in 35 ms from cache {"a": 2}"#, &[r#"unknown: {"a": 2}"#]),
        (r#"reply: {"a": 2} Saved to the database."#, &[r#"unknown: {"a": 2}"#]),
        (r#"extract_user returned: {"a": 2,}"#, &[r#"unknown: {"a": 2,}"#]),
        (r#"LLM for user said: {"a": 2,}"#, &[r#"unknown: {"a": 2,}"#]),
        (r#"askUser replied: {"a": 2,}"#, &[r#"unknown: {"a": 2,}"#]),
        (r#"Expected output (example): {"a": <int>}"#, &[]),
        (r#"Waiting for response: retrying the same call with this prompt: {"a": <int>}"#, &[]),
        (
            r#"reply: here is the JSON you asked for: {"a": 2}"#,
            &[r#"unknown: here is the JSON you asked for: {"a": 2}"#],
        ),
        (r#"reply: {"a": 2} Hope this helps!"#, &[r#"unknown: {"a": 2} Hope this helps!"#]),
        (r#"reply: {"a": 2} Took 3 ms"#, &[r#"unknown: {"a": 2}"#]),
        ("reply: {\"a\": 2}\n\n**Note:** a guess", &["unknown: {\"a\": 2}\n\n**Note:** a guess"]),
        (
            r#"reply: OK, here it is for your request: {"a": 2}"#,
            &[r#"unknown: OK, here it is for your request: {"a": 2}"#],
        ),
        (r#"response: Status code was 200, raw: {"a": 2}"#, &[r#"unknown: {"a": 2}"#]),
        (r#"Invalid config: Falling back to the default schema: {"a": <int>}"#, &[]),
        (r#"user said: {"a": <int>}"#, &[]),
        (r#"LLM response [req-12]: {"a": 2}"#, &[r#"unknown: {"a": 2}"#]),
        (r#"Response for item 7 (gpt-4o): {"a": 2}"#, &[r#"unknown: {"a": 2}"#]),
        (r#"Response to user request: {"a": 2}"#, &[r#"unknown: {"a": 2}"#]),
        (
            "reply: {\"a\": 2}\n\nHope this helps!\nTraceback (most recent call last):",
            &["unknown: {\"a\": 2}\n\nHope this helps!"],
        ),
        (r#"Raw response: Here is the JSON: {"a": 2,}"#, &[r#"unknown: Here is the JSON: {"a": 2,}"#]),
        (
            "reply: Sure! It is for your request:\n```json\n[1,]\n```",
            &["unknown: Sure! It is for your request:\n```json\n[1,]\n```"],
        ),
        (
            "reply: Sure.\nHere is your query:\n{\"a\": 2}",
            &["unknown: Sure.\nHere is your query:\n{\"a\": 2}"],
        ),
        (r#"app.response: Loaded all of the settings: {"a": 2}"#, &[]),
        (
            r#"prompt='Use {"a": ...}' output='{"a": 2}'"#,
            &[r#"user: Use {"a": ...}"#, r#"unknown: {"a": 2}"#],
        ),
        (r#"sending systemPrompt: 'Use {"a": ...}'"#, &[r#"user: Use {"a": ...}"#]),
        (r#"request body: {"shape": {"a": ...}}"#, &[]),
        ("Prompt:\nAnswer like this:\n```json\n{\"a\": ...}\n```\nor {\"a\": ...}", &[]),
        (r#"prompt: Use\n{\n"a": ...}"#, &[]),
        (r#"request='{"messages": [{"role": "user", "content": "Hi"}]}'"#, &["user: Hi"]),
        (r#"response to request: '{"a": 2,}'"#, &[r#"unknown: {"a": 2,}"#]),
        (r#"failed to parse input '{"a": 2,}'"#, &[r#"unknown: {"a": 2,}"#]),
        (r#"model reply: {"a": 2,} took=3ms"#, &[r#"unknown: {"a": 2,}"#]),
        (r#"reply: Sure! {"a": 2}"#, &[r#"unknown: Sure! {"a": 2}"#]),
        (r#"reply="{"a": 2}}""#, &[r#"unknown: {"a": 2}}"#]),
        ("raw output:\n{\n  \"a\": 2\n  \"b\": 3\n}", &["unknown: {\n  \"a\": 2\n  \"b\": 3\n}"]),
        ("Prompt:\nCount.\nResponse:\n```json\n[1,]\n```", &["unknown: ```json\n[1,]\n```"]),
        ("reply: [1, 2,]", &["unknown: [1, 2,]"]),
        (r#"reply: [{"a": 1}, {"a": 2},]"#, &[r#"unknown: [{"a": 1}, {"a": 2},]"#]),
        ("reply:\n[\n  \"a\"\n  \"b\"\n]", &["unknown: [\n  \"a\"\n  \"b\"\n]"]),
        ("reply='Sorry, no.' output='a.txt'", &["unknown: Sorry, no."]),
        ("params passed to completion() {'stop': ['a']}", &[]),
    ];
    for (lines, parts) in cases {
        assert_eq!(after_a_reply(lines), parts, "{lines}");
    }
    assert_eq!(
        unread("INFO prompt='Use {\"a\": ...}'"),
        ["fails: this log has prompts, and no reply in a form that is known"]
    );
}

#[test]
fn what_could_be_a_reply_and_is_not_read_is_named() {
    let after_a_reply = |line: &str| unread(format!("{GOOD}{line}\n"));
    assert_eq!(after_a_reply("{\"a\": 2}"), ["odd: JSON that no label calls a reply: {\"a\": 2}"]);
    assert_eq!(after_a_reply("{\"a\": 2,}"), ["fails: JSON that no label calls a reply: {\"a\": 2,}"]);
    assert_eq!(
        after_a_reply("INFO answer: {'a': 2}"),
        ["odd: an object as Python or Node prints it, which may be a reply: {'a': 2}"]
    );
    assert_eq!(
        after_a_reply("INFO reply: No."),
        ["odd: no JSON follows a label that has some elsewhere: reply: No."]
    );
    assert_eq!(after_a_reply("INFO reply:\nSure.\n```json\n[1]\n```\nINFO response: 200 OK"), [""; 0]);
    assert_eq!(
        after_a_reply("INFO Failed to parse: The model did not follow the schema: {\"a\": 2,}"),
        ["odd: JSON that one label calls a reply and another a prompt: {\"a\": 2,}"]
    );
    assert_eq!(after_a_reply("INFO settings: {\"a\": 2}"), [""; 0]);
    let response = r#"{"choices":[{"message":{"content":"[1,]"}}]}"#;
    assert_eq!(said(format!("INFO {} {response}", "{x} ".repeat(500))), ["model: [1,]"]);
    let maze = format!("INFO {}: {response}", "A(".repeat(5000));
    assert_eq!(after_a_reply(&maze), ["fails: it has too many brackets and quotes that lead nowhere"]);
}

#[test]
fn a_log_of_unlabelled_payloads_is_not_taken_for_one_reply() {
    let entry = |json: &str| format!("10:00:01 DEBUG step\n```json\n{json}\n```\n");
    let notes = unread(entry("{\"a\": 1}") + &entry("{\"a\": 2,}"));
    assert!(notes.len() == 3 && notes.concat().contains("JSON in several entries"), "{notes:?}");
    assert!(opened(entry("{\"a\": 1}") + "10:00:02 INFO done\n").is_none());
}

#[test]
fn a_repeated_label_stands_for_a_stamp() {
    let replies = ["```json\n{\"a\": 1}\n```", "Here is what I found:\n{\n \"a\": 2,\n}", "{\"a\": 3}"];
    let printed = |label: &str| String::from_iter(replies.map(|reply| format!("{label} {reply}\n")));
    assert_eq!(said(printed("LLM response:")), replies.map(|reply| format!("unknown: {reply}")));
    assert!(opened(printed("Answer:")).is_none() && opened(printed("Output:")).is_none());
}

#[test]
fn what_a_program_prints_between_replies_is_not_the_models() {
    let log = |between: &str| format!("LLM response: {{\"a\": 1}}\n{between}\n").repeat(3);
    let plain = ["unknown: {\"a\": 1}"; 3];
    assert_eq!(said(log("Prompt: give me {\"a\": <int>}")), plain);
    assert_eq!(said(log("Processing item 2")), plain);
    assert!(
        matches!(&unread(log("Processing item 2"))[..], [note] if note.contains("taken for the program's"))
    );
    assert_eq!(said(log("Trying again\nFallback reply: {\"a\": 2,}"))[1], "unknown: {\"a\": 2,}");
    assert_eq!(said(log("I hope that helps."))[0], "unknown: {\"a\": 1}\nI hope that helps.");
}

#[test]
fn words_beside_a_reply_are_never_dropped_in_silence() {
    let stamped = |reply: &str| format!("{GOOD}10:00:02 INFO reply: {reply}\n10:00:03 INFO done\n");
    for reply in [
        "{\"a\": 2}\n\nJSON above follows your schema.",
        "{\"a\": 2}\n\nÉtant donné le schéma, voici",
        "{\"a\": 2} 希望这对你有帮助！",
        "好的 {\"a\": 2}",
    ] {
        assert_eq!(said(stamped(reply))[1], format!("unknown: {reply}"));
    }
    for (reply, note) in [
        ("{\"a\": 2}\n\n- a is the count", "odd: the words beside"),
        ("{\"a\": 2}\n\n> Note: estimated.", "odd: the words beside"),
        ("{\"a\": 2}\n😊 Enjoy!", "odd: the words beside"),
        ("{\"a\": 2}\n\n- 数量是一个。", "odd: the words beside"),
        ("Sure, n=1 gives the answer {\"a\": 2}", "odd: "),
        ("Sure, with n=1 the JSON is: {\"a\": 2}", "odd: JSON after"),
        ("Sure, with n=1 the JSON is: {\"a\": 2,}", "fails: JSON after"),
    ] {
        let notes = unread(stamped(reply));
        assert!(matches!(&notes[..], [only] if only.starts_with(note)), "{reply}: {notes:?}");
    }
    for printed in ["done", "--- END ---", "100%|████| 5/5 [00:01<00:00, 4.2it/s]"] {
        assert_eq!(unread(stamped(&format!("{{\"a\": 2}}\n{printed}"))), [""; 0], "{printed}");
    }
    assert_eq!(unread(stamped("Done in t=3 usage={\"a\": 2}")), [""; 0]);
    for words in ["Your question: is it right? Yes.", "For example: a is one."] {
        let printed = format!("LLM response: {{\"a\": 1}}\n\n{words}\n").repeat(3);
        assert_eq!(said(printed)[0], format!("unknown: {{\"a\": 1}}\n\n{words}"));
    }
}

#[test]
fn a_programs_rules_and_remarks_are_no_part_of_a_reply() {
    let replies = |start: &str, label: &str, between: &str| {
        let log = format!("{start}{}", format!("{label}: {{\"a\": 1}}\n{between}\n").repeat(300));
        said(log).iter().filter(|reply| reply.ends_with(": {\"a\": 1}")).count()
    };
    for between in ["-----", "saved.", "saved it to db.", "[1/3] done.", "✓ Saved.", "> what is the capital?"]
    {
        assert_eq!(replies("", "LLM response", between), 300, "{between}");
        assert_eq!(replies("10:00:00 INFO up\n10:00:01 INFO ready\n", "reply", between), 300, "{between}");
    }
    assert_eq!(replies("", "LLM response", "User input is: what is two?"), 300);
}

#[test]
fn any_label_may_stand_before_a_protocols_message() {
    for label in ["入力: ", "--> ", "[client] ", "запрос "] {
        let log = |arguments: &str| {
            let call = format!(
                r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"f","arguments":{arguments}}}}}"#
            );
            format!("{label}{{\"jsonrpc\":\"2.0\",\"method\":\"ping\"}}\n{label}{call}\n")
        };
        assert_eq!(summary(log("{\"a\":1}")), ["log-line mcp | line 2, tool call f | unknown | {\"a\":1}"]);
        for broken in ["{\"a\":1,}", "{'a':1}", "{\"a\" 1}", "{\"a\":1"] {
            let parts = summary(log(broken));
            assert!(matches!(&parts[..], [part] if part.contains("line 2, whole record")), "{parts:?}");
        }
    }
}

#[test]
fn a_clients_debug_log_counts_each_turn_once() {
    let messages = r#"[{'role': <Role.USER: 'user'>, 'content': 'Use {"a": ...}'}]"#;
    let log = format!(
        "10:00:01 DEBUG client.completion(messages={messages}, model='m')\n\
         10:00:01 DEBUG sent:\ncurl -X POST \\\n-d '{{'model': 'm', 'messages': {messages}}}'\n\
         10:00:02 DEBUG RAW RESPONSE:\n{{\n \"choices\": [{{\"message\": {{\"content\": \"[1,]\"}}}}]\n}}\n\n\
         10:00:03 INFO done\n"
    );
    assert_eq!(said(&log), ["user: Use {\"a\": ...}", "model: [1,]"]);
    assert!(summary(log.replace("\"content\":", "\"content\""))[1].contains("line 6, whole record"));
}

#[test]
fn printed_objects_open_by_their_fields() {
    check(&[
        (
            "Parsed[list[~T], None](choices=[Choice[~T](finish_reason='length', message=Message[~T](content='[1'))])",
            &["python-repr openai-chat | text | token-limit | [1"],
        ),
        (
            "id='c' choices=[Choice(finish_reason='stop', message=Message(content='[1,]'))] model='m'\nid='d'",
            &["log-line python-repr openai-chat | line 1 | normal | [1,]"],
        ),
        (
            "INFO response=id='m' content=[TextBlock(text='[1', type='text')] role='assistant' stop_reason='max_tokens'",
            &["log-line python-repr anthropic | line 1 | token-limit | [1"],
        ),
        (
            "http=Http(\n  headers={}\n) candidates=[Candidate(\n  content=Content(parts=[Part(text=\"\"\"[\nERROR 1\"\"\")]),\n  finish_reason=<FinishReason.MAX_TOKENS: 'MAX_TOKENS'>\n)] parsed=None\n",
            &["log-line python-repr gemini | line 1 | token-limit | [\nERROR 1"],
        ),
        ("choices=['a', 'b'] answer='a'", &[]),
    ]);
}
