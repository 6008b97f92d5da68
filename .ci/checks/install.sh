#!/usr/bin/env bash
# Installs in each way: the wheel with pip and with uv, a git URL of this clone, and the output of
# `cargo package`. Then uses each binary from another folder, with no cargo on PATH.
set -euo pipefail

packages=(man-db groff-base zsh fish)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

repo=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/install
python=$cache/bin/python
[[ -x $cache/bin/pip ]] || python3 -m venv "$cache"
"$cache/bin/pip" install --quiet --disable-pip-version-check uv==0.13.15

# Debug builds in the clone's target folder find the dependencies already compiled. Each replaces the
# binary there, so the last is the one from the working copy's sources.
.ci/wheel --quiet --profile dev --compression-method stored --out "$work"
wheel=$(echo "$work"/fencescope-*-py3-none-manylinux*.whl)
"$python" -m venv --without-pip "$work/pip"
"$cache/bin/pip" --python "$work/pip" install --quiet --no-index "$wheel"
UV_TOOL_DIR=$work/uv UV_TOOL_BIN_DIR=$work/uv-tool/bin \
    "$cache/bin/uv" tool install --quiet --no-cache --no-index --python "$python" "$wheel"

install=(env CARGO_INCREMENTAL=0 cargo install --quiet --locked --debug --target-dir "$repo/target")
"${install[@]}" --root "$work/git" --git "file://$repo" --rev "$(git rev-parse HEAD)" fencescope
cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$work"
# With the old dates in the archive, cargo could take an earlier build for fresh.
tar --touch -xzf "$work"/package/fencescope-*.crate -C "$work/package"
"${install[@]}" --root "$work/crate" --path "$work"/package/fencescope-*/
rm -r "$work/package"

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8

# expect STATUS WORDS COMMAND...: the exit status, and words in either output.
expect() {
    local status=0 output
    output=$("${@:3}" 2>&1) || status=$?
    if [[ $status != "$1" || $output != *"$2"* ]]; then
        printf '%s\nFAILED: %s: wanted status %s and "%s", got %s\n' "$output" "${*:3}" "$1" "$2" $status >&2
        exit 1
    fi
}

# Prints the code block that follows a heading of the manual, so that the page itself is tried.
recipe() {
    awk -v heading="## $1" '$0 == heading { found = 1 } found && /^```/ { if (inside++) exit; next } inside' \
        "$repo/docs/install.md" "$repo/docs/gates.md"
}

# Records a program's request to a stand-in for a vendor, which is gone when this returns.
record() {
    PYTHONPATH=$repo/tests/sdks "$python" -B -c 'import server, subprocess, sys
to = server.Server(None).url
sys.exit(subprocess.call(["fencescope", "record", "-o", "run.jsonl", "--to", to, "--env", "URL", "--", *sys.argv[1:]]))' "$@"
}
program=("$python" -c 'import gzip, json, os, urllib.request
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Say: {\"total\": 12,}"}]})
reply = urllib.request.urlopen(os.environ["URL"] + "/chat/completions", body.encode()).read()
print("got", json.loads(gzip.decompress(reply))["choices"][0]["message"]["content"])')

main_jobs() {
    echo '{"name": "Ada"}' >good.json
    echo '{"name": "Ada",}' >comma.json
    sed -e '1i```json' -e '$a```' good.json >fenced.txt
    printf '{"reply": "%s"}\n' '{\"n\": 1}' '{\"n\": 2,}' >log.jsonl

    expect 0 proven fencescope demo hosts
    expect 0 'Extra data' fencescope demo verdict
    expect 0 invented fencescope demo repair
    expect 1 fence fencescope --error 'JSONDecodeError: Expecting value: line 1 column 1 (char 0)'
    expect 1 trailing-comma fencescope inspect comma.json
    expect 1 strip-fence fencescope compare good.json fenced.txt
    expect 1 trailing-comma fencescope survey log.jsonl
    expect 0 '{"name": "Ada"}' fencescope repair comma.json
    expect 0 ',}' fencescope share comma.json
    expect 0 'got {"total": 12,}' record "${program[@]}"
    expect 0 'got {"total": 12,}' fencescope replay run.jsonl -- "${program[@]}"
    expect 1 trailing-comma fencescope inspect run.jsonl
    expect 1 comma.json fencescope check good.json comma.json
    expect 1 'not in a fence' fencescope lint good.json
    expect 0 '{"name": "Ada"}' fencescope extract fenced.txt
}

for way in pip uv-tool git crate; do
    mkdir "$work/with-$way"
    cd "$work/with-$way"
    PATH=$work/$way/bin:/usr/bin:/bin
    expect 1 '' command -v cargo
    expect 0 "$work/$way/bin" command -v fencescope
    main_jobs
done

fencescope man >fencescope.1
expect 0 --allow-incomplete man --local-file fencescope.1
for shell in bash zsh fish; do
    fencescope completions $shell >"completions.$shell"
done
# shellcheck disable=SC2016 # The inner shell expands it.
expect 0 review bash -c '. ./completions.bash; COMP_WORDS=(fencescope rev) COMP_CWORD=1
    _fencescope fencescope rev fencescope; echo "${COMPREPLY[@]}"'
expect 0 --consumer fish --no-config -c 'source completions.fish; complete -C "fencescope lint --cons"'
expect 0 --consumer fish --no-config -c 'source completions.fish; complete -C "fencescope reply.txt --cons"'

# zsh completes only on a terminal. This types its argument, Tab and Enter, and prints the words run.
cat >type.zsh <<'END'
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'autoload compinit; compinit -D -u; . ./completions.zsh; fencescope() { print -r "ran:$*:$?" }'
zpty -w shell "fencescope $1"$'\t'
zpty -r shell output '*ran:*:[0-9]*'
print -r $output
END
expect 0 ran:review timeout 60 zsh -f type.zsh revi
expect 0 ran:type.zsh timeout 60 zsh -f type.zsh typ
expect 0 'ran:review --truth' timeout 60 zsh -f type.zsh 'review --tru'
expect 0 'ran:reply.txt type.zsh' timeout 60 zsh -f type.zsh 'reply.txt typ'
expect 0 'ran:reply.txt --consumer' timeout 60 zsh -f type.zsh 'reply.txt --cons'

git init --quiet project
cd project
git config user.name test
git config user.email test@example.invalid
recipe 'As a pre-commit hook' >.git/hooks/pre-commit
chmod +x .git/hooks/pre-commit
mkdir replies
echo '{"type": "object", "required": ["ok"]}' >reply.schema.json
echo '{"ok": true}' | tee replies/c.json >'replies/a b.json'
git add .
expect 0 '' git commit --message good
expect 0 '' bash -ec "$(recipe 'As a CI gate')"

sed -i -e '1i```json' -e '$a```' 'replies/a b.json'
bash -ec "$(recipe 'As a git difftool')"
expect 0 fence git difftool --no-prompt --tool fencescope
expect 1 'a b.json' bash -ec "$(recipe 'As a CI gate')"

# The hook judges what is staged, whatever the working copy holds.
git add .
git restore --source HEAD .
expect 1 'a b.json' git commit --message fenced
echo "install: ok"
