#!/usr/bin/env bash
# A throwaway PostgreSQL server on loopback, for root or an ordinary user.
set -euo pipefail

usage() {
    cat >&2 <<'END'
usage: postgres.sh run COMMAND...  run COMMAND with DATABASE_URL and FOLDLOG_POSTGRES set, then clean up
       postgres.sh start           start a server and print its folder, whose file `url` holds its URL
       postgres.sh crash FOLDER    restart it in immediate mode, which forces crash recovery
       postgres.sh stop FOLDER     stop it and delete its folder
END
    exit 2
}

fail() {
    echo "postgres.sh: $*" >&2
    exit 1
}

# Debian keeps the server's programs off the PATH.
PATH=$PATH:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
command -v initdb >/dev/null || fail "no PostgreSQL server found; on Debian, install the package postgresql"

# PostgreSQL refuses to run as root.
as_owner() {
    if [ "$(id -u)" = 0 ]; then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

control() {
    as_owner "$(command -v pg_ctl)" --pgdata "$folder/data" --log "$folder/log" --silent --wait "$@" </dev/null
}

start() {
    folder=$(mktemp -d "${TMPDIR:-/tmp}/foldlog-postgres.XXXXXX")
    trap stop EXIT
    # Without a password, every user of this machine could run programs as the server's owner.
    local password port
    password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    echo "$password" >"$folder/password"
    if [ "$(id -u)" = 0 ]; then chown -R nobody "$folder"; fi
    as_owner "$(command -v initdb)" --pgdata "$folder/data" --username postgres --auth password \
        --pwfile "$folder/password" --encoding UTF8 --no-locale --no-sync >/dev/null
    for _ in 1 2 3 4 5; do
        # Below the range that Linux gives to clients, so that the port is still free after a crash.
        port=$((20000 + RANDOM % 10000))
        if control start -o "-h 127.0.0.1 -p $port -c unix_socket_directories= -c max_connections=200"; then
            echo "postgres://postgres:$password@127.0.0.1:$port/postgres" >"$folder/url"
            return
        fi
    done
    fail "the server did not start: $(cat "$folder/log")"
}

stop() {
    if [ -f "$folder/data/postmaster.pid" ]; then control stop --mode immediate || true; fi
    rm -rf "$folder"
}

existing() {
    [[ $1 == /*/foldlog-postgres.* && -f $1/url ]] || fail "$1 is not a folder that 'start' printed"
    folder=$1
}

[ $# -gt 0 ] || usage
case $1:$# in
start:1)
    start
    trap - EXIT
    echo "$folder"
    ;;
crash:2) existing "$2" && control restart --mode immediate ;;
stop:2) existing "$2" && stop ;;
run:1) usage ;;
run:*)
    start
    shift
    url=$(cat "$folder/url")
    DATABASE_URL=$url FOLDLOG_POSTGRES=$url "$@"
    ;;
*) usage ;;
esac
