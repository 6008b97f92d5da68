//! Which variables are pointed at the recorder, and where each one's requests then go.

use crate::transcript::recording::SavedRoute;

/// The variable of a `--to` that has no `--env`.
const OWN_VARIABLE: &str = "FENCESCOPE_URL";

/// The SDKs' base URL variables. One with no default is redirected only if it is set, since setting it
/// would change what the SDK does.
const VENDORS: [(&str, Option<&str>); 11] = [
    (OPENAI, Some("https://api.openai.com/v1")),
    ("OPENAI_API_BASE", None),
    (AZURE, None),
    ("ANTHROPIC_BASE_URL", Some("https://api.anthropic.com")),
    ("ANTHROPIC_API_URL", None),
    ("ANTHROPIC_API_BASE", None),
    ("ANTHROPIC_VERTEX_BASE_URL", None),
    ("GOOGLE_GEMINI_BASE_URL", Some("https://generativelanguage.googleapis.com")),
    ("GOOGLE_VERTEX_BASE_URL", None),
    (OLLAMA, Some("http://127.0.0.1:11434")),
    ("OLLAMA_API_BASE", None),
];
const OPENAI: &str = "OPENAI_BASE_URL";
const AZURE: &str = "AZURE_OPENAI_ENDPOINT";
const OLLAMA: &str = "OLLAMA_HOST";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub variable: String,
    /// May hold a credential.
    pub upstream: String,
    /// The user asked for it by `--to` or `--env`.
    pub is_named: bool,
}

#[derive(Debug, Default)]
pub struct Routes {
    pub list: Vec<Route>,
    /// What will not be recorded, each as a sentence.
    pub notes: Vec<String>,
}

/// Ollama's clients fill in what is left out of `gpu-box` or `:8080`.
fn ollama_url(host: &str) -> String {
    if host.contains("://") {
        return host.into();
    }
    let (authority, path) = host.split_at(host.find('/').unwrap_or(host.len()));
    let has_port = authority.rsplit(']').next().is_some_and(|rest| rest.contains(':'));
    let name = if authority.starts_with(':') { "127.0.0.1" } else { "" };
    format!("http://{name}{authority}{}{path}", if has_port { "" } else { ":11434" })
}

fn dotenv_sets(dotenv: &str, variable: &str) -> bool {
    let assignments =
        dotenv.lines().filter_map(|line| line.trim().trim_start_matches("export ").split_once('='));
    assignments.into_iter().any(|(name, value)| name.trim() == variable && !value.trim().is_empty())
}

impl Routes {
    /// `to` and `names` are the flags `--to` and `--env`, which pair in order. `dotenvs` are the names and texts of `.env` files.
    pub fn plan(
        to: &[String],
        names: &[String],
        environment: impl Fn(&str) -> Option<String>,
        dotenvs: &[(String, String)],
    ) -> Result<Self, String> {
        let file_that_sets =
            |name: &str| dotenvs.iter().find(|(_, text)| dotenv_sets(text, name)).map(|(file, _)| file);
        let set = |name: &str| {
            let value =
                environment(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())?;
            Some(if name == OLLAMA { ollama_url(&value) } else { value })
        };
        let default = |name: &str| VENDORS.iter().find(|(known, _)| *known == name)?.1.map(str::to_owned);
        let mut routes = Self::default();
        for (index, name) in names.iter().enumerate() {
            let shared = || to.first().filter(|_| to.len() == 1).cloned();
            let upstream =
                to.get(index).cloned().or_else(|| set(name)).or_else(shared).or_else(|| default(name));
            let upstream = upstream.ok_or(format!("{name} is not set; give its server's URL with --to"))?;
            routes.add(name, upstream, true);
        }
        let spare = match to.get(names.len()..).unwrap_or_default() {
            [] => None,
            [only] => Some(only),
            _ => return Err("give each --to its variable, with --env".into()),
        };
        spare.into_iter().for_each(|url| routes.add(OWN_VARIABLE, url.clone(), true));
        for (name, default) in VENDORS {
            match (set(name), default) {
                _ if names.iter().any(|named| named == name) => {}
                (Some(url), _) => routes.add(name, url, false),
                // A variable that is set wins over the file, so ours would send the traffic to the vendor.
                _ if let Some(file) = file_that_sets(name) => routes.notes.push(format!(
                    "{name} is set only in {file}, so its requests were not recorded; export it, or add --env {name} for its default"
                )),
                (None, None) => {}
                // Node's Azure client prefers this variable to its own endpoint, and would send its key there.
                _ if name == OPENAI && spare.is_none() && (set(AZURE).is_some() || file_that_sets(AZURE).is_some()) => {
                    routes.notes.extend(set("OPENAI_API_KEY").map(|_| {
                        format!("{AZURE} is set, so requests to OpenAI itself were not recorded; add --env {OPENAI}")
                    }))
                }
                (None, Some(default)) => routes.add(name, spare.map_or(default, String::as_str).into(), false),
            }
        }
        Ok(routes)
    }

