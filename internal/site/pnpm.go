package site

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"muster/confine"
	"muster/internal/base/environ"
)

// pnpmStore returns the variables that keep pnpm to the user's store, in a worktree that uses pnpm.
//
// Left to choose, pnpm tries a write in the folder above its store, which is usually on PATH. When that is
// refused it downloads everything again, into a .pnpm-store in the worktree that git does not ignore.
func pnpmStore(env environ.Env, top string, policy confine.Policy) []string {
	// Other projects are spared, as npm warns of the variable.
	if !exists(filepath.Join(top, "pnpm-lock.yaml")) {
		if nested, _ := fs.Glob(os.DirFS(top), "*/pnpm-lock.yaml"); len(nested) == 0 {
			return nil
		}
	}
	usual := "$XDG_DATA_HOME/pnpm/store"
	if runtime.GOOS == "darwin" && env.Get("XDG_DATA_HOME") == "" {
		usual = "~/Library/pnpm/store"
	}
	stores := resolve(env, "$PNPM_HOME/store", usual)
	if len(stores) == 0 || !policy.AllowsWrite(stores[0]) || choosesStore(env, top) {
		return nil
	}
	return []string{"npm_config_store_dir=" + stores[0], "pnpm_config_store_dir=" + stores[0]} // the second is for pnpm 11
}

// choosesStore reports whether the user or the project has named a store, which a variable would override.
func choosesStore(env environ.Env, top string) bool {
	files := resolve(env, top+"/.npmrc", top+"/pnpm-workspace.yaml", "${NPM_CONFIG_USERCONFIG:-~/.npmrc}",
		"$XDG_CONFIG_HOME/pnpm/rc", "$XDG_CONFIG_HOME/pnpm/config.yaml", "~/Library/Preferences/pnpm/rc", "~/Library/Preferences/pnpm/config.yaml")
	return slices.ContainsFunc(env, func(entry string) bool { return strings.Contains(strings.ToLower(entry), "npm_config_store_dir=") }) ||
		slices.ContainsFunc(files, func(file string) bool {
			text, _ := os.ReadFile(file) // most are not there
			return strings.Contains(string(text), "store-dir") || strings.Contains(string(text), "storeDir")
		})
}
