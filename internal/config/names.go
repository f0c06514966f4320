package config

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"muster/internal/base/duration"
	"muster/roles"
)

// unknownRoles says which keys name a role that is not in the catalog.
func (s Settings) unknownRoles(catalog roles.Catalog) (problems []string) {
	check := func(table string, names []string) {
		for _, name := range names {
			if _, err := catalog.Get(name); err != nil {
				problems = append(problems, fmt.Sprintf("%s.%s: %v", table, name, err))
			}
		}
	}
	check("roles", slices.Sorted(maps.Keys(s.Roles)))
	check("budget.roles", slices.Sorted(maps.Keys(s.Budget.Roles)))
	return problems
}

// misnamed lists the roles, seats and agents that the settings name and that do not
// exist. They do not keep the settings from loading, as a role's file may come and go.
func (from Sources) misnamed(s Settings) []string {
	// Outside a project there are only the built-in roles. A bad role file is reported when it is used.
	catalog, _ := roles.Load(cmp.Or(from.Root, filepath.Dir(from.User)))
	return append(s.unknownRoles(catalog), s.lintSeats(roles.Seats.Misnamed)...)
}

// RoleInForce is a role's table with all that it leaves out filled in.
func (s Settings) RoleInForce(defined roles.Role) Role {
	set := s.Roles[defined.Name]
	set.Enabled, set.Instances = cmp.Or(set.Enabled, new(defined.Kind == roles.Work || s.Fleet.Upkeep)), cmp.Or(set.Instances, new(1))
	set.Interval, set.Tier = cmp.Or(set.Interval, duration.Duration(defined.Interval)), cmp.Or(set.Tier, defined.Tier)
	return set
}

// InForce fills in the keys whose default follows from other settings, or from one of the roles.
func (s Settings) InForce(defined []roles.Role) Settings {
	tables := map[string]Role{}
	maps.Copy(tables, s.Roles)
	for _, role := range defined {
		tables[role.Name] = s.RoleInForce(role)
	}
	s.Roles, s.Review = tables, new(s.Reviews(s.Land))
	return s
}
