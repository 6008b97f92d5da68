#!/usr/bin/env bash
# Runs the manual's commands that need more than the Rust toolchain: Python, DuckDB, jq and ssh.
# The host `server` is an sshd on 127.0.0.1, which runs as nobody with a home in a temporary folder.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/manual
packages=(jq openssh-client libwrap0 libnss-wrapper)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1 || [[ ! -x $cache/sshd/usr/sbin/sshd ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
    # Unpacked and not installed, because installing would start a server for the whole machine.
    mkdir -p "$cache/sshd"
    (cd "$cache/sshd" && rm -f ./*.deb && apt-get download -qq openssh-server 2>/dev/null && dpkg -x ./*.deb .)
fi
[[ -x $cache/bin/pip ]] || python3 -m venv "$cache"
"$cache/bin/pip" install --quiet --disable-pip-version-check duckdb-cli==2.0.1 uv==0.13.15
PATH=$cache/bin:$PATH

work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT

# The ways to build and install, as debug builds: those find the dependencies already compiled.
.ci/wheel --quiet --profile dev --compression-method stored --out "$work/wheels"
python3 -m venv "$work/wheels/venv"
(
    cd "$work/wheels"
    # shellcheck source=/dev/null
    . venv/bin/activate
    export UV_TOOL_DIR=$PWD/uv UV_TOOL_BIN_DIR=$PWD/uv-bin
    pip install fencescope-*.whl --quiet --no-index --disable-pip-version-check
    uv tool install fencescope-*.whl --quiet --no-index --no-cache
)
(
    cargo() { command cargo run --quiet "${@:3}"; }
    cargo run --release -- demo quote
) | grep -F 'a quote inside a string' >/dev/null
cargo install --locked --path . --quiet --debug --root "$work"

cp -r assets/demo "$work/home"
cp "$cache/sshd/usr/sbin/sshd" "$work"
for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f "$work/$key"; done
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
echo "reader:x:65534:65534::$work/home:/bin/sh" >"$work/passwd"
echo 'nogroup:x:65534:' >"$work/group"
echo "server $(cat "$work/host_key.pub")" >"$work/known_hosts"
printf '%s\n' "ListenAddress 127.0.0.1:$port" "HostKey $work/host_key" "AuthorizedKeysFile $work/user_key.pub" \
    'PidFile none' 'StrictModes no' 'PasswordAuthentication no' 'KbdInteractiveAuthentication no' \
    "SetEnv PATH=$work/bin:/usr/bin:/bin" >"$work/sshd_config"
printf '%s\n' 'HostName 127.0.0.1' "Port $port" 'User reader' 'HostKeyAlias server' 'BatchMode yes' \
    "UserKnownHostsFile $work/known_hosts" "IdentityFile $work/user_key" 'IdentitiesOnly yes' \
    'IdentityAgent none' >"$work/ssh_config"
printf '#!/bin/sh\nexec %s -F %s "$@"\n' "$(command -v ssh)" "$work/ssh_config" >"$work/bin/ssh"
chmod +x "$work/bin/ssh"
chown -R 65534:65534 "$work"

setpriv --reuid 65534 --regid 65534 --clear-groups \
    env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$work/passwd" NSS_WRAPPER_GROUP="$work/group" \
    "$work/sshd" -D -e -f "$work/sshd_config" 2>"$work/sshd.log" &
server=$!
for _ in {1..300}; do
    grep -qs listening "$work/sshd.log" && break
    sleep 0.1
done

PATH=$work/bin:$PATH cargo test --quiet --test manual -- --ignored
echo "manual: ok"
