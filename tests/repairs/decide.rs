use serde_json::json;

use super::Desk;

const CUT: &str = r#"{"service": "ledger", "hosts": ["a", "b", "c"], "status": "d"#;
const GUESS: &str = "{\"service\": \"ledger\", \"hosts\": [\"a\", \"c\"], \"status\": \"down\", \"tls\": {\"on\": true, \"port\": 443}}\n";
const ALL: &str = r#"--decide '/status="degraded"' --decide /hosts/1=original --decide /tls=drop"#;
const DECIDED: &str =
    "{\"service\": \"ledger\", \"hosts\": [\"a\", \"b\", \"c\"], \"status\": \"degraded\"}\n";

fn desk() -> Desk {
    Desk::with(&[("a", CUT), ("b", GUESS)])
}

#[test]
fn nothing_is_written_until_every_flagged_value_is_decided() {
    let desk = desk();
    let ran = desk.run("review a b --decide /tls/on=repair --decide /hosts/1=original -o out");
    assert_eq!((ran.code, desk.path("out").exists()), (1, false));
    insta::assert_snapshot!("undecided", ran.stdout);
    let report = desk.run("review a b -o out --json").json();
    assert_eq!((&report["written"], &report["left"]), (&json!(false), &json!(3)));
    assert_eq!(report["undecided"][0], json!({"number": "1", "pointer": "/status", "status": "extended"}));

    let ran = desk.run(&format!("review a b {ALL} -o out"));
    assert_eq!((ran.code, &*desk.read("out")), (0, DECIDED));
    insta::assert_snapshot!("written", ran.stdout);
    let report = desk.run(&format!("review a b {ALL} -o again --json")).json();
    assert_eq!((&report["written"], &report["supplied"]), (&json!(true), &json!(["/status"])));
    assert_eq!(
        (&report["verdict"], &report["decisions"][0]["decision"]),
        (&json!("unfaithful"), &json!("typed"))
    );
}

#[test]
fn a_file_is_overwritten_only_on_request_and_an_input_never() {
    let desk = desk();
    desk.write("out", "mine");
    desk.write("schema", "{}");
    desk.run(&format!("review a b {ALL} -o out")).assert_trouble("--force");
    assert_eq!(desk.read("out"), "mine");
    for input in ["a", "./b", "schema"] {
        desk.run(&format!("review a b --schema schema {ALL} -o {input} --force"))
            .assert_trouble("is an input");
    }
    assert_eq!(desk.run(&format!("review a b {ALL} -o out --force")).code, 0);
    assert_eq!([desk.read("a"), desk.read("b"), desk.read("out")], [CUT, GUESS, DECIDED]);
    desk.run("review a b --decide /service=drop -o new").assert_trouble("/service is not flagged");
    assert_eq!(desk.run("review a b --decide /status=drop").code, 2);
}

#[test]
fn a_result_that_breaks_the_contract_is_not_written() {
    let desk = desk();
    let line = "review a b --keys service:str,hosts:list,status:str --decide =original -o out";
    let ran = desk.run(&format!("{line} --decide /status=5"));
    assert_eq!((ran.code, desk.path("out").exists()), (1, false));
    assert!(ran.stdout.contains("breaks the contract"), "{}", ran.stdout);
    assert_eq!(desk.run(line).code, 0);
}

#[test]
fn of_a_wrapped_repair_the_json_is_written_and_of_several_parts_one() {
    let response = |texts: &[&str]| {
        let choice = |text: &&str| json!({"message": {"content": text}, "finish_reason": "stop"});
        json!({"choices": texts.iter().map(choice).collect::<Vec<_>>()}).to_string()
    };
    let desk = desk();
    desk.write("b", response(&[&format!("```json\n{GUESS}```")]));
    assert_eq!((desk.run(&format!("review a b {ALL} -o out")).code, &*desk.read("out")), (0, DECIDED));

    desk.write("a", response(&["[1, 2,]", "[3, 4,]"]));
    desk.write("b", response(&["[1, 5]", "[3, 6]"]));
    desk.run("review a b --decide /1=original -o two").assert_trouble("--part");
    assert_eq!(desk.run("review a b --part 2 --decide /1=original -o two").code, 0);
    assert_eq!(desk.read("two"), "[3, 4]");
}
