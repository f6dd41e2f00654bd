# Puts scripts/parts/ into a ready-made script, so that it needs no -C and --show prints it whole. It knows only
# `#include "../parts/NAME"` and `#define NAME TEXT`, and unlike cpp it keeps the comments and the layout.

function expand(line,    words, name, path, status) {
	if (line ~ /^#define /) {
		split(line, words)
		macros[words[2]] = substr(line, length("#define " words[2]) + 2)
	} else if (line ~ /^#include /) {
		split(line, words, "\"")
		path = "scripts/parts/" words[2]
		while ((status = getline line <path) > 0)
			expand(line)
		if (status < 0) {
			print FILENAME ": cannot read " path >"/dev/stderr"
			exit 1
		}
	} else {
		for (name in macros)
			gsub(name, macros[name], line)
		if (line != "" || previous != "")
			print line
		previous = line
	}
}

{ expand($0) }
