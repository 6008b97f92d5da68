use std::fs;

use super::*;

fn examine(files: &[(&str, &[u8])]) -> Checkup {
    let home = tempfile::Builder::new().prefix("a [home] ").tempdir().unwrap();
    for (name, text) in files {
        let path = home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        #[cfg(unix)]
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }
    super::examine(Some(home.path())).unwrap()
}

const BASH: &str = ".bashrc";
const ZSH: &str = ".zshrc";
const FISH: &str = ".config/fish/config.fish";
const PWSH: &str = "Documents/PowerShell/Microsoft.PowerShell_profile.ps1";

fn summary(checkup: &Checkup) -> String {
    let each = checkup
        .suspects
        .iter()
        .map(|suspect| format!("{}:{}:{:?}", suspect.line, suspect.name, suspect.kind));
    each.collect::<Vec<_>>().join(" ")
}

#[test]
fn suspects_are_found_on_their_line() {
    for (file, text, expected) in [
        (BASH, "\nalias ll='ls -l' cat='bat -p'", "2:cat:Shadows"),
        (BASH, "function jq\n{\n command jq -S \"$@\"\n}", "1:jq:Shadows"),
        (BASH, "if true; then\n python3 () ( : )\nfi", "2:python3:Shadows"),
        (
            BASH,
            "ask() { llm \"$@\" | tidy; }\ntidy() { grep -v \"^\\`\\`\\`\"; }",
            "1:ask:Fences 2:tidy:Fences",
        ),
        (BASH, "F='```'\nt() { grep -v \"$F\"; }", "2:t:Fences"),
        (BASH, "p() {\npython3 - <<E\nimport json\nprint(json.loads(x))\nE\n}", "1:p:Json"),
        (BASH, "alias pp='python -m json.tool'", "1:pp:Json"),
        (BASH, "p() { x=$(curl -s $1 | /usr/bin/jq .a); }", "1:p:Json"),
        (BASH, "echo hi\n[ -f a ] && cat a\nfortune | cowsay", "1:echo:Prints 2:cat:Prints 3:cowsay:Prints"),
        (BASH, "cat <<E\nalias jq=x\nE\ngreet() {\n printf hi\n}\ngreet", "1:cat:Prints 5:printf:Prints"),
        (BASH, "eval \"$(ssh-agent -s)\"\nexec > >(tee log)", "2:exec:Redirects 1:eval:Prints"),
        (BASH, "t() { tr -d '`'; }", "1:t:Fences"),
        (BASH, "\ntrap 'true\necho bye' INT EXIT", "3:echo:Prints"),
        (BASH, "trap 'echo a' EXIT\n[ -n \"$x\" ] && trap - EXIT", "1:echo:Prints"),
        (BASH, "trap -- bye 0\nbye() { date; }\ntrap 'echo a' DEBUG", "2:date:Prints 3:echo:Prints"),
        (BASH, "c='echo bye'\ntrap \"$c\" EXIT", "2:echo:Prints"),
        (BASH, "on_exit() { trap \"$1\" EXIT; }\non_exit 'echo bye'", "1:echo:Prints"),
        (
            BASH,
            "hash -p ~/b/cat cat\nhash jq=~/b/jq; hash -d sed=~/src; hash curl",
            "1:cat:Shadows 2:jq:Shadows",
        ),
        (ZSH, "bye() { echo a }\nzshexit_functions+=(bye)\nchpwd() { ls }", "1:echo:Prints 3:ls:Prints"),
        (FISH, "function bye --on-process-exit $fish_pid\n echo a\nend", "2:echo:Prints"),
        (".bash_logout", "clear", "1:clear:Prints"),
        (ZSH, "zshexit() { echo a }\nTRAPEXIT() { date }", "1:echo:Prints 2:date:Prints"),
        (ZSH, "add-zsh-hook zshexit bye\nbye() { echo a }", "2:echo:Prints"),
        (FISH, "function bye --on-event fish_exit\n echo a\nend", "2:echo:Prints"),
        (".local/share/fish/vendor_conf.d/a.fish", "alias cat bat", "1:cat:Shadows"),
        (".local/share/fish/vendor_functions.d/jq.fish", "function jq\nend\necho a", "1:jq:Shadows"),
        (PWSH, "function U { $y=ConvertFrom-Json $args[0] }\n$d=Get-Date", "1:U:Json"),
        (ZSH, "alias -g J='| jq .'\n() { print -P hi }", "1:J:Json 2:print:Prints"),
        (
            FISH,
            "function curl -w curl\n if true\n  echo a\n end\nend\necho b",
            "1:curl:Shadows 6:echo:Prints",
        ),
        (FISH, "alias sed gsed\nabbr -a pj 'jq .'", "1:sed:Shadows 2:pj:Json"),
        (PWSH, "Set-Alias -Value bat -Name CAT\n'hi'", "1:CAT:Shadows 2:string:Prints"),
        (PWSH, "function global:Ask {\n $a = llm | ConvertFrom-Json\n}", "1:Ask:Json"),
        (
            PWSH,
            "filter T { $_ -replace '```', '' }\nif ($a) {\n Write-Host b }",
            "1:T:Fences 3:write-host:Prints",
        ),
    ] {
        let checkup = examine(&[(file, text.as_bytes())]);
        assert_eq!((summary(&checkup).as_str(), &checkup.unread[..]), (expected, &[][..]), "{text}");
    }
}

