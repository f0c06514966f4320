package store

import (
	"fmt"
	"strings"
	"time"
)

// Filter narrows a listing. What is unset lets everything through, but for Limit.
type Filter struct {
	Task, Role string
	Since      time.Time
	// Grep is plain text, in either case of ASCII. The runs of GrepTasks count as holding it.
	Grep      string
	GrepTasks []string
	Limit     int
}

// clauses builds a WHERE of only the conditions that apply, so that SQLite can choose an index.
type clauses struct {
	terms []string
	args  []any
}

func (c *clauses) add(applies bool, term string, args ...any) {
	if applies {
		c.terms, c.args = append(c.terms, term), append(c.args, args...)
	}
}

func (c *clauses) String() string {
	if len(c.terms) == 0 {
		return ""
	}
	return "WHERE " + strings.Join(c.terms, " AND ")
}

// holding is the LIKE pattern for any text that holds this one.
func holding(text string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text) + "%"
}

// instant scans a time that is stored in milliseconds.
type instant struct{ into *time.Time }

func (i instant) Scan(value any) error {
	millis, ok := value.(int64)
	if !ok {
		return fmt.Errorf("%v is not a time", value)
	}
	*i.into = time.UnixMilli(millis)
	return nil
}
