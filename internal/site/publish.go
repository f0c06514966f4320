package site

import (
	"errors"
	"os"
	"path/filepath"

	"muster/internal/base/environ"
	"muster/panes"
)

// publishers are package managers whose token cannot be withheld, as installing needs it too.
var publishers = []string{"npm", "pnpm", "yarn"}

// publisherScript stands first on PATH for one of them. It finds the real one at each call, as version managers change PATH.
const publisherScript = `#!/bin/sh
case " $* " in
*" --dry-run "*) ;;
" publish "* | " unpublish "* | " npm publish "* | " -"*" publish "*)
	echo "muster: an agent does not publish. Commit and finish: releasing is the user's." >&2
	exit 1 ;;
esac
IFS=:
set -f
for _m_dir in $PATH; do
	case $_m_dir in */site.d/*) continue ;; esac
	[ ! -x "$_m_dir/${0##*/}" ] || exec "$_m_dir/${0##*/}" "$@"
done
echo "${0##*/}: not found" >&2
exit 127
`

func guardPublishers(bin string, env environ.Env) (err error) {
	for _, name := range publishers {
		if _, absent := panes.LookPath(name, "/", env); absent == nil {
			err = errors.Join(err, os.WriteFile(filepath.Join(bin, name), []byte(publisherScript), 0o700))
		}
	}
	return err
}
