#!/usr/bin/env bash
# Installs from the output of `cargo package` (or, given `git`, from a git URL of this clone), and
# uses the installed binary from another folder as docs/install.md describes.
set -euo pipefail

packages=(man-db groff-base zsh fish)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

repo=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A debug build in the clone's target folder finds the dependencies already compiled. It also
# replaces the binary there, with one built from the same sources.
install=(cargo install --quiet --locked --debug --root "$work/root" --target-dir "$repo/target")
if [[ ${1:-} == git ]]; then
    "${install[@]}" --git "file://$repo" --rev "$(git rev-parse HEAD)" fencescope
else
    cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$work"
    tar -xzf "$work"/package/fencescope-*.crate -C "$work"
    "${install[@]}" --path "$work"/fencescope-*
    rm -r "$work"/fencescope-*
fi

mkdir "$work/elsewhere"
cd "$work/elsewhere"
export PATH=$work/root/bin:$PATH GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 LC_ALL=C.UTF-8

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

expect 0 proven fencescope demo hosts
expect 0 'Extra data' fencescope demo verdict
expect 0 invented fencescope demo repair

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
