cat() { command cat "$@" | sed '/^```/d'; }
echo Welcome
. "$(tool path)"