    /// The recorded variables, and any other through which the program would reach a real server from here.
    pub fn for_replay(recorded: &[SavedRoute], environment: impl Fn(&str) -> Option<String>) -> Vec<Route> {
        let set = |name: &str| environment(name).filter(|value| !value.trim().is_empty());
        let is_vendors = |name: &str| VENDORS.iter().any(|(known, _)| *known == name);
        // A recording is data, and must not take `PATH` or `HOME` from the program.
        let may_hold_a_url = |name: &str| {
            let is_name = !name.is_empty() && !name.contains(['=', '\0']);
            is_vendors(name) || (is_name && set(name).is_none_or(|value| value.contains("://")))
        };
        let mut routes = Self::default();
        for route in recorded.iter().filter(|route| may_hold_a_url(&route.variable)) {
            routes.add(&route.variable, route.upstream.clone(), false);
        }
        let is_recorded = |name: &str| recorded.iter().any(|route| route.variable == name);
        let has_azure = is_recorded(AZURE) || set(AZURE).is_some();
        for (name, default) in VENDORS.into_iter().filter(|(name, _)| !is_recorded(name)) {
            if set(name).is_some() || (default.is_some() && !(name == OPENAI && has_azure)) {
                routes.add(name, String::new(), false);
            }
        }
        routes.list
    }

    fn add(&mut self, variable: &str, upstream: String, is_named: bool) {
        self.list.push(Route { variable: variable.into(), upstream, is_named });
    }
}

impl Route {
    pub fn has_own_variable(&self) -> bool {
        self.variable == OWN_VARIABLE
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::docs::{code, keep_table};

    #[test]
    fn the_docs_have_every_variable() {
        let rows = VENDORS.map(|(name, default)| [code(name), default.map_or("not recorded".into(), code)]);
        keep_table("recordings.md", "variables", rows);
    }

    fn plan(to: &[&str], names: &[&str], set: &[(&str, &str)], dotenv: &str) -> Result<Vec<String>, String> {
        let owned = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
        let environment =
            |name: &str| set.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
        let routes = Routes::plan(&owned(to), &owned(names), environment, &[(".env".into(), dotenv.into())])?;
        let lines = routes.list.iter().map(|route| format!("{}={}", route.variable, route.upstream));
        Ok(lines.chain(routes.notes).collect())
    }

    #[test]
    fn the_defaults_are_the_vendors_own() {
        let defaults = [
            "OPENAI_BASE_URL=https://api.openai.com/v1",
            "ANTHROPIC_BASE_URL=https://api.anthropic.com",
            "GOOGLE_GEMINI_BASE_URL=https://generativelanguage.googleapis.com",
            "OLLAMA_HOST=http://127.0.0.1:11434",
        ];
        assert_eq!(plan(&[], &[], &[("OPENAI_BASE_URL", "")], "").unwrap(), defaults);
    }

    #[test]
    fn a_set_value_is_the_upstream_and_flags_add_routes() {
        let set = [("OPENAI_BASE_URL", "http://a/v1"), ("OLLAMA_HOST", "gpu"), ("MINE", "http://m")];
        let routes = plan(&["http://t"], &["NEW", "MINE"], &set, "").unwrap();
        assert_eq!(routes[..3], ["NEW=http://t", "MINE=http://m", "OPENAI_BASE_URL=http://a/v1"]);
        assert_eq!(routes[5], "OLLAMA_HOST=http://gpu:11434");
        let alone = plan(&["http://t"], &[], &set[..1], "").unwrap();
        assert_eq!(
            alone[..3],
            ["FENCESCOPE_URL=http://t", "OPENAI_BASE_URL=http://a/v1", "ANTHROPIC_BASE_URL=http://t"]
        );
        assert!(plan(&[], &["NEW"], &[], "").unwrap_err().contains("--to"));
        assert_eq!(
            [":80", "[::1]", "h:1/p"].map(ollama_url),
            ["http://127.0.0.1:80", "http://[::1]:11434", "http://h:1/p"]
        );
    }

    #[test]
    fn a_replay_leaves_no_vendor_reachable_and_takes_no_other_variable() {
        let recorded =
            [AZURE, "MINE", "PATH"].map(|name| SavedRoute { variable: name.into(), upstream: String::new() });
        let environment = |name: &str| matches!(name, "PATH" | "OPENAI_API_BASE").then(|| "/bin".into());
        let names: Vec<String> =
            Routes::for_replay(&recorded, environment).into_iter().map(|route| route.variable).collect();
        assert_eq!(
            names,
            [AZURE, "MINE", "OPENAI_API_BASE", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", OLLAMA]
        );
    }

    #[test]
    fn no_key_is_sent_to_a_vendor_that_the_program_would_not_have_asked() {
        let has_openai = |routes: &[String]| routes.iter().any(|route| route.contains("api.openai.com"));
        let from_file = plan(&[], &[], &[], "export OPENAI_BASE_URL=http://own/v1\n").unwrap();
        assert!(!has_openai(&from_file) && from_file.last().unwrap().contains(".env"));
        assert!(has_openai(&plan(&[], &[], &[], "# OPENAI_BASE_URL=x\nOPENAI_API_KEY=k").unwrap()));
        assert!(!has_openai(&plan(&[], &[], &[(AZURE, "https://own")], "").unwrap()));
        assert!(has_openai(&plan(&[], &[OPENAI], &[(AZURE, "https://own")], "").unwrap()));
    }
}