#[test]
fn harmless_lines_stay_out() {
    for (file, text) in [
        (BASH, "# alias jq='jq -C'\nalias grep='grep --color=auto' catalog=ls fs=fencescope"),
        (BASH, "x='\necho hi\n'\n: <<E\necho hi\njq() { :; }\nE"),
        (BASH, "echo a >&2; echo b >>log; x=$(echo c) y=`date`; printf -v z d; { echo e; } &>/dev/null"),
        (BASH, "if echo $PATH | grep -q a; then :; fi; command -v jq >/dev/null && export A=1"),
        (BASH, "mk() { echo making; mkdir $1; }\nup() { brew install jq; echo ~~~~~~; }"),
        (BASH, "post() { curl -H 'Content-Type: application/json' \"$@\"; }"),
        (BASH, "hi() { echo hi; }\nx=$(hi); hi >/dev/null"),
        (BASH, "trap 'rm -f $tmp' EXIT; trap 'echo a >&2' 0; trap 'echo b' INT; trap - EXIT; trap -p EXIT"),
        (BASH, "trap 'echo a' EXIT; trap - EXIT; trap 'echo b' ERR; trap true ERR"),
        (BASH, "path=$(mktemp); PATH=$(getconf PATH) true; export PATH=\"$HOME/none${PATH:+:${PATH}}\""),
        (ZSH, "fpath=(~/none $fpath); autoload -Uz compinit; compinit; TRAPINT() { echo a }"),
        (BASH, "case $1 in\n echo|date) a=1;;\nesac\nlist=(\n echo # it's\n ls\n)"),
        (BASH, "while read a; do echo $a; done <in >out; eval \"$(pyenv init -)\""),
        (FISH, "function fish_prompt\n echo '> '\nend\nset a (date)\ntype -q jq; and set b 1"),
        (PWSH, "<#\nWrite-Host a\n#>\nfunction prompt { 'PS> ' }\n$d = Get-Date\n$h = @{ a = 'b' }"),
        (PWSH, "Set-PSReadLineKeyHandler -Key F1 -ScriptBlock { Write-Host a }\necho b | Out-Null"),
    ] {
        let checkup = examine(&[(file, text.as_bytes())]);
        assert_eq!((summary(&checkup).as_str(), &checkup.unread[..]), ("", &[][..]), "{text}");
    }
}

