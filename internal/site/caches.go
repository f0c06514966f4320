package site

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"muster/internal/base/environ"
	"muster/panes"
)

// cache is where a toolchain keeps what it can fetch or build again.
type cache struct {
	// program, if it is installed, has the folders made, as it could not make them itself.
	program string
	folders []string
}

var caches = []cache{
	{"sh", []string{"$XDG_CACHE_HOME"}},
	{"go", []string{"$GOCACHE", "$GOMODCACHE", "$GOTMPDIR", "${GOPATH:-~/go}/pkg", "$XDG_CACHE_HOME/go-build"}},
	{"pip", []string{"$XDG_CACHE_HOME/pip"}},
	{"npm", []string{"${npm_config_cache:-~/.npm}", "$NPM_CONFIG_CACHE"}},
	{"pnpm", []string{"$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store", "$XDG_STATE_HOME/pnpm"}},
	{"yarn", []string{"$YARN_CACHE_FOLDER", "~/.yarn/berry"}},
	{"bun", []string{"${BUN_INSTALL:-~/.bun}/install/cache"}},
	{"uv", []string{"$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv", "$XDG_DATA_HOME/uv/python"}},
	{"cargo", []string{"${CARGO_HOME:-~/.cargo}/registry", "${CARGO_HOME:-~/.cargo}/git", "$CARGO_TARGET_DIR"}},
	{"mvn", []string{"~/.m2/repository"}},
	{"java", []string{"${GRADLE_USER_HOME:-~/.gradle}"}},
	{"dotnet", []string{"${NUGET_PACKAGES:-~/.nuget/packages}", "~/.dotnet", "$XDG_DATA_HOME/NuGet"}},
	{"mise", []string{"$XDG_STATE_HOME/mise/tracked-configs"}},
	// Without a folder for its crash reports, it does not start.
	{"chromium", []string{"$XDG_CONFIG_HOME/chromium/Crash Reports"}},
	{"google-chrome", []string{"$XDG_CONFIG_HOME/google-chrome/Crash Reports"}},
	{"", []string{
		"~/.cache", "~/Library/Caches", "~/Library/pnpm/store", "~/Library/Developer/Xcode/DerivedData", "~/.pnpm-store", "~/.node-gyp",
		"$PIP_CACHE_DIR", "$POETRY_CACHE_DIR", "$PRE_COMMIT_HOME", "$GOLANGCI_LINT_CACHE", "$DENO_DIR", "$COREPACK_HOME", "$PLAYWRIGHT_BROWSERS_PATH",
		"${CCACHE_DIR:-~/.ccache}", "$SCCACHE_DIR", "~/.m2/repository", "~/.m2/wrapper", "~/.ivy2", "~/.sbt/boot", "~/.bundle/cache",
		"~/.composer/cache", "~/.hex/packages", "~/.pub-cache", "~/.cabal/packages", "~/.conda/pkgs",
		"${CARGO_HOME:-~/.cargo}/.package-cache", "${CARGO_HOME:-~/.cargo}/.package-cache-mutate", "${CARGO_HOME:-~/.cargo}/.global-cache",
	}},
}

// cacheFolders lists the toolchains' caches. toMake are those of them that are missing and wanted.
func cacheFolders(env environ.Env) (all, toMake []string) {
	env = withGoSettings(env)
	for _, c := range caches {
		folders := resolve(env, c.folders...)
		all = append(all, folders...)
		if folders = slices.DeleteFunc(folders, exists); c.program == "" || len(folders) == 0 {
			continue
		}
		if _, err := panes.LookPath(c.program, "/", env); err == nil {
			toMake = append(toMake, folders...)
		}
	}
	return all, toMake
}

// withGoSettings adds what `go env -w` has stored, and keeps the one entry of GOPATH that go writes in.
func withGoSettings(env environ.Env) environ.Env {
	file := "$XDG_CONFIG_HOME/go/env"
	if runtime.GOOS == "darwin" {
		file = "~/Library/Application Support/go/env"
	}
	stored, _ := os.ReadFile(expand("${GOENV:-"+expand(file, env)+"}", env)) // most people have none
	env = slices.Concat(strings.Split(string(stored), "\n"), env)
	if list := filepath.SplitList(env.Get("GOPATH")); len(list) > 1 {
		return env.With("GOPATH=" + list[0])
	}
	return env
}
