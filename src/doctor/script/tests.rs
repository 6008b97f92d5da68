use proptest::prelude::*;

use super::ShellDialect::{Fish, Posix, PowerShell};
use super::*;

/// `kind:words{body}`, with `|` for a pipe, `>` for a redirection and `?` for a chain.
fn outline(statements: &[Statement]) -> String {
    let one = |statement: &Statement| {
        let words: Vec<_> = statement.words.iter().map(|word| word.text.as_str()).collect();
        let kind = if statement.kind == StatementKind::Command {
            String::new()
        } else {
            format!("{:?}:", statement.kind)
        };
        let body = if statement.body.is_empty() {
            String::new()
        } else {
            format!("{{{}}}", outline(&statement.body))
        };
        let output = ["", "|", ">"][statement.output as usize];
        format!("{}{kind}{}{body}{output}", if statement.is_chained { "?" } else { "" }, words.join(","))
    };
    statements.iter().map(one).collect::<Vec<_>>().join(" ")
}

#[test]
fn structure_is_told_from_text() {
    for (dialect, text, expected) in [
        (Posix, "a 'b c' \"d\\\"\" e\\ f # g", "a,b c,d\",e f"),
        (Posix, "a | b >f && c 2>&1 || d >&2", "a| b> ?c ?d>"),
        (Posix, "f ()\n{\n a }\nb", "Function:f{Group:{a}} b"),
        (Posix, "a <<-'E' | b\nf() {\n\tE\nc", "a| b c"),
        (Posix, "case $x in a|b) c;; (d) e;& *) esac; f", "Branch:$x,in,a|b,(d),*{c e} f"),
        (Posix, "x=\"$(a \")\")\" y=(1\n2) z=()", "x=$(a \")\"),y=(1\n2),z=(){Substitution:{a,)}}"),
        (Posix, "[[ a < b && (c) ]] && d $((1<<2)) ${#e}", "[[,a,b,(c) ?d,$((1<<2)),${#e}"),
        (Posix, "for f (a/*(N)) b $f\nfor g in c; do d; done >e", "Loop:f,a/*(N){b,$f} Loop:g,c{d}>"),
        (
            Fish,
            "if a; b (c); else if d; e; end; and f 'it\\'s'",
            "Branch:{a b,(c){Substitution:{c}} d e} ?f,it's",
        ),
        (
            PowerShell,
            "<# a\n#> Function f($x)\n{ if ($x) {b} else {c `\n d} }",
            "Function:f,($x){Branch:($x){b} Branch:{c,d}}",
        ),
        (PowerShell, "a @'\nb }\n'@; c C:\\d | % {e}", "a,@'\nb }\n'@ c,C:\\d| %,{e}{Deferred:{e}}"),
    ] {
        let script = parse(text.as_bytes(), dialect);
        assert_eq!((outline(&script.statements).as_str(), script.doubt), (expected, None), "{text}");
    }
}

#[test]
fn deep_nesting_ends_the_reading() {
    for opener in ["$(", "{ ", "( ", "f() ", "if ", "for a; ", "case a in b) ", "\"$("] {
        let script = parse(opener.repeat(10_000).as_bytes(), Posix);
        assert_eq!(script.doubt.map(|(_, doubt)| doubt), Some(ScriptDoubt::TooDeep), "{opener}");
    }
}

fn assert_inside(statements: &[Statement], text: &[u8]) {
    for statement in statements {
        let spans = statement.words.iter().chain(&statement.attached).map(|word| word.span);
        assert!(spans.chain([statement.span]).all(|span| span.start <= span.end && span.end <= text.len()));
        assert_inside(&statement.body, text);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(2000))]

    #[test]
    fn any_mix_of_syntax_is_read_to_its_end(
        text in r#"(if |fi|for |do |done|case |esac|function |end|\[\[ |\]\]|<<|@'\n|[a1é ;&|<>(){}$#'"`\\\n=]){0,40}"#
    ) {
        for dialect in [Posix, Fish, PowerShell] {
            assert_inside(&parse(text.as_bytes(), dialect).statements, text.as_bytes());
        }
    }
}