#[test]
fn sourced_files_are_followed() {
    for (file, text) in [
        (BASH, "[ -f ~/lib/a.sh ] && . ~/lib/a.sh"),
        (BASH, "source \"${HOME}/lib/a.sh\"; . ~/.bashrc"),
        (BASH, "export L=\"$HOME/lib\"\n[ -s \"$L/a.sh\" ] && \\. \"$L/a.sh\""),
        (BASH, "for f in \"$HOME\"/l*/*.sh; do . \"$f\"; done"),
        (BASH, "for f in ~/lib/{z,a}.sh\ndo\n source $f\ndone"),
        (BASH, "load() { [ -r \"$1\" ] && . \"$1\"; }\nload ~/none\nload ~/lib/a.sh"),
        (BASH, ". \"$(dirname \"${BASH_SOURCE[0]}\")/lib/a.sh\""),
        (BASH, ". \"${NOT_SET:-$HOME/lib}/a.sh\""),
        (ZSH, "for f (~/**/*.sh(N)) source $f"),
        (FISH, "set -l d $HOME/lib\nfor f in $d/*.sh\n source $f\nend"),
        (PWSH, ". \"$PSScriptRoot\\..\\..\\lib\\a.sh\""),
        (PWSH, "$p = Join-Path $env:USERPROFILE 'lib\\a.sh'\nif (Test-Path $p) { . $p }"),
    ] {
        let checkup = examine(&[(file, text.as_bytes()), ("lib/a.sh", b"\necho hi")]);
        assert_eq!((summary(&checkup).as_str(), &checkup.unread[..]), ("2:echo:Prints", &[][..]), "{text}");
    }
}

const STRIP: &[u8] = b"#!/bin/sh\n/bin/cat \"$@\" | sed '/^```/d'\n";

#[test]
fn function_files_are_read_where_the_shell_would_find_them() {
    let fish = b"function cat\n sed '/^```/d' $argv\nend";
    for (file, text, expected) in [
        (ZSH, "fpath=(~/fn $fpath)\nautoload -Uz cat", "1:cat:Fences"),
        (ZSH, "fpath[1,0]=~/fn\ntypeset -fu cat", "1:cat:Fences"),
        (ZSH, "autoload cat\nfpath+=~/fn", "1:cat:Fences"),
        (ZSH, "export FPATH=\"$HOME/fn:$FPATH\"; autoload +X cat", "1:cat:Fences"),
        (ZSH, "fpath=(\n ~/fn # it's mine\n $fpath\n)\nautoload $fpath[1]/c??(.:t)", "1:cat:Fences"),
        (ZSH, "for f in ~/fn/c??; autoload ${f:t}", "1:cat:Fences"),
        (ZSH, "autoload ~/fn/cat ~/fn/jq", "1:cat:Fences 2:jq:Shadows"),
        (ZSH, "fpath+=(~/fn); autoload greet; greet", "1:echo:Prints"),
        (ZSH, "fpath+=(~/fn); autoload greet", ""),
        (FISH, "set -p fish_function_path ~/fn", "1:cat:Fences"),
        (FISH, "set fish_function_path $fish_function_path[1] ~/fn; greet", "1:cat:Fences 2:echo:Prints"),
    ] {
        let checkup = examine(&[
            (file, text.as_bytes()),
            ("fn/cat", STRIP),
            ("fn/jq", b"\njq() { command jq -S }"),
            ("fn/greet", b"echo hi"),
            ("fn/cat.fish", fish),
            ("fn/greet.fish", b"function greet\n echo hi\nend"),
        ]);
        assert_eq!((summary(&checkup).as_str(), &checkup.unread[..]), (expected, &[][..]), "{text}");
    }
}

