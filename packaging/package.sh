#!/usr/bin/env bash
# Makes a release's files. Needs Go, a C compiler, git and Node.
#
#   package.sh build VERSION   this system's archive and bundle, then the index
#   package.sh index VERSION   SHA256SUMS and server.json, for all that is in DIST
#
# DIST         where the files go; dist by default
# RELEASE_URL  where they will be served; without it, server.json lists no download
# DUCKDB_GIT   a git repository of DuckDB, for the licences of what DuckDB bundles; by
#              default the linked commit is fetched. With "none" they are left out, and
#              the packages are for trial only.
set -euo pipefail

[[ $# == 2 && $1 =~ ^(build|index)$ && $2 =~ ^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] ||
	{ echo "usage: $0 build|index VERSION, such as 1.2.3" >&2; exit 2; }
version=${2#v}
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$root"

mcpb() { npx --yes @anthropic-ai/mcpb@2.1.2 "$@"; }
heading() { printf '\n\n======== %s ========\n\n' "$*"; }
notice_names='(icu-)?(licen[cs]e|copying|notices?|patents|ofl)([.-][a-z0-9.-]*)?'

go_notices() {
	heading "Go"
	cat "$(go env GOROOT)/LICENSE"
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/duckgate | sort -u |
		while read -r module module_version dir; do
			files=$(cd "$dir" && find . -type f ! -name '*.go' ! -path '*/testdata/*' | grep -iE "/$notice_names$" | sort) ||
				{ echo "$module has no licence file" >&2; exit 1; }
			while read -r file; do
				heading "$module $module_version: ${file#./}"
				cat "$dir/$file"
			done <<<"$files"
		done
}

# DuckDB's Go modules hold its static libraries, but only its own licence.
duckdb_notices() {
	local repository=${DUCKDB_GIT:-$work/duckdb} revision=HEAD dir files file
	if [[ $repository == none ]]; then
		heading "NOT FOR DISTRIBUTION: the licences of what DuckDB bundles are missing"
		return
	elif [[ -z ${DUCKDB_GIT:-} ]]; then
		dir=$(go list -m -f '{{.Dir}}' "go.duckdb.org/libduckdb/$system")
		revision=$(sed -n 's/.*"source": "\([0-9a-f]*\)".*/\1/p' "$dir/provenance.json")
		git init -q "$repository"
		git -C "$repository" fetch -q --depth 1 https://github.com/duckdb/duckdb "$revision"
	fi
	files=$(git -C "$repository" ls-tree -r --name-only "$revision" third_party extension src | grep -iE "/$notice_names$")
	while read -r file; do
		heading "DuckDB: $file"
		git -C "$repository" cat-file blob "$revision:$file"
	done <<<"$files"
}

build() {
	system=$(go env GOOS)-$(go env GOARCH)
	local name=duckgate-$version-$system program
	local stage=$work/$name
	program=duckgate$(go env GOEXE)
	mkdir "$stage"
	CGO_ENABLED=1 go build -ldflags "-s -w -X github.com/duckgate/duckgate/internal/cli.release=$version" -o "$stage/$program" ./cmd/duckgate
	"$stage/$program" check --demo >"$work/check" || { cat "$work/check"; exit 1; }
	{
		echo "duckgate $version for $system includes the following."
		echo "Portions of this software are copyright © The FreeType Project (www.freetype.org). All rights reserved."
		go_notices
		duckdb_notices
	} >"$stage/THIRD-PARTY-LICENSES.txt"
	cp -R LICENSE README.md docs "$stage"
	(cd "$work" && tar -czf - "$name") >"$dist/$name.tar.gz"

	rm -r "$stage/docs" "$stage/README.md"
	node packaging/describe.mjs manifest "$version" "$program" >"$stage/manifest.json"
	mcpb validate "$stage/manifest.json"
	mcpb pack "$stage" "$dist/$name.mcpb" >/dev/null
}

[[ $1 == index ]] || build
node packaging/describe.mjs index "$version" "$dist"
ls -l "$dist"
