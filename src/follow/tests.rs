use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::time::SystemTime;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

use super::*;
use crate::print::{self, Out};
use crate::report::FileReport;
use crate::source::{DEFAULT_MAX_SIZE, Source};

struct Log {
    folder: TempDir,
    follower: Follower,
    fates: Vec<Fate>,
}

impl Log {
    fn new(window: usize, is_for_screen: bool) -> Self {
        let folder = tempdir().unwrap();
        let (path, settings) = (folder.path().join("log"), Settings::default());
        let plan = Plan {
            path,
            text: None,
            time: None,
            settings,
            max_size: DEFAULT_MAX_SIZE,
            window,
            is_for_screen,
        };
        Self { folder, follower: Follower::new(plan), fates: Vec::new() }
    }

    fn append(&mut self, bytes: impl AsRef<[u8]>) -> Vec<Value> {
        let file = File::options().create(true).append(true).open(&self.follower.plan.path);
        file.unwrap().write_all(bytes.as_ref()).unwrap();
        self.lines()
    }

    /// What is printed until it has caught up.
    fn lines(&mut self) -> Vec<Value> {
        let (mut printed, mut quiet_steps) = (Vec::new(), 0);
        while quiet_steps < 2 {
            let (standing, snapshot) = self.follower.step().unwrap();
            quiet_steps += usize::from(snapshot.is_none() && standing != Standing::Behind);
            if let Standing::Restarted(fate) = standing {
                self.fates.push(fate);
            }
            for (snapshot, news) in
                snapshot.iter().flat_map(|own| own.news.iter().map(move |news| (own, news)))
            {
                print::follow::json(&mut Out::new(&mut printed, false), snapshot, news, &Settings::default())
                    .unwrap();
            }
        }
        serde_json::Deserializer::from_slice(&printed).into_iter().map(Result::unwrap).collect()
    }
}

fn record(reply: &str) -> String {
    format!("{}\n", json!({"reply": reply}))
}

fn excerpts(lines: &[Value]) -> Vec<&str> {
    lines.iter().map(|line| line["excerpt"].as_str().unwrap()).collect()
}

/// Arriving `piece` bytes at a time, a text gives the parts that it has when it is read whole.
fn assert_as_whole(text: &[u8], piece: usize, mut log: Log) {
    let file = Arc::new(InputFile::open(Source::new("", text.to_vec()), OpenOptions::default()).unwrap());
    let report = FileReport::new(Arc::clone(&file), Settings::default(), None, 1);
    let whole = report.parts().iter().zip(report.judgements()).map(|(part, judgement)| {
        json!([part.turn, file.position(part.span().start).line, part.span().start.0, judgement.status])
    });
    let lines = text.chunks(piece).flat_map(|piece| log.append(piece));
    let followed: Vec<_> =
        lines.map(|line| json!([line["turn"], line["line"], line["span"][0], line["status"]])).collect();
    assert!(!followed.is_empty());
    assert_eq!(followed, whole.collect::<Vec<_>>(), "{}", String::from_utf8_lossy(&text[..80]));
}

