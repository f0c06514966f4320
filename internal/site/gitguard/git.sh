# Stands first on PATH as git, and hands to muster what may concern this repository's refs.

# Under Landlock, a file that has been replaced in the home folder since the start cannot be read.
if [ "$HOME" = "$_m_home" ] && [ -z "$GIT_CONFIG_GLOBAL" ]; then
	for _m_file in "$HOME/.gitconfig" "${XDG_CONFIG_HOME:-$HOME/.config}/git/config"; do
		if [ -f "$_m_file" ] && ! true 2>/dev/null <"$_m_file"; then
			export GIT_CONFIG_GLOBAL="$_m_personal"
		fi
	done
fi

# A view may have been left open by a git that was killed.
for _m_file in "$_m_views"/*/"$_m_loans"; do
	[ ! -e "$_m_file" ] || eval "exec $_m_thin \"\$@\""
done
[ -z "$MUSTER_PLAIN_GIT" ] || exec "$_m_git" "$@"

# The CLIs read all the time, with options before the verb. That needs nothing of muster's.
_m_verb= _m_is_value=
for _m_word; do
	case $_m_is_value:$_m_word in
	yes:*) _m_is_value= ;;
	:-c | :-C | :--git-dir | :--work-tree | :--namespace | :--config-env | :--attr-source) _m_is_value=yes ;;
	:-*) ;;
	*) _m_verb=$_m_word && break ;;
	esac
done
case $_m_verb in
status | diff | log | show | grep | blame | rev-parse | rev-list | ls-files | merge-base | check-ignore | remote)
	case "$*" in *stash*) ;; *) exec "$_m_git" "$@" ;; esac ;;
esac
cd -P . 2>/dev/null
case "$PWD $GIT_DIR $*" in
*"$_m_worktree"* | *"$_m_checkout"*) eval "exec $_m_thin \"\$@\"" ;;
esac
exec "$_m_git" "$@"
