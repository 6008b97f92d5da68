//! Documents of the kinds that models are asked for, drawn from a seed.

use fastrand::Rng;
use serde_json::{Value, json};

const CITIES: &[&str] = &["Oslo", "São Paulo", "Kraków", "青岛", "St. John's", "Lima", "Zürich", "Nairobi"];
const SERVICES: &[&str] = &["billing-api", "search", "auth", "image-resizer", "mailer", "ledger"];
const STATES: &[&str] = &["up", "down", "degraded", "draining", "unknown"];
const GOODS: &[&str] = &[
    "USB-C cable, 2 m",
    "27\" monitor",
    "Desk lamp (warm)",
    "Crème brûlée torch",
    "Notebook A5",
    "Children's atlas",
];
const PATHS: &[&str] = &[
    "/srv/cache/thumbnails",
    "/var/log/app/error.log",
    "C:\\Users\\Public\\Documents",
    "D:\\Exports\\Q3.csv",
    "src/main.py",
];
const TAGS: &[&str] = &["urgent", "billing", "needs-review", "eu-west", "v2", "false positive", "c++"];
const REMARKS: &[&str] = &[
    "The change is safe to ship.",
    "Two tests fail, and neither is related.",
    "The customer wrote \"never arrived\" and asked for a refund.",
    "It's slower than before: 240 ms against 180 ms.",
    "Labelled \"fragile\", but packed loose.",
    "Steps:\n1. Open the form\n2. Press Save\n3. See the error",
    "See https://example.com/docs#limits for the details.",
    "Works well 👍 so far",
    "Totals don't match.\nRow 7 is counted twice.",
    "Use {name} as the placeholder, not [name].",
    "The status is \"pending\"",
];
const CODE: &[&str] = &[
    "def total(rows):\n    return sum(row[\"price\"] for row in rows)\n",
    "if (ready) {\n\tconsole.log(\"done\");\n}",
    "SELECT id, name FROM users WHERE city = 'Oslo';",
    "<a href=\"/help\" class=\"link\">Help</a>",
    "pattern = r'^\\d{4}-\\d{2}\\s+\\w+$'",
    "// retry once\nawait send(job, { tries: 2 });",
];

struct Dice<'r>(&'r mut Rng);

impl Dice<'_> {
    fn one(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.u32(..choices.len() as u32) as usize]
    }

    fn number(&mut self, most: u32) -> u32 {
        self.0.u32(1..=most)
    }

    fn decimal(&mut self, most: u32) -> f64 {
        f64::from(self.number(100 * most)) / 100.0
    }

    fn flag(&mut self) -> bool {
        self.0.bool()
    }

    fn date(&mut self) -> String {
        format!("2025-{:02}-{:02}T{:02}:15:00Z", self.number(12), self.number(28), self.number(23))
    }

    fn maybe(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        self.flag().then(|| self.one(choices))
    }

    fn list(&mut self, least: u32, most: u32, item: impl Fn(&mut Self) -> Value) -> Value {
        (0..self.0.u32(least..=most)).map(|_| item(self)).collect()
    }
}

pub fn document(random: &mut Rng) -> Value {
    let d = &mut Dice(random);
    match d.number(8) {
        1 => json!({
            "order": d.number(99_999),
            "postcode": format!("{:05}", d.number(9999)),
            "items": d.list(1, 3, |d| json!({"name": d.one(GOODS), "qty": d.number(12), "price": d.decimal(300)})),
            "paid": d.flag(),
            "note": d.maybe(REMARKS),
        }),
        2 => json!({
            "tool": d.one(&["remove_dir", "copy_file", "archive"]),
            "arguments": {"path": d.one(PATHS), "recursive": d.flag(), "older_than_days": d.number(365), "dry_run": d.flag()},
        }),
        3 => json!({
            "verdict": d.one(&["approve", "reject", "escalate"]),
            "confidence": d.decimal(1),
            "reasons": d.list(1, 3, |d| d.one(REMARKS).into()),
            "tags": d.list(0, 3, |d| d.one(TAGS).into()),
        }),
        4 => d.list(2, 4, |d| {
            json!({"service": d.one(SERVICES), "status": d.one(STATES), "port": 7000 + d.number(999), "since": d.date()})
        }),
        5 => json!({
            "file": d.one(PATHS),
            "edits": d.list(1, 2, |d| json!({"line": d.number(400), "text": d.one(CODE)})),
            "overwrite": d.flag(),
        }),
        6 => json!({
            "city": d.one(CITIES),
            "position": [d.decimal(80), -d.decimal(180)],
            "forecast": d.list(1, 3, |d| json!({"at": d.date(), "celsius": i64::from(d.number(50)) - 15, "rain_mm": d.decimal(20)})),
            "warning": d.maybe(&["wind", "ice"]),
        }),
        7 => json!({
            "name": d.one(SERVICES),
            "replicas": d.number(24),
            "limits": {"cpu": d.decimal(4), "memory": format!("{}Mi", 64 * d.number(32))},
            "ports": d.list(1, 4, |d| (8000 + d.number(999)).into()),
            "labels": {},
            "health": {"url": "http://localhost:8080/health", "enabled": d.flag()},
        }),
        _ => json!({
            "ticket": format!("T-{}", d.number(9999)),
            "summary": d.one(REMARKS),
            "entities": d.list(0, 2, |d| json!({"type": "place", "text": d.one(CITIES), "span": [d.number(40), 40 + d.number(40)]})),
            "duplicate_of": null,
            "priority": d.number(4),
        }),
    }
}
