alias jq='jq -S'