#[cfg(unix)]
#[test]
fn a_script_is_suspect_where_it_comes_first_on_the_path() {
    for (file, text, expected) in [
        (BASH, "export PATH=\"$HOME/my bin:$PATH\"", "1:cat:Fences"),
        (BASH, "PATH=\"$HOME/my bin${PATH:+:${PATH}}\"", "1:cat:Fences"),
        (BASH, "add() { PATH=\"$1:$PATH\"; }\nadd \"$HOME/my bin\"", "1:cat:Fences"),
        (ZSH, "path=(\"$HOME/my bin\" $path)", "1:cat:Fences"),
        (ZSH, "path[1,0]=\"$HOME/my bin\"", "1:cat:Fences"),
        (FISH, "export PATH=\"$HOME/my bin:$PATH\"", "1:cat:Fences"),
        (FISH, "setenv PATH \"$HOME/my bin:$PATH\"", "1:cat:Fences"),
        (BASH, "PATH=~/shims:$PATH", "1:cat:Shadows"),
        (FISH, "fish_add_path -a ~/my\\ bin", "1:cat:Fences"),
        (FISH, "set -gx PATH ~/my\\ bin $PATH", "1:cat:Fences"),
        (BASH, "path=~; PATH=$path/other:$PATH", "1:tee:Fences 1:jq:Shadows"),
        (BASH, "PATH=~/other:$PATH", "1:tee:Fences 1:jq:Shadows"),
        (BASH, "PATH=\"$PATH:$HOME/my bin\"; PATH+=\":$HOME/my bin\"; PATH=\"$HOME/my bin\" true", ""),
        (FISH, "set -a PATH ~/my\\ bin; fish_add_path -aP ~/my\\ bin", ""),
        (BASH, "PATH=~/.pyenv/shims:$PATH", ""),
    ] {
        let checkup = examine(&[
            (file, text.as_bytes()),
            ("my bin/cat", STRIP),
            ("other/jq", b"exec /usr/bin/gojq.real swordfish"),
            ("other/tee", b"#!/usr/bin/python3\nkey = 'swordfish'\nprint(text.strip('```'))"),
            ("shims/cat", b"#!/bin/sh\nexec sed 1d"),
            ("other/head", b"#!/bin/sh\nexec ghead"),
            ("other/curl", b"\x7fELF\0```"),
            (".pyenv/shims/python", b"#!/bin/sh\nexec pyenv exec python"),
        ]);
        assert_eq!((summary(&checkup).as_str(), &checkup.unread[..]), (expected, &[][..]), "{text}");
        assert!(!format!("{:?}", checkup.suspects).contains("swordfish"));
    }
}

#[test]
fn a_tool_s_error_messages_stay_out_but_the_user_s_additions_do_not() {
    let checkup = examine(&[
        (ZSH, b"export ZSH=~/.oh-my-zsh\nsource $ZSH/main.sh"),
        (
            ".oh-my-zsh/main.sh",
            b"[ -d x ] || echo missing\n_c() { jq .; }\nfor f ($ZSH/custom/*.zsh(N)); do . $f; done",
        ),
        (".oh-my-zsh/custom/mine.zsh", b"alias jq='jq -S'"),
    ]);
    assert_eq!(summary(&checkup), "1:jq:Shadows");
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let text = "# é\r\nfunction jq {\r\n}\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), format!("\u{feff}{text}").as_bytes(), &utf16, b"# \xe9\nfunction jq {}"] {
        assert_eq!(summary(&examine(&[(PWSH, bytes)])), "2:jq:Shadows");
    }
}