#[test]
fn half_a_line_or_half_a_stream_raises_no_alarm() {
    let read = |name: &str| fs::read(format!("{}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let names = [
        "transcripts/agent-calls.jsonl",
        "transcripts/three-streams.jsonl",
        "transcripts/verdicts.jsonl",
        "api/stream.sse",
    ];
    for name in names
        .map(|name| format!("tests/cases/{name}"))
        .iter()
        .map(String::as_str)
        .chain(["assets/demo/server.jsonl"])
    {
        assert_as_whole(&read(name), 37, Log::new(Plan::WINDOW, false));
    }
    let text = format!("\u{feff}{}", ["[1]", "[\"Ċ\",]", "[3]"].map(record).concat());
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_as_whole(&wide, 7, Log::new(Plan::WINDOW, false));
}

#[test]
fn a_moving_window_keeps_the_numbers_and_places_of_the_whole_file() {
    let replies: String =
        (0..300).map(|n| record(&format!("[{n}{}]", if n % 7 == 0 { "," } else { "" }))).collect();
    let noise = "2026-03-02 10:14:07 INFO all is well\n".repeat(60);
    let sparse: String =
        (0..4).map(|n| format!("2026-03-02 10:14:07 INFO raw reply: {{\"n\": {n}}}\n{noise}")).collect();
    let (mut history, mut requests) = (Vec::new(), String::new());
    for n in 0..12 {
        history.push(json!({"role": "user", "content": format!("Question {n}")}));
        let reply = json!({"role": "assistant", "content": format!("{{\"n\": {n}}}")});
        let response = json!({"choices": [{"message": reply, "finish_reason": "stop"}]});
        requests += &format!("{}\n", json!({"request": {"messages": history}, "response": response}));
        history.push(reply);
    }
    for is_for_screen in [false, true] {
        assert_as_whole(replies.as_bytes(), 333, Log::new(1024, is_for_screen));
        assert_as_whole(replies.as_bytes(), usize::MAX, Log::new(1024, is_for_screen));
        assert_as_whole(sparse.as_bytes(), 333, Log::new(1024, is_for_screen));
        assert_as_whole(requests.as_bytes(), 500, Log::new(4096, is_for_screen));
    }
    let mut log = Log::new(1024, false);
    log.append(replies);
    assert!(log.follower.window.size() <= 1024);
}

#[test]
fn the_first_record_of_a_missing_file_is_shown_without_its_newline() {
    let mut log = Log::new(Plan::WINDOW, false);
    assert_eq!(log.follower.step().unwrap().0, Standing::Missing);
    assert!(log.append("").is_empty() && log.append("{\"reply\": \"[1,]").is_empty());
    assert_eq!(log.append("\"}")[0]["cause"]["kind"], "trailing-comma");
    assert!(log.append("\n").is_empty());
    assert_eq!(excerpts(&log.append(record("[2]") + &record("[3]"))), ["[2]", "[3]"]);
}

#[cfg(unix)]
#[test]
fn nothing_is_lost_or_repeated_across_rotation_and_truncation() {
    let mut log = Log::new(Plan::WINDOW, false);
    let (path, old) = (log.follower.plan.path.clone(), log.folder.path().join("log.1"));
    log.append(record("[1]"));
    fs::rename(&path, &old).unwrap();
    assert!(log.lines().is_empty() && log.append("").is_empty());
    File::options().append(true).open(&old).unwrap().write_all(record("[2]").as_bytes()).unwrap();
    assert_eq!(excerpts(&log.append(record("[3]"))), ["[2]", "[3]"]);

    let mut writer = File::create(&path).unwrap();
    assert!(log.lines().is_empty());
    writer.seek(SeekFrom::Start(100)).unwrap();
    writer.write_all(record("[4]").as_bytes()).unwrap();
    assert_eq!(log.lines()[0]["span"], json!([110, 113]));

    fs::write(&path, record("[5]").repeat(20)).unwrap();
    assert_eq!(log.lines().len(), 20);
    fs::write(&old, record("[5]").repeat(20) + &record("[6]")).unwrap();
    fs::rename(&old, &path).unwrap();
    assert_eq!(excerpts(&log.lines()), ["[6]"]);

    let mut editor = File::options().write(true).open(&path).unwrap();
    editor.write_all(record("[7]").as_bytes()).unwrap();
    editor.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    assert_eq!(excerpts(&log.lines())[0], "[7]");
    editor.set_modified(SystemTime::now()).unwrap();
    assert!(log.lines().is_empty());
    assert_eq!(log.fates, [Fate::Rotated, Fate::Truncated, Fate::Rewritten, Fate::Rewritten]);
}

#[test]
fn a_recording_gives_each_exchange_when_it_ends_under_its_final_number() {
    let event = |name: &str, id: usize, rest: Value| {
        let mut event = json!({"event": name, "id": id, "ms": 1});
        event.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
        format!("{event}\n")
    };
    let ask = |id: usize| {
        let body = json!({"messages": [{"role": "user", "content": format!("Question {id}")}]});
        event("request", id, json!({"route": "R", "method": "POST", "path": "/", "headers": []}))
            + &event("sent", id, json!({"text": body.to_string()}))
    };
    let begin = |id| {
        event("response", id, json!({"status": 200, "headers": []}))
            + &event(
                "chunk",
                id,
                json!({"text": r#"{"choices": [{"message": {"role": "assistant", "content": "[1"#}),
            )
    };
    let end = |id| {
        event("chunk", id, json!({"text": format!(r#", {id}]"}}, "finish_reason": "stop"}}]}}"#)}))
            + &event("end", id, json!({"how": "complete"}))
    };
    let turns = |lines: Vec<Value>| {
        lines.iter().map(|line| format!("{} {}", line["turn"], line["fault"])).collect::<Vec<_>>()
    };
    let head = "{\"fencescope_recording\":1}\n";
    let mut log = Log::new(Plan::WINDOW, false);
    assert!(
        log.append(head).is_empty()
            && log.append(ask(1) + &ask(2) + &ask(3) + &begin(2) + &begin(3)).is_empty()
    );
    assert_eq!(turns(log.append(end(3))), ["5 false", "6 false"]);
    assert_eq!(turns(log.append(begin(1) + &end(1))), ["1 false", "2 false"]);
    assert_eq!(turns(log.append(end(2))), ["3 false", "4 false"]);

    let overlapping = (1..40).map(|id| ask(id + 1) + &begin(id) + &end(id)).collect::<String>();
    let text = [head, &ask(1), &overlapping, &begin(40), &end(40)].concat();
    for is_for_screen in [false, true] {
        assert_as_whole(text.as_bytes(), 450, Log::new(4096, is_for_screen));
        assert_as_whole(text.as_bytes(), 450, Log::new(16384, is_for_screen));
    }
}

#[test]
fn a_window_that_moves_past_requests_says_so() {
    let limits = |line: String, count: usize| {
        let mut log = Log::new(1024, false);
        (0..count).flat_map(|_| log.append(&line)).last().unwrap()["limits"].clone()
    };
    let response = json!({"choices": [{"message": {"role": "assistant", "content": "[1]"}}]});
    let exchange =
        json!({"request": {"messages": [{"role": "user", "content": "Count"}]}, "response": response});
    assert_eq!(limits(format!("{exchange}\n"), 20), json!([crate::source::Limit::FollowWindow.words()]));
    assert_eq!(limits(format!("{exchange}\n"), 2), json!([]));
    assert_eq!(limits(record("[1]"), 100), json!([]));
}

#[test]
fn what_is_held_stops_at_the_size_limit() {
    let mut log = Log::new(1 << 20, true);
    log.follower.plan.max_size = 100;
    std::fs::write(&log.follower.plan.path, record("{}").repeat(20)).unwrap();
    let error = (0..5).find_map(|_| log.follower.step().err()).unwrap();
    assert!(error.to_string().contains("--max-size"), "{error}");
}
