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
case "$1 $*" in
*stash*) ;;
"status "* | "diff "* | "log "* | "show "* | "rev-parse "* | "ls-files "*) exec "$_m_git" "$@" ;;
esac
cd -P . 2>/dev/null
case "$PWD $GIT_DIR $*" in
*"$_m_worktree"* | *"$_m_checkout"*) eval "exec $_m_thin \"\$@\"" ;;
esac
exec "$_m_git" "$@"
