//! The program's streams, signals and variables, and the file.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use super::*;

#[test]
fn streams_and_the_exit_status_pass_through() {
    let host = Host::new();
    let ended = host.start("record -o run.jsonl", &[]).end(r"printf 'out\033'; printf 'err' >&2; exit 7");
    assert!(ended.exits(7).stdout == "out\x1b" && ended.stderr.starts_with("err"));
    ended.says("no request came").says("set in code");
    assert_eq!(
        (&host.events("stderr")[0]["text"], &host.events("exit")[0]["status"]),
        (&json!("err"), &json!(7))
    );
    host.run("inspect run.jsonl").says("No request reached the recorder");
}

#[test]
fn signals_reach_the_program_and_its_death_is_ours() {
    let host = Host::new();
    let mut trapping = host.start("record -o a.jsonl", &[]);
    // Not INT, which is ignored from the start when the tests are a script's background job.
    trapping.tell("trap 'exit 9' USR1; echo ready; while :; do sleep 0.05; done");
    trapping.line();
    trapping.signal("USR1");
    Ended::of(trapping.child).exits(9);

    let mut plain = host.start("record -o run.jsonl", &[]);
    let _open = plain.child.stdin.take();
    plain.signal("TERM");
    assert_eq!(Ended::of(plain.child).status.signal(), Some(15));
    assert_eq!(host.events("exit")[0]["signal"], 15);
}

#[test]
fn each_variable_leads_to_its_own_upstream() {
    let (host, [set, named]) = (Host::new(), [Upstream::parrot(), Upstream::parrot()]);
    let line = format!("record -o run.jsonl --to {}/n?v=1 --env MINE", named.url);
    let mut program = host.start(&line, &[("AZURE_OPENAI_ENDPOINT", &format!("{}/", set.url))]);
    assert_eq!(program.url, "", "Node's Azure client would prefer OPENAI_BASE_URL");
    for (variable, upstream, start) in [
        ("MINE", &named, "POST /n/chat/completions?v=1 "),
        ("AZURE_OPENAI_ENDPOINT", &set, "POST /chat/completions "),
    ] {
        program.tell(&format!("echo ${variable}"));
        program.url = program.line();
        program.ask("[]");
        assert!(upstream.request().starts_with(start));
    }
    let ended = program.end("echo $ANTHROPIC_BASE_URL $GOOGLE_GEMINI_BASE_URL $OLLAMA_HOST $OPENAI_API_BASE");
    assert_eq!(ended.stdout.matches("http://127.0.0.1:").count(), 3);
}

#[test]
fn the_file_is_private_and_is_overwritten_only_by_force() {
    let host = Host::new();
    std::fs::write(host.path("run.jsonl"), "mine").unwrap();
    host.run("record -o run.jsonl -- touch ran").exits(2).says("--force");
    host.run("record -o run.jsonl --force -- no-such-program").exits(2).says("command not found");
    assert!(host.saved() == "mine" && !host.path("ran").exists());
    host.run("record -o run.jsonl --force -- true").exits(0);
    assert_eq!(host.path("run.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    host.run("replay run.jsonl -o run.jsonl --force -- true").exits(2).says("never changed");
}

#[test]
fn a_full_disk_is_reported_and_the_program_goes_on() {
    let (host, upstream) = (Host::new(), Upstream::parrot());
    let script =
        "ulimit -f 8; exec \"$0\" record -o run.jsonl -- sh -c 'echo $OPENAI_BASE_URL; read line; exit 3'";
    let mut command = Command::new("sh");
    command.args(["-c", script, env!("CARGO_BIN_EXE_fencescope")]).current_dir(host.0.path()).env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap()).env("OPENAI_BASE_URL", &upstream.url);
    let program = Running::new(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()));
    for reply in ["{\"a\": 1,}", &"x".repeat(20_000), "after"] {
        assert_eq!(body_of(&program.ask(reply)), completion(reply).as_bytes());
    }
    program.end("").exits(3).says("nothing more is saved").says("only in part");
    host.run("inspect run.jsonl").exits(1).says("comma").says("the recording stops");
}

#[test]
fn after_a_kill_what_arrived_opens() {
    let upstream = Upstream::new(|_, stream| {
        stream.write_all(&[STREAM_HEAD, &chunk(delta("{\"so\": \"far"))].concat()).unwrap();
        read_rest(stream);
    });
    let host = Host::new();
    let mut program = host.record(&upstream);
    let mut stream = program.send("/chat/completions", "", &prompt("Go"));
    read_until(&mut stream, "}]}\n\n");
    program.child.kill().unwrap();
    Ended::of(program.child);
    host.run("inspect run.jsonl")
        .exits(1)
        .says("the recording stops before the end of the response to request 1");
    let report: Value = serde_json::from_str(&host.run("inspect --json run.jsonl").stdout).unwrap();
    assert_eq!(
        (&report["parts"][1]["speaker"], &report["parts"][1]["status"]),
        (&json!("model"), &json!("unjudged"))
    );
}

#[test]
fn a_child_that_is_left_behind_can_still_write_to_stderr() {
    Host::new()
        .start("record -o run.jsonl", &[])
        .end("(sleep 1; echo late >&2; echo alive) &")
        .says("late")
        .says("alive");
}

#[test]
fn a_variable_that_a_dotenv_beside_the_script_sets_is_left_to_it() {
    let host = Host::new();
    std::fs::create_dir(host.path("app")).unwrap();
    std::fs::write(host.path("app/.env"), "OPENAI_BASE_URL=http://127.0.0.1:9/v1\n").unwrap();
    std::fs::write(host.path("app/main.sh"), "echo \"<$OPENAI_BASE_URL>\"").unwrap();
    host.run("record -o run.jsonl -- sh app/main.sh")
        .says("<>")
        .says("app/.env, so its requests were not recorded");
}

#[test]
fn of_a_long_stderr_the_tail_is_saved() {
    let host = Host::new();
    let ended = host
        .start("record -o run.jsonl", &[])
        .end("yes 0123456789 | head -n 200000 >&2; echo last words >&2");
    assert_eq!(ended.stderr.matches("0123456789").count(), 200_000);
    assert!(
        host.saved().len() < 1_000_000
            && host.saved().contains("last words")
            && host.saved().contains("\"skipped\"")
    );
}

#[test]
fn a_recording_with_a_huge_response_is_left_to_be_opened() {
    let (host, upstream) = (Host::new(), Upstream::always(response("200 OK", "", vec![b' '; (8 << 20) + 1])));
    let program = host.record(&upstream);
    program.ask("hi");
    program.end("").says("it is large, so it was not judged");
}

#[test]
fn credentials_too_many_to_mask_are_said() {
    let (host, upstream) = (Host::new(), Upstream::always(completion("[1]")));
    let program = host.record(&upstream);
    let cookies: String = (0..513).map(|number| format!("c{number}=secret{number:04};")).collect();
    read_rest(&mut program.send("/chat/completions", &format!("Cookie: {cookies}\r\n"), "{}"));
    program.end("").says("only 512 spellings of credentials");
}
