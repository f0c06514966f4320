package worktree

import "context"

// Init makes a repository in dir, on the user's default branch or else main.
func Init(ctx context.Context, dir string) error {
	git := Git{dir: dir}
	branch, err := git.lookup(ctx, "config", "init.defaultBranch")
	if err != nil {
		return err
	}
	if branch == "" {
		git = git.WithConfig("init.defaultBranch=main")
	}
	return git.do(ctx, "init", "--quiet")
}

// CommitPaths commits some files of the main worktree, and nothing else that is
// staged there. It returns the commit, or "" if git ignores or already has them all.
func (r *Repo) CommitPaths(ctx context.Context, message string, paths []string) (string, error) {
	git := r.Git()
	ignored, err := git.ignored(ctx, paths)
	if paths = without(paths, ignored); err != nil || len(paths) == 0 {
		return "", err
	}
	if err := git.do(ctx, append([]string{"add", "--"}, paths...)...); err != nil {
		return "", err
	}
	if same, err := git.Test(ctx, append([]string{"diff", "--cached", "--quiet", "--"}, paths...)...); same || err != nil {
		return "", err
	}
	if err := git.do(ctx, append([]string{"commit", "--quiet", "-m", message, "--"}, paths...)...); err != nil {
		return "", err
	}
	return r.Resolve(ctx, "HEAD")
}