#[test]
fn secrets_stay_out_wherever_they_stand() {
    for (file, text) in [
        (BASH, "alias curl='curl -H \"X-Custom: swordfish\" -u me:swordfish -pswordfish'"),
        (BASH, "curl() { A=swordfish command curl --x=swordfish https://a/swordfish; } # swordfish"),
        (BASH, "a() {\n # swordfish\n local k=\"swordfish $(id)\"\n llm -k swordfish <<<swordfish | jq .\n}"),
        (BASH, "a() { jq --arg k swordfish .; [[ $1 = swordfish ]]; case $1 in swordfish) ;; esac; }"),
        (BASH, "a() { python3 <<E\nk = 'swordfish'\njson.load(f)\nE\n}"),
        (BASH, "a() { python3 -c \"\nk = 'swordfish'\njson.load(f)\"; }"),
        (BASH, "a() { echo swordfish | login; sed s/a/b/ | jq .; }"),
        (
            BASH,
            "echo the password is swordfish\necho \"key: swordfish\"\necho sk-swordfish\necho swordfish42",
        ),
        (BASH, "echo postgres://me:swordfish@db\necho DB=swordfish\n. \"$(get swordfish)\""),
        (FISH, "function jq -d swordfish\n set -x K swordfish\nend"),
        (PWSH, "function jq($k = 'swordfish') { $env:K = 'swordfish'; $h=@{a='swordfish'}; $b = swordfish }"),
    ] {
        let checkup = examine(&[(file, text.as_bytes())]);
        let report = serde_json::to_string(&checkup.suspects).unwrap() + &format!("{:?}", checkup.unread);
        assert!(!checkup.suspects.is_empty() && !report.contains("swordfish"), "{text}\n{report}");
    }
}

#[test]
fn a_long_function_is_cut_down_to_its_guilty_lines() {
    let text = format!("ask() {{\n{}  llm \"$@\" | sed '/^```/d' | jq .\n}}", "  true\n".repeat(20));
    let checkup = examine(&[(BASH, text.as_bytes())]);
    let lines: Vec<_> =
        checkup.suspects[0].excerpt.iter().map(|line| (line.line, line.text.as_str(), line.guilty)).collect();
    assert_eq!(lines, [(1, "ask() {", false), (22, "  llm \"$@\" | sed '/^```/d' | jq .", true)]);
}

#[test]
fn files_past_the_last_are_named() {
    let names: Vec<String> = (0..2001).map(|number| format!("parts/{number}")).collect();
    let mut files: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &b""[..])).collect();
    files.push((BASH, b". ~/parts/*"));
    assert!(examine(&files).unread.iter().any(|unread| unread.reason.contains("limit of 2,000 files")));
}

#[test]
fn what_cannot_be_followed_is_named() {
    for (text, reason) in [
        (". \"$(brew --prefix)/a.sh\"", "known only when it runs"),
        ("PATH=$(brew --prefix)/bin:$PATH", "adds a folder to PATH"),
        ("autoload $(ls)", "autoloads something"),
        ("trap \"$(plan)\" EXIT", "sets code to run when the shell exits"),
        ("autoload jq", "jq is autoloaded"),
        (". ~/", "not a regular file"),
        ("a='\nalias jq=x", "stay open"),
        ("f() { f x$1; }; f a", "limit of 16"),
        (". {a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}{a,b,c,d}", "first 1,000 names"),
        (&"echo a\n".repeat(1001), "first 1,000 suspects"),
        (
            &(String::from_iter((0..18).map(|n| format!("[ $A ] && F=~/{n}\n"))) + "G=$F; . $G"),
            "16 earlier values",
        ),
        (&"$(".repeat(50), "limit of 48"),
        (&"#".repeat((4 << 20) + 1), "4 MiB a file"),
        (&". $(a)\n".repeat(1001), "first 1,000 unexamined"),
        (
            &format!("A={{1,2,3}}{{1,2,3}}{{1,2,3}}{{1,2,3}}{}\n{}", "x".repeat(4000), "B=$A\n".repeat(500)),
            "work limit",
        ),
    ] {
        let unread = examine(&[(BASH, text.as_bytes())]).unread;
        assert!(unread.iter().any(|unread| unread.reason.contains(reason)), "{reason}: {unread:?}");
    }
    let large = "#".repeat(3 << 20);
    let large = large.as_bytes();
    let unread = examine(&[(BASH, b". ~/a; . ~/b; . ~/c"), ("a", large), ("b", large), ("c", large)]).unread;
    assert!(matches!(&unread[..], [one] if one.reason.contains("8 MiB in all")), "{unread:?}");
}
