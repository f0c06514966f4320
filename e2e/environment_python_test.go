package e2e

import (
	"strings"
	"testing"

	"muster/internal/api"
	"muster/internal/store/record"
	"muster/internal/testkit"
	"muster/internal/testkit/sandbox"
)

// pythonProject has the package calc in a folder, a script of that name, and a test that imports it.
func pythonProject(t *testing.T, folder, config string) *sandbox.Sandbox {
	s := sandbox.New(t, sandbox.WithEnv("PIP_NO_INDEX=1", "PIP_DISABLE_PIP_VERSION_CHECK=1"), sandbox.WithFiles(map[string]string{
		".gitignore": ".venv/\nbuild/\n*.egg-info/\n__pycache__/\n.pytest_cache/\n_version.py\n",
		"pyproject.toml": "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n" +
			"[project]\nname = 'calc'\nversion = '1'\nscripts = {calc = 'calc:main'}\n" + config,
		folder + "calc/__init__.py": "from calc.value import VALUE\ndef main(): print(VALUE)\n",
		folder + "calc/value.py":    "VALUE = 1\n",
		"tests/test_calc.py":        "import calc, importlib.metadata\ndef test_it(): assert calc.VALUE and importlib.metadata.version('calc') == '1'\n",
	}))
	if out := s.Exec("sh", "-c", `python3 -c 'import ensurepip, pytest, setuptools, wheel'`); out.Status != 0 {
		testkit.Missing(t, "CI", "the system's Python lacks a module: "+out.Stderr)
	}
	return s
}

// installEditable makes a virtualenv with an editable install of the checkout, and a script for the system's pytest.
func installEditable(t *testing.T, s *sandbox.Sandbox, venv string, flags ...string) {
	t.Helper()
	s.Exec("python3", "-m", "venv", "--system-site-packages", "--without-pip", venv).OK()
	s.Exec(venv+"/bin/python", append([]string{"-m", "pip", "install", "-q", "--no-build-isolation", "--no-compile", "-e", "."}, flags...)...).OK()
	writeProgram(t, s, venv+"/bin/pytest", "#!"+venv+"/bin/python\nimport sys, pytest\nsys.exit(pytest.console_main())\n")
}

func activate(s *sandbox.Sandbox, venv string) {
	s.Env = append(s.Env, "VIRTUAL_ENV="+venv, "PATH="+venv+"/bin:"+s.Getenv("PATH"))
}

// verdicts lists what each try of a task's commands gave, on the change and on the base.
func verdicts(s *sandbox.Sandbox, id string) (list []string, output string) {
	for _, e := range sandbox.Result[api.TaskDetail](s.JSON("task", "show", id).OK()).Evidence {
		list, output = append(list, e.Gate+" "+string(e.Verdict)), output+e.Output+"\n"
	}
	return list, output
}

func wantNoVerdict(t *testing.T, s *sandbox.Sandbox, why ...string) {
	t.Helper()
	list, output := verdicts(s, "t1")
	if len(list) != 1 || !strings.HasSuffix(list[0], string(record.Unknown)) {
		t.Errorf("the verdicts are %q", list)
	}
	wantText(t, "the check's output", output, why...)
}

func TestChecksAndAgentsImportTheChange(t *testing.T) {
	t.Parallel()
	const flat = "[tool.setuptools]\npackages = ['calc']\n"
	for name, c := range map[string]struct {
		folder, config, venv string
		flags                []string
		inactive             bool
		bin                  string // where the commands find their programs, if not on PATH
	}{
		"a .pth file, inside the checkout":     {folder: "src/", venv: "repo/.venv"},
		"a finder, outside the checkout":       {config: flat, venv: "my-venv"},
		"a tree of links":                      {folder: "src/", venv: "venv", flags: []string{"--config-settings", "editable_mode=strict"}},
		"not active, and named in full":        {config: flat, venv: "venv", inactive: true, bin: "$HOME/../venv/bin/"},
		"not active, and named in the project": {folder: "src/", venv: "repo/.venv", inactive: true, bin: ".venv/bin/"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := pythonProject(t, c.folder, c.config)
			if installEditable(t, s, s.Root+"/"+c.venv, c.flags...); !c.inactive {
				activate(s, s.Root+"/"+c.venv)
			}
			s.JSON("config", "set", "--user", "check", c.bin+"pytest -q tests").OK()
			// The broken file has the size of the good one, and the new module is in no list that the install made.
			s.JSON("run", "Do it"+
				sandbox.Script("turn=1", "write "+c.folder+"calc/value.py VALUE = (", "commit Break it", "finish done Broke it")+
				sandbox.Script("turn=2", "write "+c.folder+"calc/more.py VALUE = 2", "write "+c.folder+"calc/value.py from calc.more import VALUE",
					"sh "+c.bin+"calc > seen", "commit Mend it", "finish done Mended")).OK()
			if list, output := verdicts(s, "t1"); strings.Join(list, ", ") != "testing fail, testing fail, base pass, testing pass" {
				t.Errorf("the verdicts are %q:\n%s", list, output)
			}
			if seen, files := s.Git("show", "muster/t1:seen"), s.Git("diff", "--name-only", "main", "muster/t1", "--", ".", ":!.muster/results"); seen != "2" || strings.Count(files, "\n") != 2 {
				t.Errorf("the agent saw the value %s, and committed:\n%s", seen, files)
			}
		})
	}
}

func TestAnAgentsPackagesStayInItsWorktree(t *testing.T) {
	t.Parallel()
	s := pythonProject(t, "src/", "")
	venv := s.Root + "/venv"
	installEditable(t, s, venv)
	activate(s, venv)
	s.Write(s.Root+"/extra/extra.py", "NAME = 'extra'\n")
	s.Write(s.Root+"/extra/pyproject.toml", "[project]\nname = 'extra'\nversion = '1'\n")
	s.Exec("python3", "-m", "pip", "wheel", "-q", "--no-build-isolation", "-w", s.Root+"/wheels", s.Root+"/extra").OK()
	listing := func() string {
		return s.Exec("sh", "-c", "find "+venv+" -name __pycache__ -prune -o -type f -exec cksum {} + | sort").OK().Stdout
	}
	before := listing()
	s.JSON("run", "Do it"+sandbox.Script("",
		"write src/calc/value.py VALUE = 2",
		"sh python -m pip install -q -f "+s.Root+"/wheels extra",
		`sh python -I -c 'import calc, extra; print(calc.VALUE, extra.NAME)' > seen`,
		"sh python -m pip install -q --no-build-isolation -e . && calc >> seen",
		"commit Use extra", "finish done Used it")).OK()
	if seen := s.Git("show", "muster/t1:seen"); seen != "2 extra\n2" || listing() != before {
		t.Errorf("the agent saw %q, or the user's virtualenv has changed", seen)
	}
}

func TestAModuleThatOnlyTheCheckoutHasGivesNoVerdict(t *testing.T) {
	t.Parallel()
	s := pythonProject(t, "src/", "")
	s.Write("src/calc/value.py", "from calc._version import VALUE\n")
	s.Commit("Use a generated module")
	s.Write("src/calc/_version.py", "VALUE = 1\n")
	installEditable(t, s, s.Root+"/venv")
	activate(s, s.Root+"/venv")
	s.JSON("config", "set", "--user", "check", "pytest -q").OK()
	wantText(t, "the warning", saidFirst(s.JSON("run", "Do it").Exits(1)), "src/calc/_version.py", "`setup`")
	wantNoVerdict(t, s, "src/calc/_version.py is in your checkout")
}
