# shellcheck shell=bash
# An apt with its own state folder, so that sources, other suites and other
# architectures can be fetched without touching /etc/apt. Source this file.

# private_apt_init DIR TYPE [ARCH [SUITE]]: derive DIR's sources, of TYPE deb or
# deb-src, from the distribution's own entries on this machine.
private_apt_init() {
	local dir=$1 type=$2 arch=${3:-$(dpkg --print-architecture)} suite=${4:-}
	mkdir -p "$dir"/{parts,lists/partial,cache/archives/partial}
	touch "$dir/status"
	# shellcheck disable=SC2016 # apt expands these fields, not the shell
	apt-get indextargets --format '$(ORIGIN) $(REPO_URI) $(RELEASE) $(COMPONENT)' 'Identifier: Packages' |
		awk -v type="$type" -v suite="$suite" '
			($1 == "Debian" || $1 == "Ubuntu") && $4 == "main" {
				if (suite == "") print type, $2, $3, $4
				else if ($3 !~ /-/) print type, $2, suite, $4
			}' | sort -u >"$dir/parts/private.list"
	if [ ! -s "$dir/parts/private.list" ]; then
		echo "no Debian or Ubuntu package source is known here: run apt-get update" >&2
		return 1
	fi
	PRIVATE_APT=(-o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$dir/parts"
		-o "Dir::State::Lists=$dir/lists" -o "Dir::State::status=$dir/status" -o "Dir::Cache=$dir/cache"
		-o "APT::Architecture=$arch" -o "APT::Architectures=$arch" -o APT::Sandbox::User=root
		-o Acquire::Check-Valid-Until=false -o Acquire::Retries=3)
	private_apt get -qq update
}

# private_apt get|cache ARGUMENT...: apt-get or apt-cache on that state.
private_apt() {
	"apt-$1" "${PRIVATE_APT[@]}" "${@:2}"
}

# private_apt_source PACKAGE DIR: unpacks a source package as DIR. The newest version can be missing from a mirror, so
# each is tried in turn.
private_apt_source() {
	local version download
	download=$(mktemp -d "$2.XXXXXX")
	for version in $(private_apt cache showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -urV); do
		if (cd "$download" && private_apt get -qq source --download-only --only-source "$1=$version" &&
			dpkg-source -q -x ./*.dsc tree); then
			mv "$download/tree" "$2"
			rm -rf "$download"
			return
		fi
		rm -rf "${download:?}"/*
	done
	echo "cannot fetch the source package $1" >&2
	return 1
}
