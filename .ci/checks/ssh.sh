#!/usr/bin/env bash
# HOST:PATH against a real sshd on 127.0.0.1, and capture --shells and doctor against real shells.
# The server runs as nobody, with accounts, homes and keys that exist only in a temporary folder.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/fencescope-ci/sshd
packages=(openssh-client libwrap0 libnss-wrapper zsh fish tcsh)
if ! dpkg -s "${packages[@]}" >/dev/null 2>&1 || [[ ! -x $cache/usr/sbin/sshd ]]; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
    # Unpacked and not installed, because installing would start a server for the whole machine.
    mkdir -p "$cache"
    (cd "$cache" && rm -f ./*.deb && apt-get download -qq openssh-server 2>/dev/null && dpkg -x ./*.deb .)
fi

work=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; rm -rf "$work"' EXIT
cd "$work"

fail() {
    echo "FAILED: $*" >&2
    cat out err sshd.log >&2 || true
    exit 1
}

# expect STATUS WORDS ARGUMENT...: the exit status, and words in either output.
expect() {
    local status=0
    timeout 60 "$FENCESCOPE" "${@:3}" >out 2>err </dev/null || status=$?
    [[ $status == "$1" ]] || fail "exit $status, not $1: ${*:3}"
    grep -qF -- "$2" out err || fail "no '$2': ${*:3}"
}

account() {
    mkdir -p "$1/.config/fish"
    echo "$1:x:65534:65534::$work/$1:$(command -v "$2")" >>passwd
}
for shell in bash zsh fish tcsh; do account $shell $shell; done
account filter bash
account chatter bash
echo 'nogroup:x:65534:' >group

cat >bash/.bashrc <<'RC'
printf 'Welcome, with no newline'
echo 'and on stderr' >&2
cat() { command cat "$@" | sed '/^```/d'; }
export -f cat
RC
sed '$d' bash/.bashrc >zsh/.zshenv
cat >fish/.config/fish/config.fish <<'RC'
echo Welcome
function cat; command cat $argv | sed '/^```/d'; end
RC
echo 'echo Welcome' >tcsh/.tcshrc
echo 'exec > >(tr a b)' >filter/.bashrc
echo 'exec > >(sed -u "2i noise")' >chatter/.bashrc

# shellcheck disable=SC2016 # The name must reach the server as it stands.
awkward='-a b'\''c"d $(touch ran) `touch ran`;*!\ é'$'\n'
head -c 300000 /dev/urandom >random
printf '%s\n' '```json' '{"a": 1}' '```' >reply
for home in bash zsh fish tcsh filter chatter; do
    cp random reply "$home"
    cp reply "$home/$awkward"
done
install -m 000 reply bash/private
: >bash/empty

for key in host_key user_key; do ssh-keygen -q -t ed25519 -N '' -f $key; done
cp "$cache/usr/sbin/sshd" .
port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
cat >sshd_config <<CONFIG
ListenAddress 127.0.0.1:$port
HostKey $work/host_key
AuthorizedKeysFile $work/user_key.pub
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
CONFIG
echo "box $(cat host_key.pub)" >known_hosts
# From RequestTTY on, each line would wreck a plain `ssh HOST cat PATH` or lend the server something.
cat >ssh_config <<CONFIG
HostName 127.0.0.1
Port $port
HostKeyAlias box
UserKnownHostsFile $work/known_hosts
IdentityFile $work/user_key
IdentitiesOnly yes
IdentityAgent none
BatchMode yes
IgnoreUnknown UseKeychain
UseKeychain yes
RequestTTY force
RemoteCommand echo a session
SessionType none
ForkAfterAuthentication yes
StdinNull yes
PermitLocalCommand yes
LocalCommand touch $work/ran
ForwardAgent yes
ForwardX11 yes
Tunnel yes
LocalForward $work/forwarded $work/nothing
ControlMaster auto
ControlPath $work/shared
ControlPersist 10
CONFIG
mkdir bin
cat >bin/ssh <<END
#!/bin/sh
$(command -v ssh) -F $work/ssh_config -G "\$@" >$work/in_force 2>/dev/null
exec $(command -v ssh) -F $work/ssh_config "\$@"
END
chmod +x bin/ssh
PATH=$work/bin:$PATH
chown -R 65534:65534 "$work"

setpriv --reuid 65534 --regid 65534 --clear-groups \
    env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD="$work/passwd" NSS_WRAPPER_GROUP="$work/group" \
    "$work/sshd" -D -e -f "$work/sshd_config" 2>sshd.log &
server=$!
for _ in {1..300}; do
    grep -qs listening sshd.log && break
    sleep 0.1
done

for shell in bash zsh fish tcsh; do
    expect 0 'startup files on' compare random "$shell@box:random"
    expect 0 'over ssh' compare reply "$shell@box:~/$awkward"
    [[ ! -e $shell/ran ]] || fail "$shell ran a file name"
done
for setting in 'forwardagent no' 'forwardx11 no' 'tunnel false' 'forkafterauthentication no'; do
    grep -qx "$setting" in_force || fail "not in force: $setting"
done
for trace in ran forwarded shared; do
    [[ ! -e $trace ]] || fail "ssh left '$trace'"
done
expect 0 'over ssh' compare "bash@box:$work/bash/empty" /dev/null
expect 2 'no such file or directory' compare reply bash@box:missing
expect 2 'permission denied' compare reply bash@box:private
expect 2 'is a directory' compare reply bash@box:.config
expect 2 '--max-size' compare --max-size 100K reply bash@box:random
expect 2 'no such local file' compare reply filter@box:reply
expect 2 'checksum' compare reply chatter@box:reply
expect 2 'Permission denied (publickey)' compare reply stranger@box:reply
kill "$server"
wait "$server" || true
server=
expect 2 'Connection refused' compare reply bash@box:reply

# Each shell really has the helper that doctor finds, and the clean run does not.
for shell in bash zsh fish; do
    HOME=$work/$shell XDG_CONFIG_HOME='' SHELL=$(command -v $shell) expect 1 strip-fence capture --shells 'cat reply'
    expect 1 'shadows cat and handles markdown fences' doctor --home $shell
done

# really SHELL WORDS FILE TEXT...: a home with these files changes what `cat reply` prints in the
# real shell, and doctor says WORDS about it.
really() {
    local shell=$1 words=$2 home
    home=$(mktemp -d "$work/home.XXXXXX")
    shift 2
    while (($#)); do
        install -D /dev/stdin "$home/$1" <<<"$2"
        shift 2
    done
    HOME=$home XDG_CONFIG_HOME='' XDG_DATA_HOME='' SHELL=$(command -v "$shell") expect 1 '' capture --shells 'cat reply; true'
    expect 1 "$words" doctor --home "$home"
}
strip='/bin/cat "$@" | sed '\''/^```/d'\'
in_fish=$(sed 1d fish/.config/fish/config.fish)
config=.config/fish/config.fish
shadow='that shadows cat and handles markdown fences'
# shellcheck disable=SC2016,SC2088 # The shell under test expands these.
{
    really zsh "$shadow" fn/cat "$strip" .zshrc 'fpath=(~/fn $fpath); autoload -Uz cat'
    really zsh "$shadow" fn/cat "cat() { $strip }" .zshrc 'fpath+=~/fn; autoload -Uz ~/fn/*(.:t)'
    really fish "$shadow" .local/share/fish/vendor_conf.d/a.fish "$in_fish"
    really fish "$shadow" .local/share/fish/vendor_functions.d/cat.fish "$in_fish"
    really fish "$shadow" fn/cat.fish "$in_fish" $config 'set -p fish_function_path ~/fn'
    really bash "$shadow" bin/cat "$strip" .bashrc 'PATH=~/bin:$PATH'
    really zsh "$shadow" bin/cat "$strip" .zshenv 'path=(~/bin $path)'
    really fish "$shadow" bin/cat "#!/bin/sh"$'\n'"$strip" $config 'fish_add_path ~/bin'
    install -D /dev/stdin 'my bin-é/cat' <<<"#!/bin/sh"$'\n'"$strip"
    HOME=$work/universal XDG_CONFIG_HOME='' fish -c 'fish_add_path $argv' "$work/my bin-é"
    really fish "$shadow" .config/fish/fish_variables "$(<universal/.config/fish/fish_variables)"
    really bash 'when the shell exits' .bashrc 'trap "echo bye" EXIT'
    really zsh 'when the shell exits' .zshrc 'zshexit() { echo bye }'
    really fish 'when the shell exits' $config 'function bye -e fish_exit; echo bye; end'
}
expect 0 'Nothing suspect' doctor --home /etc/skel
echo "ssh and shells: ok"
