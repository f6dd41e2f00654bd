# shellcheck shell=bash
# Bash completion for sdttrace. Options, tunables, formats, scripts and probes all come from the program itself.
# It uses nothing of the bash-completion package, which splits words at the colons of a probe description.

# Sets `words` to the line up to the cursor, split as the shell would split it, and without quotes.
_sdttrace_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' quote='' started='' character i
	words=()
	for ((i = 0; i < ${#line}; i++)); do
		character=${line:i:1}
		if [[ $character == "$quote" ]]; then
			quote=''
		elif [[ ! $quote && $character == [\'\"] ]]; then
			quote=$character started=1
		elif [[ ! $quote && $character == [[:space:]] ]]; then
			[[ $started ]] && words+=("$word")
			word='' started=''
		else
			word+=$character started=1
		fi
	done
	words+=("$word")
}

# The names in one section of --help.
_sdttrace_help() {
	"$program" --help | sed -n "/^$1/,/^\$/s/^  //p"
}

_sdttrace_scripts() {
	"$program" --scripts | cut -d' ' -f1
}

# Prints the probes of the targets on the line, in the form that the option $1 and the colons typed so far call for.
# A command is looked at as a file: completing must not run it.
_sdttrace_probes() {
	local targets=() pids='' command i colons=${current//[^:]/}
	for ((i = 1; i < ${#words[@]} - 2; i++)); do
		case ${words[i]} in
		-p) targets+=(-p "${words[i + 1]}") pids+="|${words[i + 1]}" ;;
		--file) targets+=(--file "${words[i + 1]}") ;;
		-c) command=$(type -P -- "${words[i + 1]%% *}") && targets+=(--file "$command") ;;
		esac
	done
	"$program" -l "${targets[@]}" 2>/dev/null | awk -v option="$1" -v colons="${#colons}" -v typed="$current" \
		-v pids="$pids" '
		function offer(text) { if (text ~ /^[A-Za-z0-9_.:+-]+$/) print text }
		NR > 1 {
			provider = $2; name = $NF
			module = NF == 5 || (NF == 4 && provider != "syscall") ? $3 : ""
			routine = NF == 5 || (NF == 4 && provider == "syscall") ? $(NF - 1) : ""
			if (pids) sub("(" substr(pids, 2) ")$", "", provider)
			if (option == "P") offer(provider)
			else if (option == "m") offer(colons ? provider ":" module : module)
			else if (option == "f") offer(colons ? provider ":" module ":" routine : routine)
			else if (!colons) { offer(provider (provider == "syscall" ? "::" : ":::")); offer(name) }
			else if (index(provider ":::", typed) == 1 && provider != "syscall") offer(provider ":::" name)
			else {
				offer(provider ":::" name); offer(provider "::" routine ":" name)
				offer(provider ":" module ":" routine ":" name)
				if (typed !~ /::/) offer(provider ":" name)
			}
		}
	'
}

_sdttrace_candidates() {
	case $previous in
	--format) _sdttrace_help Formats | cut -d' ' -f1 ;;
	--show) _sdttrace_scripts ;;
	--user) compgen -u ;;
	--cgroup | -L | -I) compgen -d -- "$current" ;;
	--report) printf '%s\n' junit= markdown= ;;
	--baseline | --diff | --file | --ready-file | --replay | --tasks | -o) compgen -f -- "$current" ;;
	--duration | --interval | --expect | --from | --to | --task | -b | -i | -D | -U) ;;
	-x) _sdttrace_help Tunables | tr ' ' '\n' ;;
	-p) (cd /proc && printf '%s\n' [0-9]*) ;;
	-c | --) compgen -c -- "$current" ;;
	-s | -[a-zA-Z]*s)
		_sdttrace_scripts
		compgen -o plusdirs -f -X '!*.d' -- "$current"
		;;
	-[Pmf] | -[a-zA-Z]*[Pmf]) _sdttrace_probes "${previous: -1}" ;;
	*) if [[ $current == -* ]]; then "$program" --help | awk '/^  -/ { print $1 }'; else _sdttrace_probes n; fi ;;
	esac
}

_sdttrace() {
	local program=$1 words current previous candidate
	_sdttrace_split
	current=${words[-1]} previous=${words[-2]}
	COMPREPLY=()
	[[ " ${words[*]:0:${#words[@]}-2} " == *' -- '* || $current == *[[:space:]]* ]] && return
	# Readline replaces only $2, the part after the last colon unless a quote is open.
	while IFS= read -r candidate; do
		[[ $candidate == "$current"* ]] && COMPREPLY+=("${candidate:${#current}-${#2}}")
	done < <(_sdttrace_candidates | sort -u)
	case $previous in
	--baseline | --cgroup | --diff | -[LIo] | --file | --ready-file | --replay | --tasks | -s | -[a-zA-Z]*s) compopt -o filenames 2>/dev/null ;;
	*) [[ ${COMPREPLY[*]} == *[:=] ]] && compopt -o nospace 2>/dev/null ;;
	esac
	return 0
}

complete -o default -F _sdttrace sdttrace
