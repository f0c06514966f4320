# Stands for each of git's hooks: it guards the refs, and then runs the repository's own.

_m_name=${0##*/}

# git has put its own folder first.
PATH=$_m_bin:$PATH
# A hook starts at the worktree's top, and one that unsets GIT_DIR does not expect this as well.
case $GIT_DIR in "$_m_views"/*) unset GIT_WORK_TREE ;; esac

if [ "$_m_name" = pre-push ] && [ "$_m_mode" = refuse ]; then
	echo "muster: $_m_no_pushing" >&2
	exit 1
fi

if [ "$_m_name" != reference-transaction ]; then
	[ ! -x "$_m_hooks/$_m_name" ] || exec "$_m_hooks/$_m_name" "$@"
	exit 0
fi

_m_updates=
while read -r _m_old _m_new _m_ref; do
	_m_updates="$_m_updates$_m_old $_m_new $_m_ref
"
	[ "$1" = prepared ] && [ "$_m_old" != "$_m_new" -o -z "${_m_new##0000000*}" ] || continue
	case $_m_ref in
	"$_m_branch" | refs/remotes/* | refs/bisect/* | refs/rewritten/* | refs/worktree/*) continue ;;
	refs/stash) case $_m_in_checkout:$GIT_DIR in true:* | *:"$_m_views"/*) continue ;; esac ;;
	refs/*) ;;
	*) continue ;;
	esac
	if [ "$_m_mode" = refuse ]; then
		echo "muster: an agent may change only its own branch, and not $_m_ref. Carry on in ${_m_branch#refs/heads/}." >&2
		exit 1
	fi
	# A new ref is nobody else's yet.
	if _m_was=$("$_m_git" rev-parse -q --verify "$_m_ref"); then
		echo "$_m_was $_m_new $_m_ref" >>"$_m_changes"
	fi
done
[ ! -x "$_m_hooks/$_m_name" ] || printf %s "$_m_updates" | "$_m_hooks/$_m_name" "$@"
