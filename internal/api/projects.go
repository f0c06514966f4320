package api

// ProjectList lists the servers that run on the same machine as the one asked.
var ProjectList = Op[None, Projects]{Name: "project.list", Repeatable: true, Access: Anyone}

// Projects lists projects, those that need a person first.
type Projects struct {
	Projects []Project `json:"projects"`
}

// Project is a running server, and what waits for a person there.
type Project struct {
	Name string `json:"name"`
	// Dir is a folder from which a client reaches this server.
	Dir    string `json:"dir"`
	Server Server `json:"server"`
	// Working counts the agents in a turn.
	Working int `json:"working"`
	// Agents are those at a dialog or an error; Tasks are those held, at a person's gate or ready to land.
	Agents []Agent `json:"agents"`
	Tasks  []Work  `json:"tasks"`
	// Problem says why the server could not be asked.
	Problem string `json:"problem,omitempty"`
}

// NeedsPerson counts what waits for one.
func (p Project) NeedsPerson() int { return len(p.Agents) + len(p.Tasks) }
